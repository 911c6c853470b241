name: Lab
stored_as: [lab]
access: Write it with examples/make_lab_set.py.
pattern: "{session}/{subject}_{shot}"
thetas: [2, 3]
repeats: 5
height: 56
width: 46
