"""Neural networks on ONNX Runtime, which is imported only when one is loaded."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from crc3d.storage.cache import ArrayCache
from crc3d.storage.code import code_digest
from crc3d.storage.digests import digest_of, file_digest
from crc3d.storage.files import cache_folder

OPSET = 13
IR_VERSION = 7  # the one that came with OPSET; the onnx package's own may be too new to run


def open_session(model: Path | bytes, threads: int | None = None) -> Any:
    """An ONNX model, ready to run on the CPU.

    By default it takes as many threads as BLAS may use, so that a worker keeps to its core.
    """
    # Else it reports its use to its maker. The variable must be set before the import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    from crc3d.runtime.threads import allowed_threads

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or allowed_threads()
    # An idle thread would else keep a core busy while NumPy works between two runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # failures come back as exceptions; do not print them twice
    source = str(model) if isinstance(model, Path) else model
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def converted(convert: Callable[[Path], bytes], path: Path) -> bytes:
    """The ONNX model that `convert` makes of a file. It is cached, as onnx is slow to import."""
    cache = ArrayCache(cache_folder() / "networks")
    key = digest_of(file_digest(path), convert.__name__, code_digest(convert.__module__))
    if (entry := cache.get(key)) is None:
        cache.put(key, entry := {"model": np.frombuffer(convert(path), np.uint8)})
    return entry["model"].tobytes()


class Graph:
    """An ONNX model in the making. Its one input is called `input`: float32 images, as NCHW."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Append a node, and give its output's name. An input is such a name, or a constant."""
        from onnx import helper

        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    # ONNX Runtime keeps maps in a fast layout only through convolutions, sums, Relu and pooling.
    # With its own PRelu and Pad, the face mesh takes several times as long.
    def prelu(self, maps: str, slopes: np.ndarray) -> str:
        """x above zero, and below it x times the channel's slope."""

        def scaled(name: str, gains: np.ndarray) -> str:
            return self.add("Conv", name, gains.reshape(-1, 1, 1, 1), group=len(gains))

        below = self.add("Relu", scaled(maps, np.full(len(slopes), -1.0)))
        return self.add("Add", scaled(below, 1 - slopes.astype(float)), maps)

    def widened(self, maps: str, channels: int, width: int) -> str:
        """The maps' `channels`, and then channels of zeros up to `width`."""
        return self.add("Conv", maps, np.eye(width, channels)[..., None, None])

    def _constant(self, values: np.ndarray) -> str:
        from onnx import numpy_helper

        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def model(self, shape: tuple[int, int, int], *outputs: str) -> bytes:
        """The model for any number of images of this (channels, height, width)."""
        from onnx import TensorProto, helper

        graph = helper.make_graph(
            self._nodes,
            "network",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["images", *shape])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return model.SerializeToString()


def for_any_size(path: Path) -> bytes:
    """A fully convolutional ONNX model, freed from the image size with which it was exported."""
    import onnx

    model = onnx.load(path)
    del model.graph.value_info[:]
    for tensor in [*model.graph.input, *model.graph.output]:
        tensor.type.tensor_type.ClearField("shape")
    return model.SerializeToString()


def from_tflite(path: Path) -> bytes:
    """MediaPipe's face mesh as an ONNX model, with channels first.

    This is no general converter: it knows that network's operators, and no fused activations.
    """
    import tflite

    model = tflite.Model.GetRootAs(path.read_bytes())
    source, graph = model.Subgraphs(0), Graph()
    types = {0: "<f4", 1: "<f2", 2: "<i4"}  # by TensorType
    values: dict[int, Any] = {source.Inputs(0): "input"}

    def value(index: int) -> Any:
        if index in values:
            return values[index]
        tensor = source.Tensors(index)
        stored = model.Buffers(tensor.Buffer()).DataAsNumpy()
        return stored.view(types[tensor.Type()]).reshape(tensor.ShapeAsNumpy())

    def window(operator: Any, options: Any) -> dict[str, Any]:
        options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
        padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID"
        return {"strides": [options.StrideH(), options.StrideW()], "auto_pad": padding}

    for operator in map(source.Operators, range(source.OperatorsLength())):
        first, *rest = map(value, operator.InputsAsNumpy())
        match tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()):
            case "DEQUANTIZE":
                result = first
            case "CONV_2D":
                steps = window(operator, tflite.Conv2DOptions())
                result = graph.add("Conv", first, rest[0].transpose(0, 3, 1, 2), rest[1], **steps)
            case "DEPTHWISE_CONV_2D":
                steps = window(operator, tflite.DepthwiseConv2DOptions()) | {"group": len(rest[1])}
                result = graph.add("Conv", first, rest[0].transpose(3, 0, 1, 2), rest[1], **steps)
            case "MAX_POOL_2D":
                steps = window(operator, pool := tflite.Pool2DOptions())
                size = [pool.FilterHeight(), pool.FilterWidth()]
                result = graph.add("MaxPool", first, kernel_shape=size, **steps)
            case "PRELU":
                result = graph.prelu(first, rest[0].ravel())
            case "PAD":
                width = source.Tensors(operator.Outputs(0)).Shape(3)
                result = graph.widened(first, width - rest[0][3, 1], width)
            case "ADD":
                result = graph.add("Add", first, *rest)
            case other:
                raise NotImplementedError(f"TFLite's operator {other}")
        values[operator.Outputs(0)] = result
    _, height, width, channels = source.Tensors(source.Inputs(0)).ShapeAsNumpy().tolist()
    return graph.model((channels, height, width), *map(value, source.OutputsAsNumpy()))
