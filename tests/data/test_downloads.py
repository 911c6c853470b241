import bz2
import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from PIL import Image

from crc3d.data.downloads import Download
from crc3d.data.loading import MissingData, is_present, load_faces
from crc3d.data.spec import Source
from crc3d.errors import Crc3dError
from crc3d.experiments.compose import compose_variants


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `server.files` on loopback. A file called `cut` breaks off half way."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CRC3D_DATA", "")
    monkeypatch.chdir(tmp_path)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = self.server.files.get(self.path[1:])
            if content is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header(
                "Content-Length", str(len(content) * (2 if self.path == "/cut" else 1))
            )
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.url = {}, f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_unpacked(server):
    server.files["model.bz2"] = bz2.compress(b"weights")
    download = Download("model", server.url + "model.bz2", sha256(b"weights"))
    assert download.fetch().read_bytes() == b"weights"
    server.files.clear()
    assert download.fetch().read_bytes() == b"weights"


def test_a_damaged_download_is_fetched_again(server):
    server.files["model"] = b"weights"
    download = Download("model", server.url + "model", sha256(b"weights"))
    download.fetch().write_bytes(b"weighty")
    assert download.fetch().read_bytes() == b"weights"


@pytest.mark.parametrize(
    ("name", "checksum", "message"),
    [("wrong", sha256(b"right"), "checksum"), ("cut", None, "Cannot"), ("gone", None, "Cannot")],
)
def test_a_failed_download_leaves_nothing(server, name, checksum, message):
    server.files.update(wrong=b"wrong", cut=b"half")
    download = Download(name, server.url + name, checksum)
    with pytest.raises(Crc3dError, match=message):
        download.fetch()
    assert list(download.path.parent.iterdir()) == []


def test_a_terminal_gets_a_progress_bar(server, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    server.files["file"] = bytes(5000)
    Download("file", server.url + "file", None).fetch()
    assert "100%" in capsys.readouterr().err


def test_an_open_set_downloads_its_images_and_boxes(server, tmp_path, orl):
    tree = tmp_path / "tree"
    for folder in ("gt_db/s01", "labels"):
        (tree / folder).mkdir(parents=True)
    Image.fromarray(orl[0]).resize((640, 480)).save(tree / "gt_db/s01/02.jpg")
    (tree / "labels/lab002").write_text("200 100 380 340 s1")
    files = {
        f"{part}.zip": Path(shutil.make_archive(part, "zip", tree, part)).read_bytes()
        for part in ("gt_db", "labels")
    }
    sources = [Source(name, server.url + name, sha256(files[name])) for name in files]
    spec = replace(compose_variants("gt", ["method=crc"])[0].settings.dataset, downloads=sources)
    with pytest.raises(MissingData, match="Cannot download.*datasets/gt/"):
        load_faces(spec)
    server.files.update(files)
    assert not is_present(spec)
    assert load_faces(spec).photos[0].box == (200, 100, 380, 340)
    assert is_present(spec)
