"""The 68-point iBUG scheme, counted from 0. Files in eos's format count it from 1."""

LANDMARK_COUNT = 68
OUTER_EYE_CORNERS = [36, 45]
NOSE_TIP = 30
CHIN = 8
JAW_SIDES = [*range(8), *range(9, 17)]

# The landmark that each one becomes in a mirror.
MIRRORED = [
    *range(16, -1, -1),  # jaw
    *range(26, 16, -1),  # brows
    *range(27, 31),  # ridge of the nose
    *range(35, 30, -1),  # base of the nose
    *(45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40),  # eyes
    *range(54, 47, -1),  # upper lip, outside
    *range(59, 54, -1),  # lower lip, outside
    *range(64, 59, -1),  # upper lip, inside
    *range(67, 64, -1),  # lower lip, inside
]
