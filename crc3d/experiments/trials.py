"""A trial: one method on one data set at one theta, over its repeated splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from crc3d.data.digests import digest_of, source_digest
from crc3d.data.faces import FaceSet
from crc3d.data.loading import load_faces
from crc3d.experiments.compose import Variant
from crc3d.experiments.describer import Describer
from crc3d.experiments.plugins import plugin_digest
from crc3d.experiments.runs import Run
from crc3d.experiments.settings import Settings
from crc3d.experiments.splits import Split, draw_split


@dataclass(eq=False)
class Trial:
    settings: Settings
    swept: dict[str, str]
    faces: FaceSet
    runs: dict[int, Run] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return " ".join([self.settings.method.label, *map("=".join, self.swept.items())])

    @cached_property
    def describer(self) -> Describer:
        return Describer.from_settings(self.settings)

    @cached_property
    def splits(self) -> list[Split]:
        settings = self.settings
        repeats = 1 if settings.split == "first" else settings.repeats
        return [
            draw_split(self.faces.labels, settings.theta, settings.split, settings.seed, repeat)
            for repeat in range(repeats)
        ]

    @cached_property
    def material_key(self) -> str:
        """Trials with the same key see the same vectors."""
        landmarks = self.settings.landmarks if self.settings.uses_3d else None
        return digest_of(self.faces.fingerprint, landmarks, self.describer.key)

    @cached_property
    def run_keys(self) -> list[str]:
        """Each covers all that can change its run: data, settings, models, code and split."""
        settings = self.settings
        shared = digest_of(
            self.material_key,
            settings.pca or 0,
            plugin_digest(settings.classifier),
            settings.proportions,
            settings.elimination == "cv",
            source_digest("**/*.py"),
        )
        return [digest_of(shared, split.train, split.test) for split in self.splits]

    @property
    def accuracies(self) -> np.ndarray:
        """Per cent, of shape (repeats, proportions)."""
        return np.array([self.runs[repeat].accuracies for repeat in range(len(self.splits))])


def plan_trials(variants: Sequence[Variant]) -> list[Trial]:
    """Load each data set once."""
    loaded: dict[str, FaceSet] = {}
    trials = []
    for variant in variants:
        key = digest_of(variant.settings.dataset)
        if key not in loaded:
            loaded[key] = load_faces(variant.settings.dataset)
        trials.append(Trial(variant.settings, variant.swept, loaded[key]))
    return trials
