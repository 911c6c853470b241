detector: dlib
