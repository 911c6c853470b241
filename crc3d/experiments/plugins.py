"""Classes that a config names by `_target_`: ours, or the user's own."""

import inspect
import pkgutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crc3d.data.digests import digest_of, file_digest
from crc3d.errors import UsageError, unknown


def instantiate(config: dict[str, Any], **offered: Any) -> Any:
    """Call `_target_` with the other keys, and with those of `offered` that it takes."""
    parameters = dict(config)
    name = parameters.pop("_target_")
    try:
        target = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"Cannot import {name}: {error}. Is it on PYTHONPATH?") from error
    accepted = inspect.signature(target).parameters
    for key in parameters.keys() - accepted.keys():
        raise unknown(f"parameter of {name}", key, accepted)
    return target(**{k: v for k, v in offered.items() if k in accepted} | parameters)


def plugin_digest(config: dict[str, Any]) -> str:
    """Covers the config, the files that it names and, for a user's class, its package's source."""
    paths = [Path(value).expanduser() for value in config.values() if isinstance(value, str)]
    files = [path for path in paths if path.is_file()]
    package = str(config["_target_"]).replace(":", ".").split(".")[0]
    spec = find_spec(package) if package and package != "crc3d" else None
    if spec is not None:
        folders = spec.submodule_search_locations or []
        modules = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
        files += modules or [Path(str(spec.origin))]
    return digest_of(config, [file_digest(file) for file in files])
