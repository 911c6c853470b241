"""A face's landmarks, and the contract of the landmarkers that find them.

Points are in pixels: x to the right and y down, with the centre of the top left pixel at (0, 0).
"""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from crc3d.data.faces import Photo
from crc3d.data.images import AnyImage, Box
from crc3d.errors import Crc3dError, UsageError
from crc3d.storage.cache import Arrays

# The 68-point iBUG scheme, counted from 0. Files in eos's format count it from 1.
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

# MediaPipe's mesh. Some of its versions add ten points for the irises, which no fit uses.
MESH_COUNT, IRIS_COUNT = 468, 10
MESH_MIDLINE = [0, 1, 2, 4, 5, 6, *range(8, 20), 94, 151, 152, 164, 168, 175, 195, 197, 199, 200]
# The point that each one becomes in a mirror. The two sides are numbered in the same order.
MESH_MIRRORED = np.arange(MESH_COUNT)
_SIDES = np.delete(MESH_MIRRORED, MESH_MIDLINE).reshape(2, -1)
MESH_MIRRORED[_SIDES] = _SIDES[::-1]
# The mesh point for each iBUG landmark: the nearest to dlib's, by the median over LFW faces.
MESH_IBUG = [
    *(127, 234, 177, 215, 172, 136, 149, 148, 152, 377, 378, 365, 397, 435, 401, 454, 356),  # jaw
    *(70, 63, 105, 66, 55, 285, 296, 334, 293, 300),  # brows
    *(168, 197, 5, 4, 240, 97, 2, 326, 460),  # nose
    *(7, 160, 158, 155, 153, 144, 382, 385, 387, 249, 373, 380),  # eyes
    *(61, 74, 37, 11, 267, 304, 291, 405, 314, 17, 84, 181),  # lips, outside
    *(78, 38, 13, 268, 308, 316, 15, 86),  # lips, inside
]
# A face's depths span about 0.7 of its size. Under this share they are padding, or in another unit.
LEAST_RELIEF = 0.05


@dataclass(frozen=True, eq=False)
class Face:
    """A face in an image. `landmarks` is (n, 2), or (n, 3) with a depth in pixels.

    A depth grows away from the camera. Models are fitted to iBUG's 68 points or the mesh's 468.
    A higher `confidence` is surer. It compares the faces of one landmarker only.
    """

    box: Box
    confidence: float
    landmarks: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "landmarks", _checked_points(self.landmarks))
        box, confidence = _numbers(self.box), _numbers(self.confidence)
        if box.shape != (4,) or not np.isfinite(box).all() or (box[2:] <= box[:2]).any():
            raise UsageError(
                "A face's box is four finite numbers, (left, top, right, bottom), with "
                f"left < right and top < bottom, not {reprlib.repr(self.box)}."
            )
        if confidence.size != 1 or not math.isfinite(confidence.item()):
            raise UsageError(
                f"A face's confidence is one finite number, not {reprlib.repr(self.confidence)}."
            )
        object.__setattr__(self, "box", Box(*box.tolist()))
        object.__setattr__(self, "confidence", confidence.item())

    @classmethod
    def of(cls, landmarks: ArrayLike) -> Self:
        """The face with these (n, 2) or (n, 3) points, in the box of their pixels; confidence 1."""
        points = _checked_points(landmarks)
        return cls(Box(*points.min(axis=0)[:2], *points.max(axis=0)[:2] + 1), 1.0, points)

    @property
    def eye_distance(self) -> float:
        """The pixels between the outer eye corners. With depths, no turn shrinks it."""
        left, right = ibug_subset(usable_points(self.landmarks))[OUTER_EYE_CORNERS]
        return float(np.linalg.norm(right - left))

    def with_noise(self, share: float, seed: int) -> Self:
        """With Gaussian noise on each coordinate, whose deviation is `share` of `eye_distance`."""
        if not share:
            return self
        noise = np.random.default_rng(seed).standard_normal(self.landmarks.shape)
        return replace(self, landmarks=self.landmarks + share * self.eye_distance * noise)

    def moved(self, offset: ArrayLike, zoom: ArrayLike) -> Self:
        """The face in a crop that starts at `offset` and is resized by `zoom`.

        Each is one number, or (2,) for x and y. A depth grows by the mean zoom.
        """
        offset, zoom = np.asarray(offset), np.asarray(zoom)
        points = self.landmarks * zoom.mean()
        points[:, :2] = (self.landmarks[:, :2] + 0.5 - offset) * zoom - 0.5
        corners = (np.reshape(self.box, (2, 2)) - offset) * zoom
        return replace(self, box=Box(*corners.ravel()), landmarks=points)


class Landmarker(Protocol):
    """What finds faces. Only the call is required; three more members are used where present.

    `prepare()` fetches models before workers start. `known(photo)` gives a photo's faces without
    detection, or None. `files` lists the paths whose content the answers depend on.
    """

    def __call__(self, image: np.ndarray, box: Box | None = None, /) -> list[Face]:
        """The faces in `box`, or else in the whole uint8 (h, w) or (h, w, 3) RGB image.

        The main face, the largest and most central, is first. No face is an empty list.
        """


def usable_points(landmarks: ArrayLike) -> np.ndarray:
    """What a model is fitted to: 68 or 468 points, with their depths unless those are flat."""
    points = _checked_points(landmarks)
    if len(points) not in (LANDMARK_COUNT, MESH_COUNT, MESH_COUNT + IRIS_COUNT):
        raise UsageError(
            f"A face model needs the mesh's 468 or iBUG's 68 landmarks, not {len(points)}."
        )
    extent = np.ptp(points, axis=0)
    return points[:MESH_COUNT, : 3 if extent[-1] > LEAST_RELIEF * extent.max() else 2]


def ibug_subset(points: np.ndarray) -> np.ndarray:
    """iBUG's 68 among `usable_points`, with any depths."""
    return points[MESH_IBUG] if len(points) == MESH_COUNT else points


def ibug_points(landmarks: ArrayLike) -> np.ndarray:
    """The (68, 2) x and y of iBUG's points, from 68 or 468 landmarks with or without depths."""
    return ibug_subset(usable_points(landmarks))[:, :2]


def known_faces(photo: Photo, landmarker: Landmarker) -> list[Face] | None:
    """The faces that need no detection: of the photo's own points, else the landmarker's `known`.

    None means that the photo must go to `detect`.
    """
    if photo.landmarks is None:
        faces = landmarker.known(photo) if hasattr(landmarker, "known") else None
        return None if faces is None else _checked_faces(faces, photo, landmarker)
    try:
        ibug_points(photo.landmarks)
    except UsageError as error:
        raise Crc3dError(
            f"Cannot use the .pts file of {photo.name}. {error} Remove it to have them detected."
        ) from error
    return [Face.of(photo.landmarks)]


def detect(photo: Photo, landmarker: Landmarker) -> list[Face]:
    """The faces that the landmarker finds in the photo's box, the main one first."""
    return _checked_faces(landmarker(photo.read(), photo.box), photo, landmarker)


def faces_to_arrays(faces: Sequence[Face]) -> Arrays:
    """For the cache: `boxes` (f, 4), `confidences` (f,) and `landmarks` (f, n, 2 or 3)."""
    return {
        "boxes": np.reshape([face.box for face in faces], (-1, 4)),
        "confidences": np.array([face.confidence for face in faces]),
        "landmarks": np.array([face.landmarks for face in faces]),
    }


def faces_from_arrays(arrays: Arrays) -> list[Face]:
    """The faces that `faces_to_arrays` was given."""
    return [*map(Face, arrays["boxes"], arrays["confidences"], arrays["landmarks"], strict=True)]


def dlib_landmarks(image: AnyImage, box: Box | None = None) -> np.ndarray | None:
    """The (68, 2) landmarks of `Dlib`'s main face, or None. It looks for no other faces."""
    from crc3d.face.landmarkers.dlib import dlib_faces

    return next((face.landmarks for face in dlib_faces(image, box)), None)


def _numbers(given: object) -> np.ndarray:
    """A copy as floats, or NaN for what is no array of numbers."""
    try:
        return np.array(given, dtype=float)
    except TypeError, ValueError:
        return np.array(np.nan)


def _checked_points(landmarks: ArrayLike) -> np.ndarray:
    points = _numbers(landmarks)
    if points.shape[1:] not in ((2,), (3,)) or not points.size:
        found = f"of shape {points.shape}" if points.ndim else reprlib.repr(landmarks)
        raise UsageError(f"Landmarks are numbers of shape (n, 2) or (n, 3), not {found}.")
    if not np.isfinite(points).all():
        raise UsageError("The landmarks must be finite. No face is an empty list of faces.")
    return points


def _checked_faces(faces: object, photo: Photo, landmarker: Landmarker) -> list[Face]:
    name = getattr(landmarker, "__name__", type(landmarker).__name__)
    if not isinstance(faces, list | tuple) or not all(isinstance(face, Face) for face in faces):
        raise Crc3dError(
            f"The landmarker {name} gave {reprlib.repr(faces)} for {photo.name}. It must return "
            "a list of crc3d.face.landmarks.Face, such as [Face.of(points)], or [] for no face."
        )
    if len({face.landmarks.shape for face in faces}) > 1:
        raise Crc3dError(
            f"The landmarker {name} gave landmarks of different shapes for {photo.name}. "
            "Every face needs the same points."
        )
    return list(faces)
