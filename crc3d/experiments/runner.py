"""Fills trials with their runs: the stored ones at once, the rest in parallel."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from crc3d.data.cache import ArrayCache
from crc3d.data.files import cache_folder
from crc3d.experiments.preparation import Landmarks, Preparation
from crc3d.experiments.runs import Run
from crc3d.experiments.trials import Trial
from crc3d.experiments.workers import Workers

if TYPE_CHECKING:
    from crc3d.experiments.evaluation import Material

Pending = list[tuple[Trial, int]]


@dataclass(frozen=True)
class Runner:
    """A finished run goes to every one of `stores` at once, so stopping loses none."""

    workers: Workers
    stores: Sequence[ArrayCache] = ()
    photo_cache: ArrayCache = ArrayCache(None)

    @classmethod
    def storing(cls, workers: Workers, output: Path) -> Self:
        stores = [ArrayCache(output / "runs"), ArrayCache(cache_folder() / "runs")]
        return cls(workers, stores, ArrayCache(cache_folder() / "photos"))

    def complete(self, trials: Sequence[Trial]) -> None:
        by_material: dict[str, Pending] = defaultdict(list)
        for trial in trials:
            for repeat, key in enumerate(trial.run_keys):
                if (run := self._stored(key)) is None:
                    by_material[trial.material_key].append((trial, repeat))
                else:
                    trial.runs[repeat] = run
        if not by_material:
            return
        # scikit-learn takes a second to load, and a finished command does not need it.
        from crc3d.experiments.evaluation import evaluate
        from crc3d.experiments.method import Method

        for trial in trials:
            # A bad parameter of the last method should not wait for the runs of the first.
            Method(trial.settings)
        for pending in by_material.values():
            material = self._material(pending)
            tasks = [(trial.settings, material, trial.splits[repeat]) for trial, repeat in pending]
            for index, run in self.workers.map(_stage_name(pending), evaluate, tasks):
                trial, repeat = pending[index]
                trial.runs[repeat] = run
                for store in self.stores:
                    store.put(trial.run_keys[repeat], run.to_arrays())

    def _stored(self, key: str) -> Run | None:
        for position, store in enumerate(self.stores):
            if (arrays := store.get(key)) is not None:
                for lacking in self.stores[:position]:
                    lacking.put(key, arrays)
                return Run.from_arrays(arrays)
        return None

    def _material(self, pending: Pending) -> "Material":
        from crc3d.experiments.evaluation import Material

        trial = pending[0][0]
        photos, describer = trial.faces.photos, trial.describer
        preparation = Preparation(self.photo_cache, self.workers)
        landmarks: list[Landmarks] = [None] * len(photos)
        faceless = np.zeros(len(photos), dtype=bool)
        if trial.settings.uses_3d:
            landmarks = preparation.landmarks(photos, trial.settings.landmarks)
            faceless = np.array([points is None for points in landmarks])
        everyone = range(len(photos))
        queries = training = preparation.describe(describer, photos, landmarks, everyone, False)
        if describer.augments:
            trained = np.unique(np.concatenate([t.splits[repeat].train for t, repeat in pending]))
            training = preparation.describe(describer, photos, landmarks, trained.tolist(), True)
        return Material(trial.faces.labels, faceless, training, queries)


def _stage_name(pending: Pending) -> str:
    labels = list(dict.fromkeys(trial.settings.method.label for trial, _ in pending))
    methods = ", ".join(labels) if len(labels) < 3 else f"{len(labels)} methods"
    return f"{pending[0][0].settings.dataset.name}: {methods}"
