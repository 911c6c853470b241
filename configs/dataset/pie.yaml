# Paper A's design: five poses under four lights. It names neither, so no published figure applies.
defaults:
  - shared/pie@_here_
  - _self_

name: PIE
thetas: [2, 3, 4]
height: 32
width: 32
eye_span: 0.75
eye_row: 0.25
fan: [15, 30]
subset:
  where:
    camera: [c05, c07, c09, c27, c29]
    light: [1, 7, 13, 19]
