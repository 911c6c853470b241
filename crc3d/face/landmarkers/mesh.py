"""Faces from the YuNet detector, with the 468 points in 3D of MediaPipe's face mesh."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from crc3d.data.faces import Photo
from crc3d.data.images import AnyImage, Box, as_pixels
from crc3d.face.landmarkers.search import (
    LARGEST_CROP,
    Detection,
    Patch,
    by_prominence,
    clipped,
    grown,
    holds_centre,
    is_among,
    searched_region,
)
from crc3d.face.landmarks import Face
from crc3d.runtime.networks import converted, for_any_size, from_tflite, open_session
from crc3d.storage.cache import Arrays, read_npz
from crc3d.storage.downloads import Download
from crc3d.storage.files import bundled

DETECTOR = Download(
    "face_detection_yunet_2023mar.onnx",
    "https://huggingface.co/opencv/face_detection_yunet/resolve/main/"
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
MESH = Download(
    "face_landmark.tflite",
    "https://storage.googleapis.com/mediapipe-assets/face_landmark.tflite",
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
)

# The detector sees faces of about 10 to 300 pixels. These sizes are in its pixels.
CROP_SIDES = (96, 128, 64, 176)
PHOTO_SIDES = (192, 576, 1440)
MARGIN = 16  # around a crop, whose face is often cut off
SMALL_FACE = 24  # a smaller one waits for the next size, where its box is better
STRIDES = (8, 16, 32)
LOWEST_SCORE = 0.4
DARK = 0.45  # the detector misses faces in shadow, so a lower mean brightness is raised to this
# A face counts if the detector's score and the mesh's logit of presence, weighted, reach this sum.
# Neither serves alone: a mask lowers the first, and a full profile the second.
LOGIT_WEIGHT = 0.04
LEAST_EVIDENCE = 0.6

MESH_SIDE = 192
# The side of the square that the mesh sees, over that of the detector's box and of an earlier mesh.
AROUND_BOX, AROUND_MESH = 1.35, 1.5
LARGEST_UNFILTERED = 1.25 * MESH_SIDE
MOST_PLACEMENTS = 3
SETTLED = 0.2  # the largest move of the square's corners that needs no other try, in its sides
FOREHEAD, CHIN, CHEEKS = 10, 152, (234, 454)
# Every mesh is rounded to these, so that a detected one equals the compact bundled one.
STEPS_PER_PIXEL = 16
SCORE_DIGITS = 2


class Mesh:
    """The landmarker for every pose. Each face has (468, 3) landmarks.

    Depth is in pixels, and grows away from the camera.
    """

    @property
    def files(self) -> list[Path]:
        """What `known` reads. The networks are fixed by their checksums."""
        return [bundled("orl_meshes.npz")]

    def prepare(self) -> None:
        """Find or download the two networks."""
        DETECTOR.locate()
        MESH.locate()

    def known(self, photo: Photo) -> list[Face] | None:
        """The bundled face of an ORL photo; None for any other."""
        return [bundled_faces()[photo.digest]] if photo.digest in _bundled_digests() else None

    def __call__(self, image: AnyImage, box: Box | None = None) -> list[Face]:
        """`image` is a path, a PIL image, or a grey, RGB or RGBA array of any range."""
        return list(mesh_faces(image, box))


def mesh_faces(image: AnyImage, box: Box | None = None) -> Iterator[Face]:
    """`Mesh`'s faces one at a time, so that a caller who stops early saves the rest of the work."""
    picture = Image.fromarray(as_pixels(image))
    region, side = searched_region(picture.size, box)
    sides = [each for each in PHOTO_SIDES[:-1] if each < 0.7 * side] + [min(side, PHOTO_SIDES[-1])]
    # A round looks at one or more sizes, and the first round that finds a face is the last.
    whole = [(sides, 0)] if side > LARGEST_CROP else []
    close_ups = [([each], MARGIN) for each in CROP_SIDES]
    seen: list[Box] = []
    for targets, margin in whole + close_ups if box is None else close_ups + whole:
        for target in targets:
            smallest = 0 if target == targets[-1] else SMALL_FACE * side / target
            detections = _detect(picture, region, target / side, margin)
            for found, score in by_prominence(detections, region):
                if found.bottom - found.top < smallest or is_among(found, seen):
                    continue
                points, logit = _fit(picture, found)
                if score + LOGIT_WEIGHT * logit >= LEAST_EVIDENCE:
                    seen.append(found)
                    yield _face(np.rint(points * STEPS_PER_PIXEL), score)
        if seen:
            return


@functools.cache
def bundled_faces() -> dict[str, Face]:
    """`Mesh`'s faces of the ORL images, by `pixel_digest`."""
    stored = _bundled()
    meshes = stored["mean"] + np.cumsum(stored["differences"], axis=1)
    faces = map(_face, meshes, stored["confidences"], strict=True)
    return dict(zip(stored["digests"].tolist(), faces, strict=True))


def mirror_map() -> np.ndarray:
    """The (468,) point that each one becomes in a mirror."""
    return _bundled()["mirrored"]


@functools.cache
def _bundled_digests() -> frozenset[str]:
    return frozenset(_bundled()["digests"].tolist())


@functools.cache
def _bundled() -> Arrays:
    return read_npz(bundled("orl_meshes.npz"))


def _face(steps: np.ndarray, score: float) -> Face:
    return replace(Face.of(steps / STEPS_PER_PIXEL), confidence=round(score, SCORE_DIGITS))


# Both networks are too small to gain from threads, and on one they always give the same answer.
@functools.cache
def _detector() -> Any:
    return open_session(converted(for_any_size, DETECTOR.locate()), threads=1)


@functools.cache
def _mesh_network() -> Any:
    return open_session(converted(from_tflite, MESH.locate()), threads=1)


def _brightened(pixels: np.ndarray) -> np.ndarray:
    mean = max(pixels[::3, ::3].mean(), 8) / 255
    if mean >= DARK:
        return pixels
    levels = 255 * np.linspace(0, 1, 256) ** math.log(DARK, mean)
    return levels.astype(np.uint8).take(pixels)


def _detect(picture: Image.Image, region: Box, scale: float, margin: int) -> list[Detection]:
    """The faces centred in the region, each in its best box. Grey lies beyond the picture."""
    patch = Patch(picture, clipped(grown(region, margin / scale), picture.size), scale)
    pixels = _brightened(patch.pixels)
    height, width = pixels.shape[:2]
    wanted = np.subtract(region[2:], region[:2]) * scale + 2 * margin
    columns, rows = -(-np.maximum(np.rint(wanted).astype(int), (width, height)) // 32) * 32
    top, left = (rows - height) // 2, (columns - width) // 2
    bgr = np.full((1, 3, rows, columns), 128, np.float32)
    bgr[0, ::-1, top : top + height, left : left + width] = np.atleast_3d(pixels).transpose(2, 0, 1)
    outputs = _detector().run(None, {"input": bgr})
    candidates = []
    for level, stride in enumerate(STRIDES):
        is_face, is_object, boxes, _ = (each[0] for each in outputs[level :: len(STRIDES)])
        scores = np.sqrt(is_face * is_object).ravel()
        for cell in np.flatnonzero(scores >= LOWEST_SCORE):
            row, column = divmod(cell, columns // stride)
            centre = (boxes[cell, :2] + (column, row)) * stride - (left, top)
            half = np.exp(boxes[cell, 2:]) * stride / 2
            corners = np.array([centre - half, centre + half]) / patch.scale + patch.corner
            candidates.append((Box(*corners.ravel().tolist()), float(scores[cell])))
    best: dict[Box, float] = {}
    for face, score in sorted(candidates, key=lambda each: -each[1]):
        if not is_among(face, best):
            best[face] = score
    return [(face, score) for face, score in best.items() if holds_centre(region, face)]


class Window(NamedTuple):
    """The square that the mesh sees. `turn` is the (2, 2) rotation from it to the image."""

    centre: np.ndarray
    side: float
    turn: np.ndarray

    @classmethod
    def around(cls, points: np.ndarray) -> Self:
        """The window in which this (468, 3) mesh stands upright."""
        axes = points[[CHEEKS[1], CHIN]] - points[[CHEEKS[0], FOREHEAD]]
        # Each axis counts by its length in the image, so that a profile's cheeks have no say.
        across, down = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        roll = math.atan2(across[1] - down[0], across[0] + down[1])
        turn = np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
        upright = points[:, :2] @ turn
        low, high = upright.min(axis=0), upright.max(axis=0)
        return cls(turn @ (low + high) / 2, AROUND_MESH * (high - low).max(), turn)

    def cut(self, picture: Image.Image, roughly: bool = False) -> np.ndarray:
        """Its pixels, (1 or 3, 192, 192). `roughly` saves interpolating where pixels are small."""
        reach = self.side / 2 * np.abs(self.turn[0]).sum() + 2
        low, high = np.floor(self.centre - reach), np.ceil(self.centre + reach)
        centre, scale = self.centre, np.ones(2)
        # A turn only samples, so a large face is first shrunk with a filter.
        zoom = MESH_SIDE / self.side if self.side > LARGEST_UNFILTERED else 1
        if zoom < 1 or low.min() < 0 or (high > picture.size).any():
            # Where the window has left the picture, the region must still hold a pixel of it.
            region = Box(*np.minimum(low, np.subtract(picture.size, 1)), *np.maximum(high, 1))
            patch = Patch(picture, region, zoom)
            picture, centre, scale = (
                Image.fromarray(patch.pixels),
                patch.from_image(centre),
                patch.scale,
            )
        matrix = scale[:, None] * self.turn * self.side / MESH_SIDE
        start = centre + 0.5 - matrix.sum(axis=1) * MESH_SIDE / 2
        affine = Image.Transform.AFFINE, np.column_stack([matrix, start]).ravel().tolist()
        nearest = roughly and self.side > 0.75 * MESH_SIDE
        sampling = Image.Resampling.NEAREST if nearest else Image.Resampling.BILINEAR
        square = picture.transform((MESH_SIDE, MESH_SIDE), *affine, sampling)
        return np.array([np.asarray(band) for band in square.split()])

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """From (n, 3) points about its centre, in its sides, to the image's pixels."""
        points = points * self.side
        points[:, :2] = points[:, :2] @ self.turn.T + self.centre
        return points


def predict(planes: np.ndarray) -> tuple[np.ndarray, float]:
    """For a `Window.cut`: the (468, 3) mesh as `to_image` takes it, and the logit of presence."""
    rgb = np.empty((1, 3, MESH_SIDE, MESH_SIDE), np.float32)
    rgb[0] = planes
    rgb *= 1 / 255
    points, logit = _mesh_network().run(None, {"input": rgb})
    return points.reshape(-1, 3).astype(float) / MESH_SIDE - (0.5, 0.5, 0), logit.item()


def _fit(picture: Image.Image, face: Box) -> tuple[np.ndarray, float]:
    """Place the window by the mesh itself, then take the mean with the mirror image's mesh."""
    low, high = np.reshape(face, (2, 2))
    window = Window((low + high) / 2 - 0.5, AROUND_BOX * (high - low).max(), np.eye(2))
    corners = np.array([[0.5, 0.5, 0], [-0.5, -0.5, 0]])
    for _ in range(MOST_PLACEMENTS):
        rough, _ = predict(window.cut(picture, roughly=True))
        last, window = window, Window.around(window.to_image(rough))
        moves = np.linalg.norm(window.to_image(corners) - last.to_image(corners), axis=1)
        if moves.max() < SETTLED * window.side:
            break
    planes = window.cut(picture)
    (direct, logit), (mirrored, mirrored_logit) = predict(planes), predict(planes[..., ::-1])
    mean = (direct + mirrored[mirror_map()] * (-1, 1, 1)) / 2
    return window.to_image(mean), (logit + mirrored_logit) / 2
