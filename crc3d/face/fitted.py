"""A face with its 3D fit, for use outside an experiment: its pose, its views and its mesh."""

import base64
import io
import json
import math
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from crc3d.errors import UsageError
from crc3d.face.camera import framing
from crc3d.face.frame import Frame
from crc3d.face.head import Head
from crc3d.face.landmarks import Face
from crc3d.face.model import FaceModel

# Looser than an experiment's frame, so that the chin and a turned nose stay inside.
EYE_SPAN, EYE_ROW = 0.45, 0.4
SIDE, LONGEST_SIDE = 128, 2048
# A photo tells no size, so a mesh gets an adult's usual distance between the outer eye corners.
METRES_A_UNIT = 0.09
TEXTURE_SIDES = (64, 1024)


def view_size(size: Any) -> tuple[int, int]:
    """The (height, width) of one number or two."""
    sides = list(size) if isinstance(size, list | tuple | np.ndarray) else [size]
    if len(sides) not in (1, 2) or not all(
        isinstance(side, Integral) and 1 <= int(side) <= LONGEST_SIDE for side in sides
    ):
        raise UsageError(
            f"size is a whole number of pixels from 1 to {LONGEST_SIDE}, or two for the height and "
            f"the width, not {size}. Try size={SIDE}."
        )
    return int(sides[0]), int(sides[-1])


def checked_yaw(yaw: Any) -> float:
    """The yaw of a view, which ends at the profile."""
    if isinstance(yaw, bool) or not isinstance(yaw, Real) or not abs(float(yaw)) <= 90:
        raise UsageError(f"A yaw is a number of degrees from -90 to 90, not {yaw}.")
    return float(yaw) + 0.0  # The sum turns -0.0 into 0.0.


class FittedFace:
    """One face of a photo, as `crc3d.find_faces` returns it.

    `box` is (left, top, right, bottom) and `landmarks` is (n, 2) or (n, 3), in pixels of the
    upright photo. Angles are in degrees: a positive `yaw` moves the nose to the image's right, a
    positive `pitch` moves it down, and a positive `roll` turns the image anticlockwise.
    """

    def __init__(self, image: np.ndarray, face: Face, model: FaceModel) -> None:
        self.box, self.confidence, self.landmarks = face.box, face.confidence, face.landmarks.copy()
        self.head, self._triangles = Head(image, face, model), model.triangles
        fit = self.head.fit
        self.yaw, self.pitch, self.roll = fit.yaw, fit.pitch, fit.roll

    def __repr__(self) -> str:
        box = ", ".join(str(round(side)) for side in self.box)
        return (
            f"<FittedFace: box ({box}), yaw {round(self.yaw)}, pitch {round(self.pitch)}, "
            f"roll {round(self.roll)}, confidence {self.confidence:.2f}>"
        )

    def view(
        self,
        yaw: float | None = 0,
        size: int | tuple[int, int] = SIDE,
        *,
        eye_span: float = EYE_SPAN,
        eye_row: float = EYE_ROW,
    ) -> np.ndarray:
        """uint8 (height, width), or (height, width, 3) where the photo has colour.

        `yaw` is absolute, so 0 is the frontal view. None is the aligned photo, in its own pose.
        `eye_span` and `eye_row` place the face, as in a `Frame`.
        """
        frame = Frame(*view_size(size), eye_span, eye_row)
        if yaw is None:
            return self.head.turned(frame, [0.0])[0]
        return self.head.posed(frame, [checked_yaw(yaw)])[0]

    def mesh(self) -> TexturedMesh:
        """The fitted surface, textured by the frontal view, where symmetry fills hidden parts."""
        vertices, triangles = self.head.fit.vertices, self._triangles
        reach = 1.1 * np.abs(vertices[:, :2]).max()
        side = int(np.clip(math.ceil(2 * reach * self.head.fit.camera.scale), *TEXTURE_SIDES))
        frame = Frame(side, side, max(0.5 / reach, 0.1), 0.5)
        pixels = framing(frame, np.eye(3)).project(vertices)[:, :2] + 0.5
        low = np.floor(pixels.min(axis=0)).clip(0, side).astype(int)
        high = np.ceil(pixels.max(axis=0)).clip(0, side).astype(int)
        texture = self.head.posed(frame, [0.0])[0][low[1] : high[1], low[0] : high[0]]
        # Both formats take a triangle's front to be where its corners run anticlockwise.
        if _triangle_normals(vertices, triangles)[:, 2].sum() < 0:
            triangles = triangles[:, ::-1]
        places = ((pixels - low) / (high - low)).clip(0, 1)
        return TexturedMesh(vertices * METRES_A_UNIT, triangles, places, texture)


@dataclass(frozen=True, eq=False)
class TexturedMesh:
    """`vertices` (m, 3) are in metres, with y up and the face looking along z.

    `triangles` (t, 3) count from 0. `places` (m, 2) are each vertex's x and y in the uint8
    `texture`, as shares of its size from the top left corner.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    places: np.ndarray
    texture: np.ndarray

    @property
    def normals(self) -> np.ndarray:
        """(m, 3), of unit length."""
        sums = np.zeros_like(self.vertices)
        np.add.at(sums, self.triangles, _triangle_normals(self.vertices, self.triangles)[:, None])
        sums[~sums.any(axis=1), 2] = 1
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def save_obj(self, path: str | Path) -> None:
        """Write a Wavefront file, with an .mtl and a .png of its name beside it."""
        path = Path(path)
        material, image = path.with_suffix(".mtl"), path.with_suffix(".png")
        lines = [f"mtllib {material.name}", "usemtl face"]
        lines += [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in self.vertices]
        lines += [f"vt {x:.5f} {1 - y:.5f}" for x, y in self.places]
        lines += [f"vn {x:.4f} {y:.4f} {z:.4f}" for x, y, z in self.normals]
        lines += ["f " + " ".join(f"{i}/{i}/{i}" for i in three) for three in self.triangles + 1]
        path.write_text("\n".join(lines) + "\n", "utf-8")
        material.write_text(f"newmtl face\nKd 1 1 1\nKs 0 0 0\nmap_Kd {image.name}\n", "utf-8")
        image.write_bytes(self._png())

    def save_gltf(self, path: str | Path) -> None:
        """Write one glTF 2.0 file, which holds its texture."""
        points = {"POSITION": self.vertices, "NORMAL": self.normals, "TEXCOORD_0": self.places}
        arrays = [*(each.astype("<f4") for each in points.values()), self.triangles.astype("<u4")]
        # The numbers are OpenGL's names for floats, unsigned integers and the two kinds of buffer.
        accessors: list[dict[str, Any]] = [
            {"bufferView": i, "componentType": 5126, "count": len(a), "type": f"VEC{a.shape[1]}"}
            | {"min": a.min(axis=0).tolist(), "max": a.max(axis=0).tolist()}
            for i, a in enumerate(arrays[:3])
        ]
        count = self.triangles.size
        accessors.append({"bufferView": 3, "componentType": 5125, "count": count, "type": "SCALAR"})
        attributes = {name: index for index, name in enumerate(points)}
        surface = {"baseColorTexture": {"index": 0}, "metallicFactor": 0}
        document = {
            "asset": {"version": "2.0", "generator": "crc3d"},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": attributes, "indices": 3, "material": 0}]}],
            "materials": [{"pbrMetallicRoughness": surface, "doubleSided": True}],
            "textures": [{"source": 0}],
            "images": [{"uri": _data_uri("image/png", self._png())}],
            "accessors": accessors,
            "bufferViews": [
                {"buffer": i, "byteLength": a.nbytes, "target": 34963 if i == 3 else 34962}
                for i, a in enumerate(arrays)
            ],
            "buffers": [
                {"byteLength": a.nbytes, "uri": _data_uri("application/octet-stream", a.tobytes())}
                for a in arrays
            ],
        }
        Path(path).write_text(json.dumps(document), "utf-8")

    def _png(self) -> bytes:
        file = io.BytesIO()
        Image.fromarray(self.texture).convert("RGB").save(file, "PNG")
        return file.getvalue()


def _triangle_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    first, second, third = vertices[triangles.T]
    return np.cross(second - first, third - first)


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
