# Any path. The image size follows from the images.
thetas: [2]
height: null
width: null
