"""The classes that a config names by `_target_`, and the objects that are given from Python."""

import inspect
import os
import pickle
import pkgutil
import re
import sys
from copy import deepcopy
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from crc3d.config.specs import Plugin
from crc3d.errors import UsageError, unknown
from crc3d.storage.code import code_digest, object_digest
from crc3d.storage.digests import digest_of, file_digest
from crc3d.storage.files import user_path

ONNX_EMBEDDING = "crc3d.features.onnx_embedding.OnnxEmbedding"


class GivenObject:
    """An estimator or a callable, frozen as it was given. It travels with a notebook's code."""

    def __init__(self, value: Any) -> None:
        import cloudpickle
        from sklearn.base import clone

        value = clone(value, safe=False) if hasattr(value, "fit") else value
        steps = [step for _, step in getattr(value, "steps", [("", value)])]
        self.name = "+".join(getattr(step, "__name__", type(step).__name__) for step in steps)
        self.label = "+".join(map(_with_parameters, steps))
        self.digest = object_digest(value)
        self._value = value
        try:
            self._pickled = cloudpickle.dumps(value)
        except (pickle.PicklingError, TypeError) as error:
            raise UsageError(f"{self.name} cannot be sent to a worker: {error}.") from error
        except NameError as error:
            # cloudpickle evaluates the annotations that Python itself defers.
            raise UsageError(
                f"{self.name} cannot be sent to a worker: an annotation uses '{error.name}', which "
                "is not defined. Import it, or put the annotation in quotes."
            ) from error

    def copy(self) -> Any:
        """A new object, equal to the one given."""
        # Only a worker unpickles: that would tie a notebook's own class to frozen globals.
        return deepcopy(self._value) if hasattr(self, "_value") else pickle.loads(self._pickled)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_value"}

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GivenObject) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __str__(self) -> str:
        return self.label


def target_of(value: Any) -> str | GivenObject | None:
    """The `_target_` for an object, `package.Class` or `file.py:Class`; None for a plain name."""
    if not isinstance(value, str | int | float | list | None):
        return (
            value
            if isinstance(value, GivenObject)
            else GivenObject(value() if isinstance(value, type) else value)
        )
    if not isinstance(value, str) or not {".", ":"} & set(value):
        return None
    file, _, name = value.rpartition(":")
    if value.endswith(".py"):
        raise UsageError(f"Name the class in the file too, as in {value}:MyClassifier.")
    if file.endswith(".py") and not os.path.isfile(user_path(file)):
        raise UsageError(f"There is no file {file}.")
    return f"{user_path(file).absolute()}:{name}" if file.endswith(".py") else value


def short_name(target: str | GivenObject) -> str:
    """The name of a target's class."""
    return (
        target.name if isinstance(target, GivenObject) else target.replace(":", ".").split(".")[-1]
    )


def parameters_of(target: str | GivenObject) -> dict[str, Any]:
    """The arguments that a user's target takes, with their present or default values."""
    if isinstance(target, GivenObject):
        value = target.copy()
        return value.get_params() if hasattr(value, "get_params") else {}
    found = _resolve(target)
    parameters = inspect.signature(found).parameters.values() if isinstance(found, type) else []
    return {
        p.name: p.default for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }


def instantiate(config: Plugin, **offered: Any) -> Any:
    """Call `_target_` with the other keys, and with those of `offered` that it takes."""
    parameters = dict(config)
    target = parameters.pop("_target_")
    if isinstance(target, GivenObject):
        value, held = target.copy(), parameters_of(target)
        parameters = {k: v for k, v in offered.items() if held.get(k, "") is None} | parameters
        return value.set_params(**parameters) if parameters else value
    found = _resolve(target)
    if hasattr(found, "get_params") and not isinstance(found, type):
        return instantiate(config | {"_target_": GivenObject(found)}, **offered)
    accepted = inspect.signature(found).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    for key in () if takes_any else parameters.keys() - accepted.keys():
        raise unknown(f"parameter of {target}", key, accepted)
    arguments = {key: value for key, value in offered.items() if key in accepted} | parameters
    try:
        inspect.signature(found).bind(**arguments)
    except TypeError as error:
        if inspect.isfunction(found) and not parameters:
            return found  # It is the feature or the landmarker itself, and does not make one.
        raise UsageError(f"{short_name(target)} is {error}. Give it as a key.") from error
    return found(**arguments)


def plugin_digest(config: Plugin, loaded: bool = True) -> str:
    """Covers the config, the files that it names, and the code that its class runs.

    With `loaded`, a user's code also counts as it is in memory, since a notebook may still hold
    an earlier version of the file.
    """
    target = config["_target_"]
    values = [v for value in config.values() for v in (value if type(value) is list else [value])]
    paths = [user_path(value) for value in values if isinstance(value, str)]
    files = [path for path in paths if os.path.isfile(path)]
    if target == ONNX_EMBEDDING and files:
        from crc3d.features.onnx_embedding import files_read

        files += files_read(config)
    if isinstance(target, GivenObject):
        code = [target.digest]
    elif script := _script(target):
        code = [short_name(target), code_digest(script=script)]
    else:
        code = [target, code_digest(target.replace(":", "."))]
    if loaded and isinstance(target, str) and not target.startswith("crc3d."):
        code.append(object_digest(_resolve(target)))
    arguments = {key: value for key, value in config.items() if key != "_target_"}
    return digest_of(object_digest(arguments), [*map(file_digest, files)], code)


def _script(target: str) -> Path | None:
    file = target.rpartition(":")[0]
    return Path(file) if file.endswith(".py") else None


def _resolve(target: str) -> Any:
    if script := _script(target):
        module, name = _run_script(script, file_digest(script)), target.rpartition(":")[2]
        if not hasattr(module, name):
            own = [
                k
                for k, v in vars(module).items()
                if getattr(v, "__module__", "") == module.__name__
            ]
            raise unknown(f"class in {script.name}:", name, own)
        return getattr(module, name)
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"Cannot import {target}: {error}. Install it, put it on PYTHONPATH, or name its file, "
            "as in mine.py:MyClassifier."
        ) from error


@cache
def _run_script(path: Path, digest: str) -> ModuleType:
    """Each version of a file is a module of its own. It can import the modules beside it."""
    module = ModuleType(f"_crc3d_{path.stem}_{digest[:8]}".replace(".", "_"))
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _with_parameters(value: Any) -> str:
    """scikit-learn's own short form, which shows the parameters that are not the default."""
    if not hasattr(value, "get_params") or type(value).__repr__ is object.__repr__:
        return getattr(value, "__name__", value if isinstance(value, str) else type(value).__name__)
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split())).removesuffix("()")
