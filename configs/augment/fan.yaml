# Aligned, and each training image is also turned to both sides.
pose: aligned
yaws: ${dataset.fan}
