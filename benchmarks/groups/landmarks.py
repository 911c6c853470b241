"""Finding and fitting the faces of a photo: the mesh, against dlib's main face with no fit."""

import itertools
from collections.abc import Iterator

import numpy as np

from benchmarks import photos
from benchmarks.measuring import Bench, require_same
from benchmarks.models import require_detector, require_dlib_predictor
from benchmarks.tables import Row, speedup
from crc3d.data.images import read_image
from crc3d.face.landmarkers.mesh import Mesh
from crc3d.face.landmarks import Face, dlib_landmarks, ibug_points
from crc3d.face.model import load_face_model
from crc3d.face.model_files import locate_face_model

# The mean distance between the two sets of points, in eye distances.
LARGEST_GAP = 0.2
CALLS = 20  # one call is too short to time steadily


def rows(bench: Bench) -> Iterator[Row]:
    require_detector()
    require_dlib_predictor()
    image = read_image(photos.portrait(bench, photos.SMALL).file)
    model = load_face_model(locate_face_model("builtin"))

    # A face that was just fitted is remembered, so each call moves it a little.
    shifts = itertools.count(1e-3, 1e-3)

    def find_and_fit() -> Face:
        faces = Mesh()(image)
        model.fit(faces[0].landmarks + next(shifts))
        return faces[0]

    face, points = find_and_fit(), dlib_landmarks(image)
    require_same(points is not None, "whether there is a face")
    gap = np.linalg.norm(ibug_points(face.landmarks) - points, axis=1).mean() / face.eye_distance
    require_same(gap < LARGEST_GAP, f"the landmarks, by {gap:.2f} eye distances")
    ours, _ = bench.best(lambda: [find_and_fit() for _ in range(CALLS)])
    theirs, _ = bench.best(lambda: [dlib_landmarks(image) for _ in range(CALLS)])
    work = f"Find and fit a face in a {photos.SIDE}x{photos.SIDE} colour photo"
    yield speedup(bench, work, ours / CALLS, "dlib: detector and predictor", theirs / CALLS, 1)
