"""Hydra's config groups, and the config that a choice from each composes to."""

import json
from functools import cache
from importlib import resources
from pathlib import Path
from typing import cast

import numpy as np
from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from crc3d.data.cache import ArrayCache
from crc3d.data.digests import digest_of, file_digest, source_digest
from crc3d.data.files import cache_folder
from crc3d.errors import UsageError
from crc3d.experiments.settings import Settings


def group_choices(group: str) -> list[str]:
    return sorted(file.stem for file in (_folder() / group).glob("*.yaml"))


@cache
def compose_groups(dataset: str, *choices: str) -> DictConfig:
    """Stored, since Hydra takes longer to compose than a finished command takes for all else."""
    store = ArrayCache(cache_folder() / "configs")
    key = digest_of(dataset, choices, _configs_digest())
    if entry := store.get(key):
        config = OmegaConf.unsafe_merge(
            OmegaConf.structured(Settings), json.loads(entry["json"].item())
        )
        OmegaConf.set_struct(config, True)
        return cast(DictConfig, config)
    ConfigStore.instance().store(name="schema", node=Settings)
    with initialize_config_module("crc3d.configs", version_base="1.3"):
        try:
            config = compose("config", [f"dataset={dataset}", *choices])
        except HydraException as error:
            raise UsageError(str(error).splitlines()[0]) from error
    store.put(key, {"json": np.array(json.dumps(OmegaConf.to_container(config)))})
    return config


def _folder() -> Path:
    return Path(str(resources.files("crc3d.configs")))


@cache
def _configs_digest() -> str:
    files = {str(p.relative_to(_folder())): file_digest(p) for p in _folder().rglob("*.yaml")}
    return digest_of(files, source_digest("**/*.py"))
