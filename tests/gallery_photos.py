"""ORL's photos as files and galleries. Their landmarks are bundled, so no model is needed."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from crc3d import Gallery
from crc3d.data.orl import orl_images
from crc3d.face.landmarkers.mesh import Mesh
from crc3d.gallery.file_format import dump
from crc3d.gallery.store import Store

BLANK = np.full((120, 100), 128, np.uint8)
# Both hold ORL's s1/1, s1/2 and s2/1 (AT&T Laboratories Cambridge). Never remake them.
FORMAT_1, FORMAT_2 = (Path(__file__).parent / f"gallery/orl-format-{n}.gallery" for n in (1, 2))


def face(person, shot):
    """Both count from 0."""
    return orl_images()[10 * person + shot]


def find_only_orl(monkeypatch):
    """Any other photo has no face, which then takes no network to tell."""
    monkeypatch.setattr(Mesh, "prepare", lambda self: None)
    monkeypatch.setattr(Mesh, "__call__", lambda *arguments: [])


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def person_folder(folder, person, shots=range(2)):
    for shot in shots:
        save(folder / f"{shot}.png", face(person, shot))
    return folder


def enrolled(path, names, shots=range(2), **options):
    """A gallery in which the i-th name is ORL's i-th person."""
    if not Path(path).exists():
        options.setdefault("method", "frontal-crc")  # The default needs dlib's network.
    gallery = Gallery(path, **options)
    for person, name in enumerate(names):
        gallery.enroll([face(person, shot) for shot in shots], name=name)
    return gallery


def rewrite(path, **changes):
    """Change what the file holds, as another program or release might have written it."""
    store = Store(path)
    with store.locked():
        store.write(replace(store.existing(), **changes))


def bytes_without_fit(path):
    dump(Store(path).existing(), file := io.BytesIO())
    return file.getvalue()
