"""From trials to results: the stored runs at once, and the rest in parallel."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from crc3d.errors import Crc3dError, note
from crc3d.experiments.cluster import Cluster
from crc3d.experiments.corruption import corrupted
from crc3d.experiments.results import Result, Run, Trial
from crc3d.method.describing import DescribedSet
from crc3d.runtime.workers import Workers
from crc3d.storage.cache import ArrayCache, Arrays, PhotoCache
from crc3d.storage.files import cache_folder

# Runs that are yet to be computed: a trial and the number of one of its splits.
Pending = list[tuple[Trial, int]]
# The same with their photos, all of one data set. It is closed when those take this much memory.
Batch = list[tuple[Trial, int, DescribedSet]]
BATCH_BYTES = 256 << 20


@dataclass(frozen=True)
class Runner:
    """A finished run goes to every one of `stores` at once, so stopping loses none.

    `spare` gets the runs that none of them could take. With a `cluster`, the runs are computed
    there; photos are still described by `workers`, since their files and the models are here.
    """

    workers: Workers
    cluster: Cluster | None = None
    stores: Sequence[ArrayCache] = ()
    photo_cache: ArrayCache = ArrayCache(None)
    spare: ArrayCache = ArrayCache(None)

    def storing(self, output: Path | None = None, spare: Path | None = None) -> Self:
        """The same, with the cache, and with runs/ in an output folder or in a spare one."""
        return replace(
            self,
            stores=[ArrayCache(folder / "runs") for folder in (output, cache_folder()) if folder],
            photo_cache=PhotoCache(cache_folder() / "photos"),
            spare=ArrayCache(spare / "runs" if spare else None),
        )

    def run(self, trials: Sequence[Trial]) -> list[Result]:
        """The results of the trials, in their order."""
        keys = {key: (trial, i) for trial in trials for i, key in enumerate(trial.run_keys)}
        runs = {key: Run(**arrays) for key in keys if (arrays := self._stored(key))}
        by_descriptions: dict[str, Pending] = defaultdict(list)
        for trial, repeat in (task for key, task in keys.items() if key not in runs):
            by_descriptions[trial.descriptions_key].append((trial, repeat))
        # A fault in the last method's settings should not wait for the runs of the first.
        at_once = {
            trial: self._at_once(trial)
            for trial in {t for key, (t, _) in keys.items() if key not in runs}
        }
        for batch in self._batches(by_descriptions.values()):
            _stagger_first_runs(batch)
            most = min(at_once[trial] for trial, _, _ in batch)
            for index, arrays in self._computed(batch, most):
                trial, repeat, _ = batch[index]
                runs[trial.run_keys[repeat]] = Run(**arrays)
                self._store(trial.run_keys[repeat], arrays)
            batch.clear()
        for text, count in Counter(str(t) for run in runs.values() for t in run.warnings).items():
            note(f"In {count} of {len(runs)} runs: {text}")
        return [
            result
            for trial in trials
            for result in Result.of(trial, [runs[key] for key in trial.run_keys])
        ]

    def described(self, pending: Pending) -> DescribedSet:
        """The photos that these runs use, which must share their `descriptions_key`."""
        trial, splits = pending[0][0], [trial.splits[repeat] for trial, repeat in pending]
        trained = np.unique(np.concatenate([split.train for split in splits])).tolist()
        tested = np.unique(np.concatenate([np.r_[s.test, s.strangers] for s in splits])).tolist()
        held_out = trained * any(trial.experiment.method.is_tuned for trial, _ in pending)
        photos, protocol, first = trial.faces.photos, trial.experiment.protocol, 0
        if protocol.corrupt.damages:
            # A photo trains clean in one split, and is a damaged query in another.
            first = len(photos)
            photos = [
                *photos,
                *(corrupted(each, protocol.corrupt, protocol.seed) for each in photos),
            ]
        describer = replace(trial.describer, workers=self.workers, cache=self.photo_cache)
        asked = sorted({*held_out, *(first + index for index in tested)})
        return replace(describer.describe_set(photos, trained, asked), first_query=first)

    def _at_once(self, trial: Trial) -> int:
        """How many of a trial's runs memory holds. It also checks the method's parameters."""
        # scikit-learn takes a second to load, and a finished command does not need it.
        from crc3d.method.classifying import Classifier

        method, describer = trial.experiment.method, trial.describer
        classifier, *_ = (Classifier(method.with_values(each)) for each in method.candidates)
        if self.cluster:
            return 1
        atoms = max(len(split.train) for split in trial.splits) * describer.views.per_photo
        dimensions = describer.describe(trial.faces.photos[0], None, False)["vectors"].shape[1]
        return classifier.fits_at_once(atoms, dimensions)

    def _batches(self, groups: Iterable[Pending]) -> Iterator[Batch]:
        """Small groups go to the workers together, so that none waits at the end of each."""
        batch: Batch = []
        size = 0
        for pending in groups:
            if batch and (self.cluster or batch[0][0].faces is not pending[0][0].faces):
                yield batch
                batch, size = [], 0
            described = self.described(pending)
            batch += [(trial, repeat, described) for trial, repeat in pending]
            size += described.training.nbytes + described.queries.nbytes
            del described  # So that it goes with its batch, before the next is made.
            if size > BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield from filter(None, [batch])

    def _computed(self, batch: Batch, most: int) -> Iterator[tuple[int, Arrays]]:
        from crc3d.experiments.evaluation import evaluate

        first, _, described = batch[0]
        labels = list(dict.fromkeys(trial.experiment.label() for trial, _, _ in batch))
        methods = ", ".join(labels) if len(labels) < 3 else f"{len(labels)} methods"
        stage, codes = f"{first.experiment.dataset.name}: {methods}", first.faces.codes
        if self.cluster:
            tasks = [(trial.experiment.method, trial.splits[at].parts) for trial, at, _ in batch]
            runs = self.cluster.evaluate((described, codes), tasks)
            return self.workers.counted(f"{stage}, on the cluster", runs, len(tasks))
        arguments = [(t.experiment.method, own, codes, t.splits[at].parts) for t, at, own in batch]
        return replace(self.workers, most=most).map(stage, evaluate, arguments)

    def _store(self, key: str, run: Arrays) -> None:
        taken = [store.put(key, run) for store in self.stores]
        folders = [str(store.folder) for store in [*self.stores, self.spare] if store.folder]
        # With an output folder, to go on would be to compute what cannot be kept.
        if len(folders) > 1 and not any(taken) and not self.spare.put(key, run):
            raise Crc3dError(
                f"Cannot store a run in {' or '.join(folders)}. "
                "Free some space, or name another folder with output=FOLDER."
            )

    def _stored(self, key: str) -> Arrays | None:
        for position, store in enumerate([*self.stores, self.spare]):
            if (arrays := store.get(key)) is not None:
                for lacking in self.stores[:position]:
                    lacking.put(key, arrays)
                return arrays
        return None


def _stagger_first_runs(batch: Batch) -> None:
    """So that two workers do not compile the same kernels.

    A trial's first run may compile, so it starts one turn early. Each method has a trial a turn.
    """
    counters: dict[str, Iterator[int]] = defaultdict(itertools.count)
    trials = dict.fromkeys(trial for trial, _, _ in batch)
    turns = {trial: next(counters[trial.experiment.method.name]) for trial in trials}
    batch.sort(key=lambda run: turns[run[0]] + (1.5 if run[1] else 0))
