"""What an experiment consists of: a data set, a protocol and a method."""

import math
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from crc3d.data.spec import DatasetSpec
from crc3d.errors import UsageError, unknown
from crc3d.face.views import AugmentSpec

NINE_PROPORTIONS = [tenths / 10 for tenths in range(1, 10)]
DRAWN_SPLITS = ("per-subject", "shared")
SPLITS = (*DRAWN_SPLITS, "first", "fixed")
POSES = ("raw", "aligned", "frontal", "halves")
CORRUPTIONS = ("block", "pixels", "noise", "blur", "shrink")
MOST_CANDIDATES = 1000
NOTHING_TO_HOLD_OUT = (
    "Tuning, as by tune or elimination=cv, holds out one of a person's training photos, and must "
    "not see the queries. So it needs theta=2 or more."
)
_METRIC = re.compile(r"accuracy|eer|time|rank@[1-9]\d*|(tar|dir)@(0?\.\d+|\d(\.\d+)?e-\d+)")
PIXELS = "crc3d.features.pixels.Pixels"
MARKS = {"unconfirmed": "†", "stand-in": "‡"}
# The config of a class: `_target_` names it, and the other keys are its arguments.
Plugin = dict[str, Any]


def _from_dataset(key: str) -> Any:
    return f"${{dataset.{key}}}"


@dataclass
class CorruptionSpec:
    """Damage to the queries: one of CORRUPTIONS, at a level from 0 to 1."""

    kind: str | None = None
    level: float = 0.3

    @property
    def damages(self) -> bool:
        """Level 0 is the clean photo."""
        return bool(self.kind and self.level)


@dataclass
class Protocol:
    """Which photos train, and which are queries."""

    # Unset: each of the data set's thetas.
    theta: int | None = None
    # One of SPLITS, or a splits.csv. Unset: fixed where a gallery is given, else per-subject.
    split: str | None = None
    # Filters on the photos' fields, each with a value or a list of values.
    gallery: dict[str, Any] = field(default_factory=dict)
    probe: dict[str, Any] = field(default_factory=dict)
    # A field of the queries, such as their pose, by which to break the accuracy down.
    group_by: str | None = None
    repeats: int = _from_dataset("repeats")
    seed: int = 0
    corrupt: CorruptionSpec = field(default_factory=CorruptionSpec)
    # The share of the people who are kept out of the gallery, and whose queries are strangers'.
    strangers: float = 0.0
    # What to report. It changes no run.
    metrics: list[str] = field(default_factory=lambda: ["accuracy"])
    published: bool = True

    @property
    def reads_splits(self) -> bool:
        """Whether `split` names a file."""
        return (self.split or "").lower().endswith(".csv")

    def check(self) -> None:
        """Raise `UsageError` for a value of the right type that is out of range."""
        require_range("theta", self.theta, 1)
        require_range("repeats", self.repeats, 1, 10_000)
        require_range("seed", self.seed, 0)
        if not (self.split is None or self.reads_splits or self.split in SPLITS):
            raise unknown("split", self.split, SPLITS)
        if self.corrupt.kind not in (None, *CORRUPTIONS):
            raise unknown("corruption", str(self.corrupt.kind), CORRUPTIONS)
        require_range("corrupt.level, a share,", self.corrupt.level, 0, 1)
        require_range("strangers, a share of the people,", self.strangers, 0, 1)
        for name in self.metrics or [""]:
            if not _METRIC.fullmatch(name) or not float(name.partition("@")[2] or 1) > 0:
                examples = ["accuracy", "rank@5", "eer", "tar@0.01", "dir@0.01", "time"]
                raise unknown("metric", name, examples)
            if name.startswith("dir") and not (self.strangers or self.reads_splits):
                raise UsageError(f"{name} needs people outside the gallery. Add strangers=0.3.")


@dataclass
class FrameSpec:
    """A `Frame` whose size may be left to the photos."""

    height: int | None = _from_dataset("height")
    width: int | None = _from_dataset("width")
    eye_span: float = _from_dataset("eye_span")
    eye_row: float = _from_dataset("eye_row")


@dataclass
class MethodName:
    """The keys under `method`."""

    # Unset: the preset's file name, for both.
    name: str = ""
    # "{network}" stands for the name of the embedding that runs.
    label: str = ""
    # The row's name in the papers' tables, where that is not its label.
    published: str | None = None
    # confirmed, unconfirmed (the description was not checked against a source), stand-in or ours.
    status: str = "confirmed"


@dataclass
class FuseSpec:
    """Another preset, whose costs are added with this weight."""

    method: str | None = None
    weight: float = 1.0


@dataclass
class MethodParts:
    """The keys that say what a method computes."""

    # Also has `noise`: Gaussian noise on each point, as a share of the eye distance.
    landmarks: Plugin = field(default_factory=dict)
    face_model: str = "builtin"
    frame: FrameSpec = field(default_factory=FrameSpec)
    augment: AugmentSpec = field(default_factory=AugmentSpec)
    features: Plugin = field(default_factory=dict)
    # The name of the recognition network behind the features, unless `features.model` is a file.
    network: str | None = None
    # A second description of each view, which the classifier gets as `keys`.
    histogram: Plugin = field(default_factory=dict)
    # How many leading directions of the training dictionary to keep; 0 or null keeps the features.
    pca: int | None = 0
    classifier: Plugin = field(default_factory=dict)
    # A fraction of the classes, a list of them, "all" for 0.1 to 0.9, or "cv".
    elimination: Any = 0.0
    # Values to choose from inside each split, by key: pca, elimination or classifier.PARAMETER.
    tune: dict[str, Any] = field(default_factory=dict)
    fuse: FuseSpec = field(default_factory=FuseSpec)


@dataclass
class MethodSpec(MethodName, MethodParts):
    """Views, features and a classifier, under a name. `partner` is the method that `fuse` names."""

    partner: MethodSpec | None = None

    @property
    def uses_3d(self) -> bool:
        """Whether faces are found and fitted."""
        return self.augment.pose != "raw"

    @property
    def network_name(self) -> str | None:
        """What to call the recognition network, if there is one."""
        return Path(self.features.get("model") or self.network or "").stem or None

    @property
    def title(self) -> str:
        """The label with its network, and the mark of its status."""
        return self.label.replace("{network}", self.network_name or "") + MARKS.get(self.status, "")

    @property
    def chooses_proportion(self) -> bool:
        """Whether each fit picks one of `proportions` by cross-validation."""
        return self.elimination == "cv" or "elimination" in self.tune

    @property
    def is_tuned(self) -> bool:
        """Whether a fit holds out training photos to choose anything."""
        return bool(self.tune) or self.chooses_proportion

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """Each combination of the tuned values, other than the proportions."""
        grid = {key: values for key, values in self.tune.items() if key != "elimination"}
        return [dict(zip(grid, each, strict=True)) for each in product(*grid.values())]

    def with_values(self, chosen: dict[str, Any]) -> MethodSpec:
        """With one of `candidates`, at all its proportions, and with nothing left to tune."""
        parameters = {k.partition(".")[2]: v for k, v in chosen.items() if k != "pca"}
        pca, classifier = chosen.get("pca", self.pca), self.classifier | parameters
        return replace(self, pca=pca, classifier=classifier, elimination=self.proportions, tune={})

    @property
    def proportions(self) -> list[float]:
        """The shares of the classes to eliminate: all are evaluated, unless one is chosen."""
        given = self.tune.get("elimination", self.elimination)
        if given in ("cv", "all"):
            return [0.0] * self.chooses_proportion + NINE_PROPORTIONS
        listed = given if isinstance(given, list) else [given]
        for value in listed or [listed]:
            if value in ("cv", "all"):
                raise UsageError(f"elimination={value} stands alone. Give it, or give fractions.")
            if type(value) not in (int, float) or not 0 <= value < 1:
                nearest = value / 100 if type(value) is int and 1 < value < 100 else 0.9
                raise UsageError(
                    f"elimination must be a fraction from 0 to below 1, 'all' or 'cv', "
                    f"not {value!r}. Try elimination={nearest}."
                )
        return sorted({float(value) for value in listed})

    def as_config(self) -> dict[str, Any]:
        """Plain values, laid out as the keys are."""
        parts = asdict(self) | {"partner": self.partner and self.partner.as_config()}
        for part in parts.values():
            if isinstance(part, dict) and "_target_" in part:
                part["_target_"] = str(part["_target_"])
        return {"method": {key.name: parts.pop(key.name) for key in fields(MethodName)}} | parts

    def check(self) -> None:
        """Raise `UsageError` for a value of the right type that is out of range."""
        require_range("pca", self.pca, 0)
        require_range("frame.height", self.frame.height, 1, 1024)
        require_range("frame.width", self.frame.width, 1, 1024)
        require_range("landmarks.noise", self.landmarks.get("noise"), 0, 1)
        require_range("augment.warp", self.augment.warp, 0, 1)
        for yaw in self.augment.yaws:
            require_range("Each of augment.yaws", yaw, 0, 90)
        if self.augment.pose not in POSES:
            raise unknown("augment.pose", self.augment.pose, POSES)
        if self.augment.yaws and not self.uses_3d:
            raise UsageError("augment.yaws needs a 3D fit. Add augment=fan.")
        if self.augment.pose == "halves" and not (self.augment.yaws and self.augment.inset):
            raise UsageError("Halves need augment.yaws and augment.inset. Use augment=halves.")
        if self.augment.pose == "halves" and self.augment.mirror:
            raise UsageError("One of the halves is mirrored already. Use augment.mirror=false.")
        if math.prod(map(len, self.tune.values())) > MOST_CANDIDATES:
            raise UsageError(f"tune has more than {MOST_CANDIDATES:,} combinations, the limit.")
        if self.tune and len(self.proportions) > 1 and not self.chooses_proportion:
            raise UsageError("With tune, give elimination one value, or use elimination=cv.")
        for pca in self.tune.get("pca", ()):
            if pca is not None and (type(pca) is not int or pca < 0):
                raise UsageError(f"Each of tune.pca must be a whole number from 0, not {pca}.")
        require_range("fuse.weight", self.fuse.weight, 0)
        if self.partner and not (self.uses_3d and self.augment.inset):
            raise UsageError("fuse needs a 3D method with augment.inset=true.")
        _ = self.proportions


@dataclass
class Schema(MethodParts, Protocol):
    """Every key of a config, as Hydra composes it."""

    dataset: DatasetSpec = field(default_factory=DatasetSpec)
    duplicates: str = "drop"
    method: MethodName = field(default_factory=MethodName)


@dataclass(frozen=True)
class Experiment:
    """One point of a sweep.

    `changes` tell it from its method's preset and from the other points: the method's keys whose
    value is not the preset's, and any swept key other than method and theta. It is `as_published`
    if it is one of crc3d's presets, unchanged but for its proportions, under the data set's own
    protocol. `given` are the user's keys that it uses. An `optional` one was not asked for by
    name, and is left out where the data cannot serve it.
    """

    dataset: DatasetSpec
    protocol: Protocol
    method: MethodSpec
    changes: dict[str, str] = field(default_factory=dict)
    as_published: bool = False
    optional: bool = False
    given: frozenset[str] = field(default=frozenset(), compare=False)

    def label(self, without: Collection[str] = ()) -> str:
        """The row's name: the preset's, and then each change."""
        return self.method.title + self.changes_text(without)

    def changes_text(self, without: Collection[str] = ()) -> str:
        """Each change as ` key=value`."""
        return "".join(f" {key}={text}" for key, text in self.changes.items() if key not in without)


def require_range(name: str, value: Any, low: float, high: float = math.inf) -> None:
    """Raise `UsageError` unless the value is None, or a number within the limits."""
    if value is not None and not isinstance(value, int | float):
        raise UsageError(f"{name} must be a number, not '{value}'.")
    if value is not None and not low <= value <= high:
        limit = f"at most {high}" if value > high else f"at least {low}"
        raise UsageError(f"{name} must be {limit}, not {value}.")
