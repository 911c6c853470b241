"""The compiled loops of the renderer: a z-buffer, an outline, and each pixel's lookup in the photo.

They use scalars only and write into the caller's arrays, which keeps their compilation short.
Their indices are unsigned where that spares numba its checks for negative ones.
"""

import math

import numpy as np

from crc3d.runtime.compilation import entry_point, kernel

# In pixels. Spans overlap by this much, so that rounding leaves no crack between triangles.
OVERLAP = 1e-6


@entry_point
def rasterise(points: np.ndarray, triangles: np.ndarray, buffers: np.ndarray) -> None:
    """Draw a mesh into each of n z-buffers.

    `points` is (n, vertices, 3 + k): pixel x, pixel y, nearness 1/z', and k values to interpolate.
    `buffers` is (n, rows, columns, 1 + k) and starts as zeros. Each pixel that the mesh covers gets
    the nearness and the values of the nearest surface. Nearness is linear in the image, so the
    depths are exact under perspective.
    """
    views, rows, columns, layers = buffers.shape
    for view in range(views):
        p = points[view]
        for triangle in range(len(triangles)):
            a, b = np.uint64(triangles[triangle, 0]), np.uint64(triangles[triangle, 1])
            c = np.uint64(triangles[triangle, 2])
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
            left, right = p[a, 0] + min(bx, cx, 0.0), p[a, 0] + max(bx, cx, 0.0)
            if top >= bottom or abs(area) < 1e-9 or right < -1 or left > columns:
                continue
            bz, cz, per_area = p[b, 2] - p[a, 2], p[c, 2] - p[a, 2], 1 / area
            for row in range(top, bottom):
                y = row - p[a, 1]
                long_edge = cx * y / cy
                short_edge = bx * y / by if y < by else bx + (cx - bx) * (y - by) / (cy - by)
                first = math.ceil(p[a, 0] + min(long_edge, short_edge) - OVERLAP)
                last = math.floor(p[a, 0] + max(long_edge, short_edge) + OVERLAP)
                for column in range(max(first, 0), min(last + 1, columns)):
                    x = column - p[a, 0]
                    to_b, to_c = (x * cy - y * cx) * per_area, (y * bx - x * by) * per_area
                    if p[a, 2] + to_b * bz + to_c * cz > buffers[view, row, column, 0]:
                        for k in range(2, layers + 2):
                            buffers[view, row, column, k - 2] = (
                                p[a, k] + to_b * (p[b, k] - p[a, k]) + to_c * (p[c, k] - p[a, k])
                            )


@entry_point
def outline(points: np.ndarray, triangles: np.ndarray, reach: np.ndarray) -> None:
    """Raise `reach` (2, rows) to the largest -x, and the largest x, of a mesh in each row."""
    for triangle in range(len(triangles)):
        for corner in range(3):
            a, b = triangles[triangle, corner], triangles[triangle, corner - 1]
            if points[a, 1] > points[b, 1]:
                a, b = b, a
            top, bottom = math.ceil(points[a, 1]), math.ceil(points[b, 1])
            for row in range(max(top, 0), min(bottom, reach.shape[1])):
                along = (row - points[a, 1]) / (points[b, 1] - points[a, 1])
                x = points[a, 0] + along * (points[b, 0] - points[a, 0])
                reach[0, row], reach[1, row] = max(reach[0, row], -x), max(reach[1, row], x)


@entry_point
def paint(
    buffers: np.ndarray,
    transfers: np.ndarray,
    sides: np.ndarray,
    limits: np.ndarray,
    to_texture: np.ndarray,
    texture: np.ndarray,
    images: np.ndarray,
) -> None:
    """Colour each covered pixel from the photo, at its own point and at its mirror point.

    `buffers` come from `rasterise`, with three values: the mirror point's share; a push, from -1
    (stay inside the face's outline) to 1 (stay outside the head's); and the share that the pixel
    keeps of its colour in `images` (n, rows, columns, channels).

    `transfers` is (n, 2, 3, 4): matrices that take a pixel's (x, y, 1, nearness) to both points in
    the upright photo. There, `sides` (n,) is -1 or 1 for the side that a view uncovers, and
    `limits` (n, rows, 2) holds side * x at the two outlines. `to_texture` (2, 3) leads on to
    `texture` (rows, columns, channels).
    """
    views, rows, columns, channels = images.shape
    for view in range(views):
        own, mirror, side, limit = transfers[view, 0], transfers[view, 1], sides[view], limits[view]
        for row in range(rows):
            for column in range(columns):
                nearness = buffers[view, row, column, 0]
                kept = buffers[view, row, column, 3]
                if nearness == 0 or kept == 1:
                    continue
                pixel = (column, row, nearness)
                share, push = buffers[view, row, column, 1], buffers[view, row, column, 2]
                x, y = u, v = _source(own, pixel, push, side, limit, to_texture)
                if share > 0:
                    u, v = _source(mirror, pixel, min(push, 0.0), side, limit, to_texture)
                for channel in range(channels):
                    colour = sample(texture, x, y, channel)
                    if share > 0:
                        colour += share * (sample(texture, u, v, channel) - colour)
                    colour += kept * (images[view, row, column, channel] - colour)
                    images[view, row, column, channel] = colour + 0.5


@kernel
def _source(
    m: np.ndarray,
    pixel: tuple[int, int, float],
    push: float,
    side: float,
    limit: np.ndarray,
    to: np.ndarray,
) -> tuple[float, float]:
    """A pixel's place in the texture."""
    column, row, nearness = pixel
    w = 1 / (m[2, 0] * column + m[2, 1] * row + m[2, 2] + m[2, 3] * nearness)
    x = w * (m[0, 0] * column + m[0, 1] * row + m[0, 2] + m[0, 3] * nearness)
    y = w * (m[1, 0] * column + m[1, 1] * row + m[1, 2] + m[1, 3] * nearness)
    at, outside = min(max(y, 0.0), len(limit) - 1.001), np.uint64(push > 0)
    above = np.uint64(at)
    edge = limit[above, outside]
    gap = edge + (at - above) * (limit[above + np.uint64(1), outside] - edge) - side * x
    # The surround is reflected at the outline, since repeated pixels would draw streaks.
    x += side * (2 * max(push, 0.0) * max(gap, 0.0) - min(push, 0.0) * min(gap, 0.0))
    return to[0, 0] * x + to[0, 1] * y + to[0, 2], to[1, 0] * x + to[1, 1] * y + to[1, 2]


@kernel
def sample(texture: np.ndarray, x: float, y: float, channel: int) -> float:
    """A bilinear sample. The texture's edges extend outwards."""
    rows, columns, _ = texture.shape
    x, y = min(max(x, 0.0), columns - 1.0), min(max(y, 0.0), rows - 1.0)
    i, j = np.uint64(y), np.uint64(x)
    down, across = y - i, x - j
    below, right = np.uint64(min(y + 1, rows - 1.0)), np.uint64(min(x + 1, columns - 1.0))
    upper = texture[i, j, channel] * (1 - across) + texture[i, right, channel] * across
    lower = texture[below, j, channel] * (1 - across) + texture[below, right, channel] * across
    return upper + (lower - upper) * down
