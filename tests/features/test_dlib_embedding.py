import dlib
import numpy as np
import pytest
import requests
from threadpoolctl import threadpool_limits

from crc3d.errors import Crc3dError, UsageError
from crc3d.face.frame import resized_crop
from crc3d.features import dlib_embedding
from crc3d.features.dlib_embedding import WEIGHTS, DlibEmbedding
from crc3d.storage.downloads import find_in_data_folders

BLANK = np.zeros((1, 150, 150), np.uint8)


@pytest.fixture
def weights():
    return find_in_data_folders(WEIGHTS.name) or pytest.skip(f"no {WEIGHTS.name} in CRC3D_DATA")


@pytest.mark.parametrize("colour", [False, True])
def test_embeddings_are_dlibs_own(weights, orl, colour, monkeypatch):
    monkeypatch.setattr(dlib_embedding, "BATCH", 2)
    faces = np.reshape(orl, (-1, 112, 92))[:30:10]
    grey = np.array([resized_crop(face, None, 150, 150) for face in faces])
    chips = np.stack([grey, grey // 2, 255 - grey] if colour else [grey] * 3, axis=3)
    model = dlib.face_recognition_model_v1(str(weights))
    vectors = DlibEmbedding()(chips if colour else grey)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, [*map(model.compute_face_descriptor, chips)], atol=1e-5)


def test_embeddings_do_not_depend_on_the_threads(weights, rng):
    views = rng.integers(256, size=(19, 150, 150), dtype=np.uint8)
    vectors = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            vectors.append(DlibEmbedding()(views))
    np.testing.assert_array_equal(*vectors)


def test_another_frame_is_refused():
    with pytest.raises(UsageError, match="not 64x48. Set frame.height=150"):
        DlibEmbedding()(np.zeros((1, 64, 48), np.uint8))


def test_a_damaged_file_is_refused(tmp_path, monkeypatch):
    (tmp_path / WEIGHTS.name).write_bytes(b"con_4")
    monkeypatch.setenv("CRC3D_DATA", str(tmp_path))
    with pytest.raises(Crc3dError, match="checksum"):
        DlibEmbedding().prepare()


def test_a_failed_download_says_where_to_put_the_file(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(requests, "get", offline)
    monkeypatch.setattr("crc3d.storage.downloads.data_folders", lambda: [tmp_path])
    with pytest.raises(Crc3dError, match=r"https://dlib\.net.*\n.*CRC3D_DATA"):
        DlibEmbedding()(BLANK)
