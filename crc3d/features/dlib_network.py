"""dlib's face recognition ResNet (D. King, 2017), read from dlib's own file, for ONNX Runtime.

The dlib wheels are built without BLAS, which makes their forward pass several times slower.
"""

from pathlib import Path

import numpy as np

from crc3d.runtime.networks import Graph

SIDE = 150
MEAN_RGB = np.array([122.782, 117.001, 104.298])
INPUT_SCALE = 1 / 256
# The filters and the stride of each residual block.
BLOCKS = (
    *[(32, 1)] * 3,
    *[(64, 2), (64, 1), (64, 1), (64, 1)],
    *[(128, 2), (128, 1), (128, 1)],
    *[(256, 2), (256, 1), (256, 1), (256, 2)],
)


def to_onnx(path: Path) -> bytes:
    """The model from (n, 3, 150, 150) RGB, from 0 to 255, to (n, 128).

    `path` must be dlib_face_recognition_resnet_model_v1.dat, already verified.
    """
    reader, graph = _Reader(path.read_bytes()), Graph()

    def convolved(maps: str, channels: int, width: int, stride: int) -> str:
        filters, bias = reader.convolution(3, channels, width)
        padding = [int(stride == 1)] * 4
        return graph.add("Conv", maps, filters, bias, strides=[stride] * 2, pads=padding)

    filters, bias = reader.convolution(7, 3, 32)
    # The first layer is not padded, so it can absorb the input's mean and scale exactly.
    filters *= INPUT_SCALE
    bias -= filters.sum(axis=(2, 3)) @ MEAN_RGB
    maps = graph.add("Relu", graph.add("Conv", "input", filters, bias, strides=[2, 2]))
    maps = graph.add("MaxPool", maps, kernel_shape=[3, 3], strides=[2, 2])
    channels, side = 32, 35
    for width, stride in BLOCKS:
        change = graph.add("Relu", convolved(maps, channels, width, stride))
        change = convolved(change, width, width, 1)
        if stride == 2:
            # The paths differ in size. dlib adds them at the first corner, with zeros elsewhere.
            maps = graph.add("AveragePool", maps, kernel_shape=[2, 2], strides=[2, 2])
            maps = graph.widened(maps, channels, width)
            if side % 2 == 0:
                change = graph.add("Pad", change, np.array([0, 0, 0, 0, 0, 0, 1, 1]))
        maps = graph.add("Relu", graph.add("Add", change, maps))
        channels, side = width, side // stride
    projection = reader.tensor(b"fc_2", integers_before=2).reshape(channels, -1)
    pooled = graph.add("Flatten", graph.add("GlobalAveragePool", maps))
    return graph.model((3, SIDE, SIDE), graph.add("MatMul", pooled, projection))


class _Reader:
    """The layers' parameters, in order. dlib writes a layer as its name, then its tensor."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._position = 0

    def convolution(self, side: int, channels: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Filters and bias in float64, with the affine layer that follows folded in."""
        parameters = self.tensor(b"con_4").astype(np.float64)
        gain, offset = self.tensor(b"affine_").reshape(2, width)
        filters = parameters[:-width].reshape(width, channels, side, side)
        return filters * gain[:, None, None, None], parameters[-width:] * gain + offset

    def tensor(self, layer: bytes, integers_before: int = 0) -> np.ndarray:
        self._position = self._content.index(layer, self._position) + len(layer)
        *_, _version, samples, channels, rows, columns = (
            self._integer() for _ in range(integers_before + 5)
        )
        count = samples * channels * rows * columns
        values = np.frombuffer(self._content, "<f4", count, self._position)
        self._position += values.nbytes
        return values.copy()

    def _integer(self) -> int:
        """One byte of length, then that many of value."""
        start = self._position + 1
        self._position = start + self._content[self._position]
        return int.from_bytes(self._content[start : self._position], "little")
