"""The two compiled loops of the renderer: a z-buffer, and the lookup of each pixel in the photo.

Both use scalars only and write into the caller's arrays, which keeps their compilation short.
"""

import math

import numba
import numpy as np

compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)

# In head space. A point this far behind the surface that the photo shows starts to count as
# hidden, and at twice the distance it is wholly so.
HIDDEN_DEPTH = 0.06
# In pixels. Spans overlap by this much, so that rounding leaves no crack between triangles.
OVERLAP = 1e-6


@compiled
def rasterise(points: np.ndarray, triangles: np.ndarray, buffers: np.ndarray) -> None:
    """Draw a mesh into each of n z-buffers.

    `points` is (n, vertices, 4): pixel x, pixel y, nearness 1/z', and a value to interpolate.
    `buffers` is (n, rows, columns, 2) and starts as zeros. Each pixel that the mesh covers gets the
    nearness and the value of the nearest surface. Nearness is linear in the image, so the depths
    are exact under perspective.
    """
    views, rows, columns, _ = buffers.shape
    for view in range(views):
        p = points[view]
        for triangle in range(len(triangles)):
            a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
            if p[a, 1] > p[b, 1]:
                a, b = b, a
            if p[b, 1] > p[c, 1]:
                b, c = c, b
            if p[a, 1] > p[b, 1]:
                a, b = b, a
            top, bottom = max(math.ceil(p[a, 1]), 0), min(math.ceil(p[c, 1]), rows)
            bx, by = p[b, 0] - p[a, 0], p[b, 1] - p[a, 1]
            cx, cy = p[c, 0] - p[a, 0], p[c, 1] - p[a, 1]
            area = bx * cy - cx * by
            if top >= bottom or abs(area) < 1e-9:
                continue
            bz, cz = (p[b, 2] - p[a, 2]) / area, (p[c, 2] - p[a, 2]) / area
            bv, cv = (p[b, 3] - p[a, 3]) / area, (p[c, 3] - p[a, 3]) / area
            nearness_x, nearness_y = bz * cy - cz * by, cz * bx - bz * cx
            value_x, value_y = bv * cy - cv * by, cv * bx - bv * cx
            for row in range(top, bottom):
                y = row - p[a, 1]
                long_edge = cx * y / cy
                short_edge = bx * y / by if y < by else bx + (cx - bx) * (y - by) / (cy - by)
                first = math.ceil(p[a, 0] + min(long_edge, short_edge) - OVERLAP)
                last = math.floor(p[a, 0] + max(long_edge, short_edge) + OVERLAP)
                for column in range(max(first, 0), min(last + 1, columns)):
                    x = column - p[a, 0]
                    nearness = p[a, 2] + nearness_x * x + nearness_y * y
                    if nearness > buffers[view, row, column, 0]:
                        buffers[view, row, column, 0] = nearness
                        buffers[view, row, column, 1] = p[a, 3] + value_x * x + value_y * y


@compiled
def paint(
    buffers: np.ndarray,
    transfers: np.ndarray,
    texture: np.ndarray,
    depths: np.ndarray,
    images: np.ndarray,
) -> None:
    """Colour each covered pixel from the photo: at its own point, or else at the mirror point.

    `buffers` come from `rasterise`, with the share that each point asks of its mirror point as the
    value. A point that the photo hides asks for all of it. `transfers` is (n, 3, 3, 4): matrices
    that take a pixel's (x, y, 1, nearness) to `depths`, to `texture`, and to its mirror point in
    `texture`. `depths` is the photo's own z-buffer, `texture` is (rows, columns, channels), and
    `images` is (n, rows, columns, channels).
    """
    views, rows, columns, channels = images.shape
    for view in range(views):
        for row in range(rows):
            for column in range(columns):
                nearness = buffers[view, row, column, 0]
                if nearness == 0:
                    continue
                x, y, depth = _transfer(transfers, view, 0, column, row, nearness)
                i, j, _, _ = _cell(x, y, depths.shape[0], depths.shape[1])
                hidden = (depth - depths[i, j]) / HIDDEN_DEPTH - 1
                share = min(max(hidden, buffers[view, row, column, 1]), 1.0)
                x, y, _ = _transfer(transfers, view, 1, column, row, nearness)
                for channel in range(channels):
                    colour = _sample(texture, x, y, channel)
                    if share > 0:
                        u, v, _ = _transfer(transfers, view, 2, column, row, nearness)
                        colour += share * (_sample(texture, u, v, channel) - colour)
                    images[view, row, column, channel] = colour + 0.5


@compiled
def _transfer(
    m: np.ndarray, view: int, target: int, x: int, y: int, nearness: float
) -> tuple[float, float, float]:
    t = m[view, target]
    u = t[0, 0] * x + t[0, 1] * y + t[0, 2] + t[0, 3] * nearness
    v = t[1, 0] * x + t[1, 1] * y + t[1, 2] + t[1, 3] * nearness
    w = t[2, 0] * x + t[2, 1] * y + t[2, 2] + t[2, 3] * nearness
    return u / w, v / w, w / nearness


@compiled
def _cell(x: float, y: float, rows: int, columns: int) -> tuple[int, int, float, float]:
    """The row and column before a point, and its offsets from them. Edges extend outwards."""
    x, y = min(max(x, 0.0), columns - 1.0), min(max(y, 0.0), rows - 1.0)
    return int(y), int(x), y - int(y), x - int(x)


@compiled
def _sample(texture: np.ndarray, x: float, y: float, channel: int) -> float:
    rows, columns, _ = texture.shape
    i, j, down, across = _cell(x, y, rows, columns)
    below, right = min(i + 1, rows - 1), min(j + 1, columns - 1)
    upper = texture[i, j, channel] * (1 - across) + texture[i, right, channel] * across
    lower = texture[below, j, channel] * (1 - across) + texture[below, right, channel] * across
    return upper + (lower - upper) * down
