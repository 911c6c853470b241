# Roll, scale and position are removed; yaw and pitch stay.
pose: aligned
