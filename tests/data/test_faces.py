import numpy as np
import pytest
from PIL import Image

from crc3d.data.faces import Photo
from crc3d.data.images import pixel_digest
from crc3d.errors import Crc3dError


def test_a_photo_that_is_overwritten_after_loading_is_refused(tmp_path, orl):
    path = tmp_path / "a.png"
    Image.fromarray(orl[0]).save(path)
    photo = Photo("a", "ada", path, pixel_digest(orl[0]))
    assert np.array_equal(photo.read(), orl[0])
    Image.fromarray(orl[1]).save(path)
    with pytest.raises(Crc3dError, match="a.png changed"):
        photo.read()
