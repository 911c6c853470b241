import numpy as np
import pytest
from scipy.spatial import Delaunay

from crc3d.face.rasteriser import rasterise


def draw(points, triangles):
    buffers = np.zeros((1, 12, 16, 2))
    rasterise(np.array([points], float), np.array(triangles, np.int64), buffers)
    return buffers[0]


@pytest.mark.parametrize("triangles", [[(0, 1, 2), (3, 4, 5)], [(5, 4, 3), (0, 1, 2)]])
def test_the_nearest_surface_wins_in_any_order(triangles):
    corners = [(-1, -1), (11.5, -1), (-1, 11.5)]
    drawn = draw([(*c, 1, 7) for c in corners] + [(*c, 2, 9) for c in corners], triangles)
    rows, columns = np.indices((12, 16))
    np.testing.assert_array_equal(drawn[..., 1], np.where(rows + columns <= 10, 9, 0))


def test_a_plane_has_no_cracks_where_edges_cross_pixel_centres():
    inner = np.random.default_rng(0).integers(0, 12, (40, 2))
    xy = np.vstack([inner, [(-9, -9), (30, -9), (-9, 30), (30, 30)]])
    drawn = draw(np.column_stack([xy, 50 + xy[:, 0], xy[:, 1]]), Delaunay(xy).simplices)
    rows, columns = np.indices((12, 16))
    np.testing.assert_allclose(drawn, np.dstack([50 + columns, rows]), atol=1e-9)
