"""Hydra's config groups, and the config that a choice from each composes to."""

import json
from functools import cache
from importlib import resources
from pathlib import Path
from typing import cast

import numpy as np
from omegaconf import DictConfig, OmegaConf
from yaml import YAMLError

from crc3d.config.specs import Schema
from crc3d.errors import UsageError
from crc3d.storage.cache import ArrayCache
from crc3d.storage.code import code_digest
from crc3d.storage.digests import digest_of, file_digest
from crc3d.storage.files import cache_folder, listed_folders


def group_choices(group: str) -> list[str]:
    """The names of a group's configs, the user's included."""
    packaged, *own = _folders()
    names = [file.stem for file in (packaged / group).glob("*.yaml")]
    if group == "table":  # Not composed by Hydra, and read from the package alone.
        return sorted(names)
    for file in (file for folder in own for file in (folder / group).glob("*.yaml")):
        # Hydra would take the first of two without a word, and names are asked for casefolded.
        if file.stem in names or file.stem != file.stem.casefold():
            raise UsageError(f"Rename {file}: a {group} needs a lower-case name of its own.")
        names.append(file.stem)
    return sorted(names)


def config_file(group: str, choice: str) -> Path | None:
    """The config's file, the package's or the user's, if there is one."""
    return next(filter(Path.is_file, (f / group / f"{choice}.yaml" for f in _folders())), None)


def is_packaged(group: str, choice: str) -> bool:
    """Whether the config is crc3d's, and not the user's."""
    return (_folders()[0] / group / f"{choice}.yaml").is_file()


@cache
def compose_groups(dataset: str, *choices: str) -> DictConfig:
    """Stored, since Hydra takes longer to compose than a finished command takes for all else."""
    store = ArrayCache(cache_folder() / "configs")
    key = digest_of(dataset, choices, _configs_digest(*_folders()))
    if entry := store.get(key):
        config = OmegaConf.unsafe_merge(
            OmegaConf.structured(Schema), json.loads(entry["json"].item())
        )
        OmegaConf.set_struct(config, True)
        return cast(DictConfig, config)
    from hydra import compose, initialize_config_module
    from hydra.core.config_store import ConfigStore
    from hydra.core.override_parser.types import Quote, QuotedString
    from hydra.errors import HydraException

    ConfigStore.instance().store(name="schema", node=Schema)
    search = ",".join(
        QuotedString(f"file://{folder}", Quote.single).with_quotes() for folder in _folders()[1:]
    )
    with initialize_config_module("crc3d.configs", version_base="1.3"):
        try:
            config = compose(
                "config", [f"hydra.searchpath=[{search}]", f"dataset={dataset}", *choices]
            )
        except HydraException as error:
            raise UsageError(" ".join(str(error).splitlines()[:2])) from error
        except YAMLError as error:
            raise UsageError(f"A config is not YAML: {' '.join(str(error).split())}") from error
    store.put(key, {"json": np.array(json.dumps(OmegaConf.to_container(config)))})
    return config


def _folders() -> list[Path]:
    """The package's configs, and then the user's."""
    own = listed_folders("CRC3D_CONFIGS")
    for folder in own:
        if not folder.is_dir():
            raise UsageError(f"CRC3D_CONFIGS lists {folder}, which is no folder. Fix or unset it.")
    return list(dict.fromkeys([Path(str(resources.files("crc3d.configs"))), *own]))


@cache
def _configs_digest(*folders: Path) -> str:
    files = [
        {str(path.relative_to(folder)): file_digest(path) for path in folder.rglob("*.yaml")}
        for folder in folders
    ]
    return digest_of(files, code_digest(__name__))
