"""All that is learned from a gallery's photos, and its form as plain arrays.

The gallery's own file keeps the arrays, so that a copy, a move or a deletion takes them along, and
any change drops them. They carry a digest of the photos, the settings and the code that made them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.classifiers.solvers.summing import BandSums, Sums
from crc3d.config.specs import MethodSpec
from crc3d.gallery.calibration import FEWEST_FOR_IMPOSTORS, calibration_of
from crc3d.gallery.contents import Contents
from crc3d.gallery.matcher import Ranker, Scorer, Scoring, kinds_of
from crc3d.gallery.recipe import Recipe
from crc3d.method.describing import PARTNER, Described
from crc3d.method.fitted import FittedMethod
from crc3d.storage.cache import Arrays
from crc3d.storage.code import code_digest
from crc3d.storage.digests import digest_of

# These hold nothing but arrays once fitted. A gallery with another classifier is fitted on opening.
STORABLE: dict[str, Any] = {"crc3d.SumCRC": Sums, "crc3d.BandCRC": BandSums}
SCORER_ARRAYS = ("people", "photos_a_person", "shares")


@dataclass(frozen=True)
class Fit:
    """The people are numbered in order of enrolment."""

    ranker: Ranker
    scorer: Scorer

    @classmethod
    def of(cls, contents: Contents, recipe: Recipe) -> Self:
        """Learn from contents that are up to date with the recipe."""
        entries, places = contents.entries, {name: at for at, name in enumerate(contents.people)}
        enrolled = Described.join(range(len(entries)), [entry.description for entry in entries])
        labels = np.array([places[entry.subject] for entry in entries])
        ranker, scoring = Ranker.of(recipe.method, enrolled, labels), _scoring(recipe)
        kinds = kinds_of([entry.face for entry in entries])
        return cls(ranker, Scorer.of(scoring, scoring.templates(enrolled), labels, kinds))

    @classmethod
    def from_arrays(cls, arrays: Arrays, contents: Contents, recipe: Recipe) -> Self | None:
        """None unless `arrays` are all that this code stored for these contents."""
        if not arrays or str(arrays.get("key")) != _key(contents, recipe, arrays):
            return None
        scoring = _scoring(recipe)
        means = [arrays[f"means.{part}"] for part in range(len(scoring.weights))]
        people, counts, shares = (arrays[name] for name in SCORER_ARRAYS)
        impostors = arrays["impostor_scores"]
        return cls(
            Ranker(_restored(recipe.method, _under("method.", arrays))),
            Scorer(scoring, people, counts, means, shares, lambda _: impostors),
        )

    def as_arrays(self, contents: Contents, recipe: Recipe) -> Arrays:
        """For contents of which `is_worth_storing` holds."""
        assert self.ranker.fitted is not None
        arrays = {name: getattr(self.scorer, name) for name in SCORER_ARRAYS}
        are_many = len(self.scorer.people) >= FEWEST_FOR_IMPOSTORS
        arrays["impostor_scores"] = self.scorer.impostor_scores if are_many else np.empty(0)
        arrays |= {f"means.{part}": means for part, means in enumerate(self.scorer.means)}
        arrays |= {f"method.{name}": a for name, a in _learned(self.ranker.fitted).items()}
        return arrays | {"key": np.array(_key(contents, recipe, arrays))}


def is_worth_storing(contents: Contents, recipe: Recipe) -> bool:
    """Whether there is a classifier to fit, and it can be stored as arrays."""
    methods = filter(None, (recipe.method, recipe.method.partner))
    is_storable = all(method.classifier["_target_"] in STORABLE for method in methods)
    return is_storable and len(contents.people) > 1


def _scoring(recipe: Recipe) -> Scoring:
    calibration = calibration_of(recipe)
    return calibration.scoring if calibration else Scoring()


def _key(contents: Contents, recipe: Recipe, arrays: Arrays) -> str:
    """It covers the arrays' names too, so that a fit which lacks one is not used."""
    photos = [(e.subject, e.digest, e.box, e.face.box) for e in contents.entries]
    made_by = code_digest(__name__), recipe.resolved, recipe.describer.key, _scoring(recipe)
    return digest_of(photos, made_by, sorted(arrays.keys() - {"key"}))


@dataclass(frozen=True)
class _StoredClassifier:
    """Stands in for a fitted `Classifier`. `directions` is its projection, or is empty."""

    directions: np.ndarray
    sums: Sums | BandSums

    def costs(self, queries: Described, proportions: Sequence[float]) -> np.ndarray:
        vectors = queries.pooled().vectors.astype(float)
        vectors = vectors @ self.directions if self.directions.size else vectors
        return self.sums.costs(unit_rows(vectors))[None]


def _learned(fitted: FittedMethod) -> Arrays:
    """By `classifier/name`. Single precision halves the size, and only ranks the people."""
    arrays = {}
    classifier: Any
    for at, classifier in enumerate(fitted.classifiers):
        projection = np.empty(0) if classifier.directions is None else classifier.directions
        for name, value in (classifier.estimator.sums_._asdict() | {"pca": projection}).items():
            array = np.asarray(value)
            is_double = array.dtype == float and array.ndim
            arrays[f"{at}/{name}"] = array.astype(np.float32) if is_double else array
    if fitted.partner:
        arrays |= {PARTNER + name: array for name, array in _learned(fitted.partner).items()}
    return arrays


def _restored(method: MethodSpec, arrays: Arrays) -> FittedMethod:
    classifiers: list[_StoredClassifier] = []
    while own := _under(f"{len(classifiers)}/", arrays):
        directions = own.pop("pca")
        classifiers += [
            _StoredClassifier(directions, STORABLE[method.classifier["_target_"]](**own))
        ]
    partner = _restored(method.partner, _under(PARTNER, arrays)) if method.partner else None
    return FittedMethod(method, classifiers, partner)


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
