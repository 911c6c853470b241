"""From a data set and `key=value` words to the settings of each run."""

import itertools
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from crc3d.errors import UsageError, unknown
from crc3d.experiments.config_groups import compose_groups, group_choices
from crc3d.experiments.overrides import parse_override, parse_value, unquoted
from crc3d.experiments.settings import Settings

PARTS = ("augment", "features", "histogram", "classifier")
GROUPS = ("method", "landmarks", *PARTS)
COMMAND_KEYS = ("output", "jobs", "cluster")
TABLE_ONE = ("method=3dpd-crc,src,crc,aligned-crc", "elimination=all")
FIRST_METHOD = "method=3dpd-crc"
_FILTERS = ("gallery.", "probe.", "dataset.subset.where.")
_OPEN_GROUPS = ("classifier.", "features.", "histogram.", *_FILTERS)
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class Variant:
    """One point of a sweep. `swept` has the keys that set it apart from its method's preset:
    those swept, other than method and theta, and any part that was replaced.

    An `optional` one was not asked for by name, and is left out where the data cannot serve it.
    """

    settings: Settings
    swept: dict[str, str]
    optional: bool = False


def compose_variants(
    dataset: str, words: Sequence[str], where_known: Sequence[str] = ()
) -> list[Variant]:
    """Expand the sweeps in `words`. A key such as classifier.mu goes to the methods that have it.

    `dataset` is a name or else a path. With no method named, the methods are those of paper A's
    Table I, and so are the proportions unless the table's columns are groups of queries. The
    words in `where_known` come last, and it is no fault if no method here has their key.
    """
    required = {override.key: override for override in map(parse_override, words)}
    overrides = required | {o.key: o for o in map(parse_override, where_known)}
    dataset_choice, path = _dataset(dataset)
    if optional := not {"method", "classifier"} & overrides.keys():
        grouped = "group_by" in overrides or compose_groups(dataset_choice, FIRST_METHOD).group_by
        defaults = TABLE_ONE[:1] if grouped else TABLE_ONE
        overrides = {o.key: o for o in map(parse_override, defaults)} | overrides
    variants: list[Variant] = []
    known: set[str] = set()
    for values in itertools.product(*(override.values for override in overrides.values())):
        point = dict(zip(overrides, values, strict=True))
        groups = {key: _choice(key, unquoted(point[key])) for key in GROUPS if key in point}
        config = deepcopy(compose_groups(dataset_choice, *map("=".join, groups.items())))
        keys = {*GROUPS, *_dotted_keys(config)}
        used = {key: value for key, value in point.items() if _applies(key, keys)}
        known |= keys | used.keys()
        settings = _with_values(config, {k: v for k, v in used.items() if k not in groups})
        swept = {
            key: unquoted(value)
            for key, value in used.items()
            if key in PARTS or (len(overrides[key].values) > 1 and key not in ("method", "theta"))
        }
        if path:
            settings.dataset.path = str(path)
            if "dataset.name" not in point:
                settings.dataset.name = path.name
        settings.check()
        if (variant := Variant(settings, swept, optional)) not in variants:
            variants.append(variant)
    for key in required.keys() - known:
        raise unknown("key", key.lstrip("+"), sorted({*known, *COMMAND_KEYS}))
    return variants


def check_keys(words: Sequence[str]) -> None:
    """Raise `UsageError` for a word whose key no method has."""
    for word in words:
        if not word.startswith(_OPEN_GROUPS):
            compose_variants("orl", ["method=crc", word])
        elif not any(word.partition("=")[0] in keys for keys in _keys_by_part()):
            known = {key for keys in _keys_by_part() for key in keys}
            raise unknown("key", word.partition("=")[0], sorted(known))


def _keys_by_part() -> Iterator[set[str]]:
    for group in ("classifier", "features", "histogram"):
        for choice in sorted(group_choices(group), key=lambda choice: choice != "crc"):
            yield set(_dotted_keys(compose_groups("orl", f"{group}={choice}")))


def _dataset(name: str) -> tuple[str, Path | None]:
    """The config for a name or a path. A name wins, so a folder called orl is written ./orl."""
    names = [choice for choice in group_choices("dataset") if choice != "custom"]
    if name.casefold() in names:
        return name.casefold(), None
    path = Path(name).expanduser()
    if name and path.exists():
        return "custom", path.resolve() if path.name in ("", "..") else path.absolute()
    if path.suffix or len(path.parts) > 1:
        raise UsageError(f"There is no file or folder {path}.")
    raise unknown("data set", name, names)


def _choice(group: str, name: str) -> str:
    choices = group_choices(group)
    if name.casefold() not in choices:
        raise unknown(group, name, choices)
    return name.casefold()


def _dotted_keys(config: DictConfig | dict[Any, Any], prefix: str = "") -> Iterator[str]:
    tree = OmegaConf.to_container(config) if isinstance(config, DictConfig) else config
    for key, value in cast(dict[str, Any], tree).items():
        if isinstance(value, dict):
            yield from _dotted_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def _applies(key: str, keys: set[str]) -> bool:
    # As in Hydra, `+` adds a key; only the parameters of a class are open to that.
    name = key.lstrip("+")
    return (
        name in keys or name.startswith(_FILTERS) or (name != key and name.startswith(_OPEN_GROUPS))
    )


def _with_values(config: DictConfig, values: dict[str, str]) -> Settings:
    for marked_key, text in values.items():
        key = marked_key.lstrip("+")
        try:
            OmegaConf.update(config, key, parse_value(text), force_add=key.startswith(_OPEN_GROUPS))
        except (OmegaConfBaseException, ValueError) as error:
            current = OmegaConf.select(config, key)
            current = OmegaConf.to_container(current) if OmegaConf.is_config(current) else current
            if key == "theta":
                current = 2
            kind = _KINDS.get(type(current), "of another type")
            raise UsageError(
                f"{key} must be {kind}, not '{unquoted(text)}'. Try {key}={current}."
            ) from error
    try:
        return cast(Settings, OmegaConf.to_object(config))
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
