name: ORL
published: ORL
packaged: true
thetas: [2, 3, 4]
height: 56
width: 46
eye_span: 0.5
eye_row: 0.47
