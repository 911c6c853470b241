import pickle
import shutil
import sys

import pytest

from crc3d.errors import Crc3dError, MissingModel, UsageError
from crc3d.face.model_files import SURREY, locate_face_model
from crc3d.storage.downloads import Download
from crc3d.storage.files import bundled


def test_the_digest_follows_content_and_not_place(tmp_path):
    folder = shutil.copytree(bundled("face_model"), tmp_path / "mon modèle")
    builtin = locate_face_model("builtin")
    assert {pickle.loads(pickle.dumps(builtin))} == {builtin}
    assert locate_face_model(str(folder)).digest == builtin.digest
    assert locate_face_model(str(folder / "shape.npz")).digest == builtin.digest
    (folder / "shape.npz").write_text("another")
    assert locate_face_model(str(folder)).digest != builtin.digest


def test_a_wrong_name_or_folder_is_explained(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'surrey'"):
        locate_face_model("surey")
    with pytest.raises(UsageError, match="is not a face model"):
        locate_face_model(str(tmp_path))


def test_another_file_never_passes_for_surrey(tmp_path, monkeypatch):
    pytest.importorskip("eos")
    (tmp_path / SURREY[0].name).write_text("another")
    monkeypatch.setenv("CRC3D_DATA", str(tmp_path))
    with pytest.raises(Crc3dError, match="wrong checksum"):
        locate_face_model("surrey")


def test_without_eos_its_models_say_why_before_any_download(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "eos", None)
    monkeypatch.setattr(Download, "fetch", lambda _: pytest.fail("downloaded"))
    for name in ("shape.bin", "ibug_to_shape.txt"):
        (tmp_path / name).touch()
    for name in ("surrey", str(tmp_path)):
        with pytest.raises(MissingModel, match=r'(?s)needs eos-py.*pip install "\.\[eos\]"'):
            locate_face_model(name)
