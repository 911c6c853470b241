# 100 images a person, as in paper B. It has ten poses at 100x100; the common copies have five.
defaults:
  - shared/pie@_here_
  - _self_

name: PIE-B
published: PIE
stand_in: true
thetas: [5, 10, 15]
repeats: 20
height: 32
width: 32
eye_span: 0.75
eye_row: 0.25
subset:
  where:
    camera: [c05, c07, c09, c27, c29]
  shots: 20
  per: camera
