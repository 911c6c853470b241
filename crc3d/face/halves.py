"""The two halves of a face, each drawn at several turns towards its own side.

A profile cannot be frontalised, since it hides half of the face. But a half that is turned part of
the way is shown well both by a frontal photo and by a profile. No hidden texture is invented.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from crc3d.data.images import Box
from crc3d.face.camera import framing, rotation
from crc3d.face.frame import Frame
from crc3d.face.landmarks import LANDMARK_COUNT, Face
from crc3d.face.model import FaceModel, Fit
from crc3d.face.rasteriser import rasterise, sample
from crc3d.runtime.compilation import entry_point

# The lookup is bilinear, which blurs unless the photo is enlarged by a better filter first.
ENLARGEMENT = 2


def half_views(
    image: np.ndarray,
    face: Face,
    model: FaceModel,
    frame: Frame,
    turns: Sequence[float],
    warp: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Views (2 x turns, height, width[, 3]), and their poses (2 x turns, 2) in degrees.

    Each view shows its half on the image's left, so the second half's are mirrored. It is drawn on
    a shape `warp` of the way to the mean, which softens expression and errors of the fit. A pose is
    the view's turn, and then the yaw by which the photo itself shows that half.
    """
    fit = model.fit(face.landmarks)
    in_photo = fit.camera.project(model.surround.around(fit.vertices))[:, :2]
    camera = framing(frame, rotation(np.asarray(turns, float)))
    texture, in_texture = _texture(
        image, in_photo, fit, camera.scale, max(frame.height, frame.width)
    )
    shape = model.surround.around(fit.vertices + warp * (model.mean - fit.vertices))
    # The rasteriser interpolates one value, so each view is drawn once for x and once for y.
    points = np.empty((2, len(turns), 2, len(shape), 4))
    points[..., :3] = np.stack([camera.project(shape * [x, 1, 1]) for x in (1, -1)])[:, :, None]
    points[..., 3] = in_texture.T
    buffers = np.zeros((4 * len(turns), frame.height, frame.width, 2))
    rasterise(points.reshape(len(buffers), -1, 4), model.surround.triangles, buffers)
    views = np.empty((2 * len(turns), frame.height, frame.width, texture.shape[2]), np.uint8)
    _look_up(buffers, texture, views)
    poses = np.column_stack([np.tile(turns, 2), np.repeat([fit.yaw, -fit.yaw], len(turns))])
    return views if image.ndim == 3 else views[..., 0], poses


def usual_face(model: FaceModel, usual: Frame, box: Box) -> Face:
    """The mean face, frontal, where a data set's frame says that a face lies in its box."""
    size = np.array([box.right - box.left, box.bottom - box.top])
    eyes = np.array([box.left, box.top]) + size * [0.5, usual.eye_row] - 0.5
    points = model.mean * [1, -1, -1] * usual.eye_span * size[0] + [*eyes, 0]
    if model.dense:
        return Face.of(points)
    marks = np.tile(points[[*model.vertex_of.values()]].mean(axis=0), (LANDMARK_COUNT, 1))
    marks[[*model.vertex_of]] = points[[*model.vertex_of.values()]]
    return Face.of(marks)


def _texture(
    image: np.ndarray, points: np.ndarray, fit: Fit, scale: float, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """The photo around the head, with no more detail than a view holds, and the points in it."""
    size, reach = np.array(image.shape[1::-1]), fit.camera.scale * (1 + side / scale)
    low = np.clip(fit.camera.centre - reach, 0, size - 1).astype(int)
    high = np.clip(fit.camera.centre + reach, low + 1, size).astype(int)
    crop = Image.fromarray(image[low[1] : high[1], low[0] : high[0]])
    shrunk = np.maximum(np.rint((high - low) * min(scale / fit.camera.scale, 1)), 1).astype(int)
    crop = crop.resize(tuple(shrunk), Image.Resampling.LANCZOS, reducing_gap=3)
    crop = crop.resize(tuple(shrunk * ENLARGEMENT), Image.Resampling.BICUBIC)
    return np.atleast_3d(np.array(crop)), (points + 0.5 - low) * crop.size / (high - low) - 0.5


@entry_point
def _look_up(buffers: np.ndarray, texture: np.ndarray, views: np.ndarray) -> None:
    """Colour view i from the texture, at the x in buffer 2i and the y in buffer 2i + 1."""
    count, rows, columns, channels = views.shape
    for view in range(count):
        x, y = 0.0, 0.0
        for row in range(rows):
            for column in range(columns):
                # Where a turn uncovers the backdrop's edge, the last colour goes on.
                if buffers[2 * view, row, column, 0] > 0:
                    x, y = buffers[2 * view, row, column, 1], buffers[2 * view + 1, row, column, 1]
                for channel in range(channels):
                    views[view, row, column, channel] = sample(texture, x, y, channel) + 0.5
