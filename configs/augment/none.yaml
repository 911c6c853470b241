# The image as it is.
pose: raw
