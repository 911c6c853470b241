name: ORL
published: ORL
thetas: [2, 3, 4]
height: 56
width: 46
eye_span: 0.55
eye_row: 0.45
