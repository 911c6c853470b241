"""A morphable model, and its fit to landmarks by eos."""

import functools
from dataclasses import dataclass

import eos
import numpy as np

from crc3d.errors import Crc3dError, UsageError
from crc3d.face.camera import PIVOT_AHEAD, Camera, angles
from crc3d.face.ibug import LANDMARK_COUNT, OUTER_EYE_CORNERS
from crc3d.face.model_files import ModelFiles
from crc3d.face.surround import Surround

# eos weighs its shape prior against errors in pixels, so every face is fitted at one size: the
# landmarks' root mean square distance from their centre is FIT_RADIUS in an image of FIT_SIDE.
FIT_SIDE = 512
FIT_RADIUS = 100.0
SHAPE_PRIOR = 300.0
ITERATIONS = 2


@dataclass(frozen=True)
class Fit:
    """A face's (m, 3) vertices in head space, and the camera that puts them on its photo."""

    vertices: np.ndarray
    camera: Camera
    yaw: float
    pitch: float
    roll: float


class FaceModel:
    """`mean` is the mean face in head space; `vertex_of` takes a landmark to its vertex."""

    def __init__(self, files: ModelFiles) -> None:
        stored = eos.morphablemodel.load_model(str(files.shape))
        shape = stored.get_shape_model()
        mean = np.array(shape.get_mean(), dtype=float).reshape(-1, 3)
        if files.blendshapes:
            expressions = eos.morphablemodel.load_blendshapes(str(files.blendshapes))
        else:
            # eos cannot fit a model that has no expressions.
            still = eos.morphablemodel.Blendshape("none", np.zeros(mean.size, np.float32))
            expressions = stored.get_expression_model() or [still]
        self._model = eos.morphablemodel.MorphableModel(
            shape, expressions, eos.morphablemodel.PcaModel()
        )
        self._mapper = eos.core.LandmarkMapper(str(files.mapper))
        self.vertex_of = {
            int(name) - 1: int(vertex) for name, vertex in self._mapper.get_mappings().items()
        }
        # eos checks none of this, and reads past its arrays.
        if not set(OUTER_EYE_CORNERS) <= set(self.vertex_of) <= set(range(LANDMARK_COUNT)):
            raise ValueError("the mapper must use landmarks 1 to 68, with 37 and 46 among them")
        if len(self.vertex_of) < 4 or not set(self.vertex_of.values()) <= set(range(len(mean))):
            raise ValueError("the mapper must name at least four of the shape model's vertices")
        if files.blendshapes and {each.deformation.size for each in expressions} != {mean.size}:
            raise ValueError("the blendshapes belong to another shape model")

        self.triangles = np.array(shape.get_triangle_list())
        origin, unit = self._head_space(mean)
        self.mean = (mean - origin) / unit
        self.surround = Surround(self.mean, self.triangles)

    def _head_space(self, vertices: np.ndarray) -> tuple[np.ndarray, float]:
        """Head space's origin and unit, in the model's own coordinates."""
        left, right = (vertices[self.vertex_of[corner]] for corner in OUTER_EYE_CORNERS)
        unit = float(np.linalg.norm(right - left))
        return (left + right) / 2 + [0, 0, PIVOT_AHEAD * unit], unit

    def fit(self, landmarks: np.ndarray) -> Fit:
        """Fit pose, identity and expression to (68, 2) landmarks, in pixels of any scale."""
        if np.shape(landmarks) != (LANDMARK_COUNT, 2) or not np.isfinite(landmarks).all():
            raise UsageError("A fit needs 68 landmarks, each with a finite x and y.")
        centre = landmarks.mean(axis=0)
        spread = np.linalg.svd(landmarks - centre, compute_uv=False)
        if spread[1] <= 1e-6 * spread[0]:
            raise UsageError("The landmarks lie on one line, so no face can be fitted to them.")
        zoom = FIT_RADIUS * np.sqrt(LANDMARK_COUNT) / np.hypot(*spread)
        points = ((landmarks - centre) * zoom + FIT_SIDE / 2).astype(np.float32)

        mesh, pose, _, _ = eos.fitting.fit_shape_and_pose(
            self._model,
            [eos.core.Landmark(str(index + 1), points[index]) for index in sorted(self.vertex_of)],
            self._mapper,
            FIT_SIDE,
            FIT_SIDE,
            num_iterations=ITERATIONS,
            lambda_identity=SHAPE_PRIOR,
        )
        vertices = np.array(mesh.vertices, dtype=float)
        origin, unit = self._head_space(vertices)
        modelview = np.array(pose.get_modelview(), dtype=float)
        turn, shift = modelview[:3, :3], modelview[:3, 3]
        scale = float(pose.get_projection()[0, 0]) * FIT_SIDE / 2
        # eos counts y upwards from the bottom of the image.
        offset = ((turn @ origin + shift)[:2] * scale - FIT_SIDE / 2) * [1, -1]
        camera = Camera(turn, scale * unit / zoom, centre + offset / zoom)
        return Fit((vertices - origin) / unit, camera, *angles(turn))


@functools.cache
def load_face_model(files: ModelFiles) -> FaceModel:
    try:
        return FaceModel(files)
    except (RuntimeError, ValueError, MemoryError) as error:
        cause = str(error).partition("\n")[0]
        raise Crc3dError(
            f"Cannot load the face model in {files.shape.parent}: {cause}\n"
            "It must be in the format of eos 1.5; face_model=builtin needs no files."
        ) from error
