"""A morphable model, and its fit to landmarks."""

import functools
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crc3d.errors import Crc3dError, UsageError
from crc3d.face.camera import DISTANCE, PIVOT_AHEAD, Camera, angles
from crc3d.face.landmarks import (
    LANDMARK_COUNT,
    MESH_COUNT,
    MESH_IBUG,
    OUTER_EYE_CORNERS,
    ibug_subset,
    usable_points,
)
from crc3d.face.model_files import ModelFiles
from crc3d.face.surround import Surround
from crc3d.storage.cache import read_npz

if TYPE_CHECKING:
    from crc3d.face.eos_model import EosShapes

# The shape prior is weighed against errors in pixels, so every face is fitted at one size: the
# landmarks' root mean square distance from their centre is FIT_RADIUS.
FIT_RADIUS = 100.0
SHAPE_PRIOR = 300.0
# A whole mesh says much more of the shape than 68 points do, and is trusted more.
DENSE_PRIOR = 30.0
# In square pixels. It is what eos assumes, so a model fits alike in either format.
LANDMARK_VARIANCE = 3.0
ITERATIONS = 2
RECENT_FITS = 64


@dataclass(frozen=True)
class Fit:
    """A face's (m, 3) vertices in head space, and the camera that puts them on its photo."""

    vertices: np.ndarray
    camera: Camera
    yaw: float
    pitch: float
    roll: float


class Shapes:
    """A mean shape and its modes of variation, from an .npz file, in the model's own coordinates.

    The file holds `mean` (m, 3), orthonormal `modes` (3m, k), their `variances` (k,), `triangles`
    (t, 3), and `landmarks` (68,): the vertex of each landmark, or -1 to leave it out of the fit.
    """

    ARRAYS = ("mean", "modes", "variances", "triangles", "landmarks")

    def __init__(self, file: Path) -> None:
        if not zipfile.is_zipfile(file):
            raise ValueError("it is not an .npz file")
        stored = read_npz(file, self.ARRAYS.__contains__)
        if missing := [name for name in self.ARRAYS if name not in stored]:
            raise ValueError(f"it lacks {', '.join(missing)}")
        arrays = [stored[name].astype(float) for name in self.ARRAYS]
        mean, modes, variances, triangles, landmarks = arrays
        m, k, t = mean.size // 3, variances.size, triangles.size // 3
        shapes = [(m, 3), (3 * m, k), (k,), (t, 3), (LANDMARK_COUNT,)]
        for name, array, shape in zip(self.ARRAYS, arrays, shapes, strict=True):
            if array.shape != shape or not np.isfinite(array).all():
                raise ValueError(f"'{name}' must be finite numbers of shape {shape}")
        if (variances < 0).any() or not np.allclose(modes.T @ modes, np.eye(k), atol=1e-3):
            raise ValueError("the modes must be orthonormal, and no variance may be negative")
        self.mean, self.triangles = mean, triangles.astype(int)
        self.vertex_of = {at: int(vertex) for at, vertex in enumerate(landmarks) if vertex >= 0}
        # (m, 3, k), each as long as its deviation.
        self.modes = (modes * np.sqrt(variances)).reshape(m, 3, k)


def pose_of(shape: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """The rotation (3, 3), scale and shift (d,) that put an (n, 3) shape on (n, d) points.

    In 3D this is Procrustes' solution. In 2D it is the rotation nearest to the affine camera.
    """
    middle, centre = shape.mean(axis=0), points.mean(axis=0)
    if points.shape[1] == 3:
        u, stretches, vt = np.linalg.svd((points - centre).T @ (shape - middle))
        turn, scale = u @ vt, float(stretches.sum() / np.square(shape - middle).sum())
        shift = centre - scale * turn @ middle
    else:
        affine = np.linalg.lstsq(shape - middle, points - centre)[0].T
        lengths = np.linalg.norm(affine, axis=1, keepdims=True)
        u, _, vt = np.linalg.svd(affine / lengths, full_matrices=False)
        turn, scale, shift = u @ vt, float(lengths.mean()), centre - affine @ middle
    return np.vstack([turn[:2], np.cross(*turn[:2])]), scale, shift


def without_perspective(points: np.ndarray) -> np.ndarray:
    """68 or 468 points in 3D, with y up and z towards the viewer, as if seen from afar."""
    left, right = ibug_subset(points)[OUTER_EYE_CORNERS]
    eyes, unit = (left + right) / 2, np.linalg.norm(right - left)
    spread = 1 + (PIVOT_AHEAD + (eyes[2] - points[:, 2:]) / unit) / DISTANCE
    return np.column_stack([eyes[:2] + (points - eyes)[:, :2] * spread, points[:, 2]])


class FaceModel:
    """`mean` (m, 3) is the mean face in head space, and `triangles` (t, 3) join its vertices.

    `vertex_of` takes an iBUG landmark to its vertex. In a `dense` model, vertex i is the mesh's
    point i.
    """

    def __init__(self, files: ModelFiles) -> None:
        self._shapes = _load_shapes(files)
        mean, self.triangles = self._shapes.mean, self._shapes.triangles
        self.vertex_of = self._shapes.vertex_of
        # eos checks none of this, and reads past its arrays.
        vertices = set(range(len(mean)))
        if not set(OUTER_EYE_CORNERS) <= set(self.vertex_of) <= set(range(LANDMARK_COUNT)):
            raise ValueError("it must map landmarks from 1 to 68 only, with 37 and 46 among them")
        if len(self.vertex_of) < 4 or not set(self.vertex_of.values()) <= vertices:
            raise ValueError("it must map landmarks to at least four of its own vertices")
        if not self.triangles.size or not set(self.triangles.flat) <= vertices:
            raise ValueError("its triangles must join its own vertices, counted from 0")

        # Every fit shares the mean's head space, so all its points settle a face's place and size.
        left, right = (mean[self.vertex_of[corner]] for corner in OUTER_EYE_CORNERS)
        self._unit = float(np.linalg.norm(right - left))
        self._origin = (left + right) / 2 + [0, 0, PIVOT_AHEAD * self._unit]
        self.mean = (mean - self._origin) / self._unit
        self.dense = len(mean) == MESH_COUNT and all(
            MESH_IBUG[at] == vertex for at, vertex in self.vertex_of.items()
        )
        self.surround = Surround(self.mean, self.triangles)
        # A fused method and a gallery each fit a face several times in a row.
        self._recent_fits = functools.lru_cache(RECENT_FITS)(self._fit)
        self._grams: dict[int, np.ndarray] = {}

    def fit(self, landmarks: np.ndarray) -> Fit:
        """Fit pose, identity and any expression to landmarks, in pixels of any scale.

        They are iBUG's 68 points or the mesh's 468, with or without depths. A model that is not
        `dense` takes iBUG's points from a mesh.
        """
        points = usable_points(landmarks)
        return self._recent_fits(points.tobytes(), len(points))

    def _fit(self, content: bytes, count: int) -> Fit:
        points = np.frombuffer(content).reshape(count, -1)
        marks = ibug_subset(points)
        centre = marks.mean(axis=0)
        spread = np.linalg.svd((marks - centre)[:, :2], compute_uv=False)
        if spread[1] <= 1e-6 * spread[0]:
            raise UsageError("The landmarks lie on one line, so no face can be fitted to them.")
        zoom = FIT_RADIUS * np.sqrt(LANDMARK_COUNT) / np.linalg.norm(marks - centre)
        points = (points - centre) * zoom * [1, -1, -1][: len(centre)]
        vertices, turn, scale, shift = self._solve(points)
        origin, unit = self._origin, self._unit
        offset = (scale * turn[:2] @ origin + shift[:2]) * [1, -1]
        camera = Camera(turn, scale * unit / zoom, centre[:2] + offset / zoom)
        vertices = (vertices - origin) / unit
        for shared in (vertices, camera.rotation, camera.centre):
            shared.flags.writeable = False
        return Fit(vertices, camera, *angles(turn))

    def _solve(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
        """The vertices (m, 3), rotation (3, 3), scale and shift (d,) that explain (n, d) points.

        The points have y up, and lie near `scale * (vertices @ rotation.T)[:, :d] + shift`.
        Each iteration finds the pose, and then the shape by ridge regression.
        """
        shapes, axes = self._shapes, points.shape[1]
        if axes == 2 and not isinstance(shapes, Shapes):
            return shapes.fit(ibug_subset(points), SHAPE_PRIOR, ITERATIONS)
        marks = list(self.vertex_of)
        used: np.ndarray | slice = np.array([*self.vertex_of.values()])
        if axes == 3:
            # Some landmarkers count depth towards the camera, which turns the face inside out.
            known = ibug_subset(points)[marks]
            inside_out = np.linalg.det((known - known.mean(axis=0)).T @ shapes.mean[used]) < 0
            points = without_perspective(points * [1, 1, -1] if inside_out else points)
        if self.dense and len(points) == MESH_COUNT:
            used, prior = slice(None), DENSE_PRIOR
        else:
            points, prior = ibug_subset(points)[marks], SHAPE_PRIOR
        ridge = LANDMARK_VARIANCE * prior * np.eye(shapes.modes.shape[2])
        vertices, modes = shapes.mean, shapes.modes[used]
        design = modes.reshape(3 * len(modes), len(ridge))
        if (gram := self._grams.get(len(design))) is None:
            gram = self._grams[len(design)] = design.T @ design
        for _ in range(ITERATIONS):
            turn, scale, shift = pose_of(vertices[used], points)
            # In the model's own axes. With depths, the pose then leaves the Gram matrix as it is.
            errors = ((points - shift) / scale - shapes.mean[used] @ turn[:axes].T) @ turn[:axes]
            unseen = turn[2] @ modes if axes == 2 else design[:0]
            normal = gram - unseen.T @ unseen + ridge / scale**2
            weights = np.linalg.solve(normal, errors.ravel() @ design)
            vertices = shapes.mean + np.tensordot(shapes.modes, weights, 1)
        return vertices, turn, scale, shift


def _load_shapes(files: ModelFiles) -> Shapes | EosShapes:
    if files.mapper is None:
        return Shapes(files.shape)
    from crc3d.face.eos_model import EosShapes

    return EosShapes(files)


@functools.cache
def load_face_model(files: ModelFiles) -> FaceModel:
    """The model in the files that `locate_face_model` found, loaded once."""
    try:
        return FaceModel(files)
    except (RuntimeError, ValueError, MemoryError, zipfile.BadZipFile) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise Crc3dError(
            f"Cannot load the face model {files.shape}: {cause}.\n"
            "docs/face-stage.md gives the formats; face_model=builtin needs no files."
        ) from error
