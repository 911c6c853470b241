"""A data set in a MATLAB file, whatever its variables are called."""

import re
from pathlib import Path

import numpy as np

from crc3d.data.images import to_uint8, without_idle_colour
from crc3d.data.mat_layout import folded
from crc3d.data.mat_options import MatOptions
from crc3d.data.mat_variables import read_variables
from crc3d.data.samples import Samples, require_finite, subject_names
from crc3d.errors import Crc3dError, UsageError, unknown

SAMPLE_AXES = {"rows": 0, "columns": -1, "first": 0, "last": -1}
LABEL_NAME = re.compile(r"(.*[._])?(labels?|gnd|y|ids?|subjects?|persons?|class(es)?|targets?)")
HEIGHT_NAME = re.compile(r"(.*\.)?(n|num|im|img|image)?_?(rows?|height|h)")
WIDTH_NAME = re.compile(r"(.*\.)?(n|num|im|img|image)?_?(cols?|columns|width|w)")
SIZE_NAME = re.compile(r".*(size|shape|dims?|sz)")

Variables = dict[str, np.ndarray]


def read_mat(path: Path, options: MatOptions) -> Samples:
    """The samples and their people. Whatever the file leaves open is an error naming the key."""
    _check(options)
    variables = read_variables(path)
    name, labels_name, labels = _choose(variables, options, path)
    where = f"'{name}' in {path}"
    subjects = subject_names(labels, f"'{labels_name}' in {path}")
    values = variables[name]
    if values.dtype != object:
        values = np.moveaxis(values, _sample_axis(values, len(subjects), options, where), 0)
    require_finite(values, where, "Sample")
    if options.vectors:
        if len({sample.size for sample in values}) > 1:
            raise Crc3dError(f"The vectors of {where} differ in length. Give them one length.")
        return Samples([sample.ravel().astype(np.float64) for sample in values], subjects)
    if values.dtype == object:
        return Samples([_image(to_uint8(cell), where) for cell in values], subjects)
    values = to_uint8(values)
    if values.ndim == 2:
        shape = list(options.shape) if options.shape else _stored_shape(variables, values.shape[1])
        values = folded(values, shape, options.order and options.order.upper(), where)
    elif options.shape and list(options.shape) != list(values.shape[1:]):
        raise UsageError(
            f"{where} is a stack of {_size(values[0])} images. Leave out dataset.mat.shape."
        )
    return Samples([_image(image, where) for image in values], subjects)


def _check(options: MatOptions) -> None:
    if options.order is not None and options.order.upper() not in ("F", "C"):
        raise UsageError("dataset.mat.order is F (column by column) or C (row by row).")
    if options.samples is not None and options.samples not in SAMPLE_AXES:
        raise unknown("dataset.mat.samples", options.samples, SAMPLE_AXES)
    shape = options.shape
    if shape is not None and (len(shape) < 2 or min(shape) < 1 or list(shape)[2:] not in ([], [3])):
        raise UsageError("dataset.mat.shape is [ROWS,COLUMNS], or [ROWS,COLUMNS,3] for colour.")


def _choose(variables: Variables, options: MatOptions, path: Path) -> tuple[str, str, np.ndarray]:
    """The names of the one pair of samples and labels that fit each other, and the labels."""
    for chosen in (options.images, options.labels):
        if chosen is not None and chosen not in variables:
            raise unknown(f"variable of {path.name}", chosen, variables)
    labels = {
        name: vector
        for name, value in variables.items()
        if (vector := _as_labels(value)) is not None
    }
    pairs = [
        (name, label)
        for name, value in variables.items()
        if options.images in (None, name) and name not in labels and _holds_samples(value)
        for label, vector in labels.items()
        if options.labels in (None, label) and len(vector) in (value.shape[0], value.shape[-1])
    ]
    if not pairs:
        listed = ", ".join(f"{name} ({_size(value)})" for name, value in variables.items())
        raise Crc3dError(
            f"{path} needs a matrix or stack of images, and numbers or a cell array of text "
            f"with one label for each. It holds: {listed or 'nothing'}."
        )
    name = _only([name for name, _ in pairs], "images", path)
    fitting = [label for _, label in pairs]
    label = _only(
        [n for n in fitting if LABEL_NAME.fullmatch(n.lower())] or fitting, "labels", path
    )
    return name, label, labels[label]


def _only(names: list[str], key: str, path: Path) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > 1:
        raise UsageError(
            f"The {key} of {path} are ambiguous: {', '.join(names)}. "
            f"Choose, as in dataset.mat.{key}={names[0]}."
        )
    return names[0]


def _is_numeric(value: np.ndarray) -> bool:
    return value.dtype.kind in "buif"


def _holds_samples(value: np.ndarray) -> bool:
    if value.dtype == object:
        return value.size > 1 and all(_is_numeric(cell) and cell.size > 1 for cell in value)
    return _is_numeric(value) and value.ndim >= 2 and min(value.shape[0], value.shape[-1]) > 1


def _as_labels(value: np.ndarray) -> np.ndarray | None:
    """A vector of numbers or text, a cell array of them, or a one-hot matrix, as a vector."""
    if value.size < 2:
        return None
    if value.dtype == object:
        if any(cell.size > 1 or cell.dtype.kind not in "buifU" for cell in value):
            return None
        return np.array([cell.item() if cell.size else "" for cell in value], dtype=object)
    if value.dtype.kind == "U" or (_is_numeric(value) and value.size == max(value.shape)):
        return value.ravel()
    if _is_numeric(value) and value.ndim == 2:
        hot = value == 1
        for axis in (1, 0):
            if (hot.sum(axis) == 1).all() and np.isin(value, (-1, 0, 1)).all():
                return hot.argmax(axis) + 1
    return None


def _sample_axis(values: np.ndarray, count: int, options: MatOptions, where: str) -> int:
    fitting = [axis for axis in (0, -1) if values.shape[axis] == count]
    if options.samples is not None:
        if SAMPLE_AXES[options.samples] not in fitting:
            raise UsageError(
                f"dataset.mat.samples={options.samples} does not fit {where}: "
                f"it is {_size(values)}, with {count} labels."
            )
        return SAMPLE_AXES[options.samples]
    if len(fitting) > 1:
        choices = "rows or columns" if values.ndim == 2 else "first or last"
        raise UsageError(
            f"The orientation of {where} is ambiguous: it is {_size(values)}, with {count} "
            f"labels. Set dataset.mat.samples to {choices}."
        )
    return fitting[0]


def _stored_shape(variables: Variables, pixels: int) -> list[int] | None:
    """The image size that variables such as `rows` and `cols`, or `imsize`, give."""

    def named(pattern: re.Pattern[str], size: int) -> list[list[int]]:
        return [
            [int(side) for side in value.ravel()]
            for name, value in variables.items()
            if pattern.fullmatch(name.lower()) and value.size == size and _is_numeric(value)
            if ((value >= 1) & (value <= pixels)).all()
        ]

    sides = [rows + columns for rows in named(HEIGHT_NAME, 1) for columns in named(WIDTH_NAME, 1)]
    return next((s for s in sides + named(SIZE_NAME, 2) if s[0] * s[1] == pixels), None)


def _image(values: np.ndarray, where: str) -> np.ndarray:
    if values.shape[2:] == (1,):
        values = values[..., 0]
    if values.ndim < 2 or min(values.shape) < 2 or values.shape[2:] not in ((), (3,)):
        raise Crc3dError(
            f"A sample of {where} is {_size(values)}, not rows x columns or rows x columns x 3. "
            "For features, set dataset.mat.vectors=true."
        )
    return np.ascontiguousarray(without_idle_colour(values))


def _size(value: np.ndarray) -> str:
    return "x".join(map(str, value.shape))
