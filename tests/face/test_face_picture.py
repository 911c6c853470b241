import numpy as np

from crc3d.face.head import Head
from crc3d.reports.face_picture import CAPTION_HEIGHT, FRAME, GAP, face_picture


def test_the_sheet_shows_overlays_and_the_heads_views(model, photo):
    sheet = np.asarray(face_picture(*photo, model, yaws=[12]))

    def tile(row, column):
        top, left = row * (FRAME.height + CAPTION_HEIGHT), column * (FRAME.width + GAP)
        return sheet[GAP + top :, GAP + left :][: FRAME.height, : FRAME.width]

    coloured = [np.ptp(tile(0, column), axis=2).any() for column in range(5)]
    assert coloured == [False, True, True, False, False]
    np.testing.assert_array_equal(tile(1, 0)[..., 0], Head(*photo, model).turned(FRAME, [12])[0])
