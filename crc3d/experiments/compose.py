"""From a data set and `key=value` words to the settings of each run."""

import itertools
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from crc3d.errors import UsageError, unknown
from crc3d.experiments.overrides import parse_override, parse_value, unquoted
from crc3d.experiments.settings import Settings

GROUPS = ("method", "landmarks", "augment", "features", "classifier")
COMMAND_KEYS = ("output", "jobs")
TABLE_ONE = ("method=3dpd-crc,src,crc,aligned-crc", "elimination=all")
_OPEN_GROUPS = ("classifier.", "features.")
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class Variant:
    """One point of a sweep. `swept` has the swept keys other than method and theta."""

    settings: Settings
    swept: dict[str, str]


def group_choices(group: str) -> list[str]:
    files = resources.files("crc3d.configs").joinpath(group).iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))


def compose_variants(dataset: str, words: Sequence[str]) -> list[Variant]:
    """Expand the sweeps in `words`. A key such as classifier.mu goes to the methods that have it.

    With no method named, the methods and proportions are those of paper A's Table I; with no
    theta, the data set's thetas.
    """
    overrides = {override.key: override for override in map(parse_override, words)}
    if not {"method", "classifier"} & overrides.keys():
        overrides = {o.key: o for o in map(parse_override, TABLE_ONE)} | overrides
    dataset_choice = _choice("dataset", dataset)
    variants: list[Variant] = []
    known: set[str] = set()
    for values in itertools.product(*(override.values for override in overrides.values())):
        point = dict(zip(overrides, values, strict=True))
        groups = {key: _choice(key, unquoted(point[key])) for key in GROUPS if key in point}
        config = deepcopy(_compose_groups(dataset_choice, *map("=".join, groups.items())))
        keys = {*GROUPS, *_dotted_keys(config)}
        used = {key: value for key, value in point.items() if _applies(key, keys)}
        known |= keys | used.keys()
        settings = _with_values(config, {k: v for k, v in used.items() if k not in groups})
        swept = {
            key: unquoted(value)
            for key, value in used.items()
            if len(overrides[key].values) > 1 and key not in ("method", "theta")
        }
        for theta in [settings.theta] if "theta" in point else settings.dataset.thetas:
            variant = Variant(replace(settings, theta=theta), swept)
            variant.settings.check()
            if variant not in variants:
                variants.append(variant)
    for key in overrides.keys() - known:
        raise unknown("key", key.lstrip("+"), sorted({*known, *COMMAND_KEYS}))
    return variants


def _choice(group: str, name: str) -> str:
    choices = group_choices(group)
    if name.casefold() not in choices:
        raise unknown("data set" if group == "dataset" else group, name, choices)
    return name.casefold()


@cache
def _compose_groups(dataset: str, *choices: str) -> DictConfig:
    ConfigStore.instance().store(name="schema", node=Settings)
    with initialize_config_module("crc3d.configs", version_base="1.3"):
        try:
            return compose("config", [f"dataset={dataset}", *choices])
        except HydraException as error:
            raise UsageError(str(error).splitlines()[0]) from error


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
    return name in keys or (name != key and name.startswith(_OPEN_GROUPS))


def _with_values(config: DictConfig, values: dict[str, str]) -> Settings:
    for marked_key, text in values.items():
        key = marked_key.lstrip("+")
        try:
            OmegaConf.update(config, key, parse_value(text), force_add=key.startswith(_OPEN_GROUPS))
        except (OmegaConfBaseException, ValueError) as error:
            current = OmegaConf.select(config, key)
            current = OmegaConf.to_container(current) if OmegaConf.is_config(current) else current
            kind = _KINDS.get(type(current), "of another type")
            raise UsageError(
                f"{key} must be {kind}, not '{unquoted(text)}'. Try {key}={current}."
            ) from error
    try:
        return cast(Settings, OmegaConf.to_object(config))
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
