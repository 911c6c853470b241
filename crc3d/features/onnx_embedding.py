"""A face's embedding by any network in ONNX format, such as paper B's VGG-Face."""

import mmap
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from crc3d.data.images import to_grey
from crc3d.errors import Crc3dError, UsageError, unknown
from crc3d.face.frame import resized_crop
from crc3d.runtime.networks import open_session
from crc3d.storage.files import user_path

BATCH = 16  # where the model leaves it free
INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
# How protobuf writes the entry that names a tensor's external file: the key "location", and then
# the value's length as a varint of one or two bytes. The value follows.
EXTERNAL_FILE = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")


class OnnxEmbedding:
    """The model's `output` (by default its first), flattened, for (pixels - mean) / std.

    Pixels run from 0 to 255. `mean` and `std` are one number, or three in the order red, green,
    blue, whatever `bgr` says; `bgr` hands the model its channels in reverse. Views are uint8,
    (n, h, w) grey or (n, h, w, 3) RGB, and are resized if the model fixes another size.
    The result is (n, d) float32.
    """

    colour = True

    def __init__(
        self,
        model: str | Path | None = None,
        mean: float | Sequence[float] = 127.5,
        std: float | Sequence[float] = 127.5,
        bgr: bool = False,
        output: str | None = None,
    ) -> None:
        if model is None:
            raise UsageError("These features need a network. Add features.model=PATH.")
        self.model = user_path(str(model))
        if not self.model.is_file():
            raise UsageError(f"There is no file {model}. Set features.model to an ONNX file.")
        self.mean = _channel_values("mean", mean)
        self.std = _channel_values("std", std)
        if (self.std <= 0).any():
            raise UsageError(f"features.std must be above 0, not {std}.")
        if not isinstance(bgr, bool):
            raise UsageError(f"features.bgr must be true or false, not {bgr}.")
        self.bgr = bgr
        # Exporters often number their outputs, and an override then arrives as an integer.
        self.output = None if output is None else str(output)

    def prepare(self) -> None:
        """Load the model, and check its input and the chosen output."""
        self._load()

    def _load(self) -> tuple[Any, _Input, str]:
        files = files_read({"model": self.model})
        session = _session(self.model.resolve(), *map(_state, files))
        layout = _Input.of(session, self.model)
        outputs = [output.name for output in session.get_outputs()]
        if self.output not in (None, *outputs):
            raise unknown(f"output of {self.model.name}", str(self.output), outputs)
        return session, layout, self.output or outputs[0]

    def __call__(self, views: np.ndarray) -> np.ndarray:
        session, layout, output = self._load()
        step = layout.batch or BATCH
        batches = (views[start : start + step] for start in range(0, len(views), step))
        vectors = np.concatenate([self._run(session, layout, output, part) for part in batches])
        if not np.isfinite(vectors).all():
            raise Crc3dError(
                f"{self.model} gave values that are not finite. "
                "Check features.mean and features.std."
            )
        return vectors

    def _run(self, session: Any, layout: _Input, output: str, views: np.ndarray) -> np.ndarray:
        images = self._images(views, layout)
        try:
            (result,) = session.run([output], {layout.name: images})
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise Crc3dError(
                f"{self.model} fails on input of shape {images.shape}. "
                f"Check frame.height and frame.width.\n{_one_line(error)}"
            ) from error
        result = np.asarray(result)
        if result.dtype.kind not in "fiu" or (
            len(images) > 1 and result.shape[:1] != (len(images),)
        ):
            raise UsageError(
                f"Output '{output}' of {self.model} is not one row of numbers an image. "
                "Name another with features.output."
            )
        return result.reshape(len(images), -1)[: len(views)].astype(np.float32)

    def _images(self, views: np.ndarray, layout: _Input) -> np.ndarray:
        if layout.channels == 1:
            if max(self.mean.size, self.std.size) > 1:
                raise UsageError(
                    f"{self.model} takes grey images. "
                    "Give features.mean and features.std one number each."
                )
            views = np.array([*map(to_grey, views)])
        size = (layout.height or views.shape[1], layout.width or views.shape[2])
        if views.shape[1:3] != size:
            views = np.array([resized_crop(view, None, *size) for view in views])
        shape = (len(views), *size)
        pixels = np.broadcast_to(views.reshape(*shape, -1), (*shape, layout.channels))
        if layout.dtype is np.uint8 and (self.mean.any() or (self.std != 1).any()):
            raise UsageError(f"{self.model} takes raw bytes. Set features.mean=0 features.std=1.")
        images = (pixels - self.mean) / self.std
        if self.bgr:
            images = images[..., ::-1]
        if layout.batch:  # a fixed batch is filled up with repeats, whose results are dropped
            images = images[np.arange(layout.batch) % len(images)]
        if layout.channels_first:
            images = images.transpose(0, 3, 1, 2)
        return np.ascontiguousarray(images, layout.dtype)


@dataclass(frozen=True)
class _Input:
    """What a model says of its input. A size that it leaves free is None."""

    name: str
    dtype: type
    batch: int | None
    channels: int
    height: int | None
    width: int | None
    channels_first: bool

    @classmethod
    def of(cls, session: Any, model: Path) -> Self:
        inputs = session.get_inputs()
        if len(inputs) == 1 and len(inputs[0].shape) == 4 and inputs[0].type in INPUT_TYPES:
            name, dtype = inputs[0].name, INPUT_TYPES[inputs[0].type]
            batch, second, third, last = (
                size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape
            )
            if second in (1, 3):
                return cls(name, dtype, batch, second, third, last, channels_first=True)
            if last in (1, 3):
                return cls(name, dtype, batch, last, second, third, channels_first=False)
        found = ", ".join(f"{each.type} {each.shape}" for each in inputs) or "nothing"
        raise UsageError(
            f"{model} takes {found}.\n"
            "Export it with one input: images as NCHW or NHWC, with 1 or 3 channels."
        )


def files_read(config: dict[str, Any]) -> list[Path]:
    """The model that OnnxEmbedding's `config` names, and then its external weight files.

    Files that do not exist are left out: loading the model reports them.
    """
    model = user_path(str(config.get("model") or "")).resolve()
    if not model.is_file():
        return []
    external = (model.parent / name for name in _external_names(model, _state(model)))
    return [model, *filter(os.path.isfile, external)]


@lru_cache(maxsize=8)
def _external_names(model: Path, _version: tuple[int, ...]) -> list[str]:
    """Searching the bytes finds tensors at any depth of the graph, and needs no ONNX library."""
    if not model.stat().st_size:
        return []
    names = set()
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for entry in EXTERNAL_FILE.finditer(content):
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(entry[1]))
            names.add(content[entry.end() : entry.end() + length].decode(errors="replace"))
    return sorted(names)


def _state(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _channel_values(key: str, given: float | Sequence[float]) -> np.ndarray:
    error = UsageError(f"features.{key} must be one number or three, as [R,G,B], not {given}.")
    try:
        values = np.array(given, np.float32, ndmin=1)
    except TypeError, ValueError:
        raise error from None
    if values.shape not in ((1,), (3,)) or not np.isfinite(values).all():
        raise error
    return values


@lru_cache(maxsize=2)
def _session(model: Path, *_versions: tuple[int, ...]) -> Any:
    try:
        return open_session(model)
    except Exception as error:
        raise Crc3dError(
            f"Cannot load {model}. Set features.model to a valid ONNX file.\n{_one_line(error)}"
        ) from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
