# Every image is turned to face the camera.
pose: frontal
