import pickle
import shutil

import pytest

from crc3d.data.files import bundled
from crc3d.errors import Crc3dError, UsageError
from crc3d.face.model_files import SURREY, locate_face_model


def test_the_digest_follows_content_and_not_place(tmp_path):
    folder = shutil.copytree(bundled("face_model"), tmp_path / "mon modèle")
    builtin = locate_face_model("builtin")
    assert {pickle.loads(pickle.dumps(builtin))} == {builtin}
    assert locate_face_model(str(folder)).digest == builtin.digest
    (folder / "ibug_to_shape.txt").write_text("[landmark_mappings]\n")
    assert locate_face_model(str(folder)).digest != builtin.digest


def test_a_wrong_name_or_folder_is_explained(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'surrey'"):
        locate_face_model("surey")
    with pytest.raises(UsageError, match="needs one shape model"):
        locate_face_model(str(tmp_path))


def test_another_file_never_passes_for_surrey(tmp_path, monkeypatch):
    shutil.copy(bundled("face_model") / "shape.bin", tmp_path / SURREY[0].name)
    monkeypatch.setenv("CRC3D_DATA", str(tmp_path))
    with pytest.raises(Crc3dError, match="is not the Surrey model's file"):
        locate_face_model("surrey")
