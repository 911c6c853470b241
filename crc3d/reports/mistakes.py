"""Error analysis from a folder's queries.csv, and the photos that illustrate it.

Summaries get shared, so they hold no names of people or photos.
"""

import base64
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

import numpy as np
import yaml
from PIL import Image

from crc3d.config.specs import CorruptionSpec
from crc3d.data.faces import FaceSet, Photo
from crc3d.data.loading import is_present, load_faces
from crc3d.data.spec import DatasetSpec
from crc3d.errors import Crc3dError, UsageError
from crc3d.experiments.corruption import corrupted
from crc3d.reports.analysis import Series
from crc3d.reports.output import Results
from crc3d.reports.summary import split_digest
from crc3d.storage.files import user_path

if TYPE_CHECKING:
    import pandas as pd

MOST_PAIRS, MOST_PEOPLE, MOST_MISTAKES, MOST_TRAINING_PHOTOS = 10, 200, 6, 2
THUMBNAIL = (96, 96)
# Where a data set lies now, or the set itself.
Source = str | PathLike[str] | FaceSet


@dataclass
class Mistake:
    """A query in the split `repeat`, where the `predicted` person's score had its largest `lead`.

    The photo was `wrong` in some of the splits in which it was `asked`. `photos` holds thumbnails
    of the query, and of the predicted and the true person's training photos.
    """

    image: str
    subject: str
    predicted: str
    repeat: int
    rank: int
    lead: float
    wrong: int
    asked: int
    photos: list[list[str]] = field(default_factory=list)


@dataclass
class Errors:
    """One method's errors, summed over its splits, with the worst first.

    `pairs` holds two people, and how often each was taken for the other. `people` holds a person,
    their right answers and their queries.
    """

    series: Series
    wrong: int
    asked: int
    pairs: list[tuple[str, str, int, int]]
    people: list[tuple[str, int, int]]
    mistakes: list[Mistake]


def errors_in(results: Results, all_series: Sequence[Series]) -> list[Errors]:
    """Each method at its smallest proportion. Strangers have no right answer, and are left out."""
    try:
        queries = results.queries.dropna(subset="rank")
        labels = {each: re.sub(r" elimination=\S+", "", each) for each in queries.label.unique()}
        groups = queries.groupby(["dataset", queries.label.map(labels), "theta"])
        return [
            _errors(each, groups.get_group((t.dataset, t.label, t.theta)))
            for each in all_series
            for t in [each.trial]
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Crc3dError(
            f"queries.csv in {results.folder} does not hold the results of table.json. Run the "
            "command that wrote it again, or move it away for a report with no error analysis."
        ) from error


def _errors(series: Series, queries: pd.DataFrame) -> Errors:
    outcome = series.outcomes[0]
    if outcome.proportion is not None:
        queries = queries[np.isclose(queries.elimination, outcome.proportion)]
    queries = queries.drop_duplicates(["repeat", "image"])
    right = queries["rank"] == 1
    accuracies = 100 * right.groupby(queries["repeat"]).mean()
    if len(accuracies) != len(outcome.accuracies) or not np.allclose(
        accuracies, outcome.accuracies, atol=1e-3
    ):
        raise ValueError("These are not the summary's queries.")
    people = right.groupby(queries.subject, sort=False).agg(["sum", "size", "mean"])
    people = people.sort_values("mean", kind="stable")[["sum", "size"]]
    wrong = queries[~right]
    taken = wrong.groupby(["subject", "predicted"]).size().to_dict()
    pairs = [(a, b, count, taken.get((b, a), 0)) for (a, b), count in taken.items()]
    pairs = [(a, b, there, back) for a, b, there, back in pairs if (there, b) > (back, a)]
    worst = wrong.assign(lead=wrong.score - wrong.true_score)
    worst = worst.sort_values("lead", ascending=False, kind="stable").drop_duplicates("image")
    failures, times = wrong.image.value_counts(), queries.image.value_counts()
    columns = ["image", "subject", "predicted", "repeat", "rank", "lead"]
    return Errors(
        series,
        len(wrong),
        len(queries),
        sorted(pairs, key=lambda pair: -pair[2] - pair[3])[:MOST_PAIRS],
        list(people.itertuples(name=None)),
        [
            Mistake(image, true, predicted, repeat, int(rank), lead, failures[image], times[image])
            for image, true, predicted, repeat, rank, lead in worst[columns].values[:MOST_MISTAKES]
        ],
    )


def add_photos(results: Results, errors: Sequence[Errors], sources: Sequence[Source]) -> None:
    """Find the data again, among the `sources` or where it was read, and fill in each `photos`."""
    try:
        text = Path(results.folder or "", "config.yaml").read_text("utf-8")
        trials = zip(results.summary.trials, yaml.safe_load(text)["trials"], strict=True)
        configs = {id(trial): config for trial, config in trials}
        specs = {c["data_fingerprint"]: _built(DatasetSpec, c["dataset"]) for c in configs.values()}
        sets = _data_sets(specs, sources)
        galleries = {key: dict(_galleries(results.splits, faces)) for key, faces in sets.items()}
        named = {key: {photo.name: photo for photo in faces.photos} for key, faces in sets.items()}
        for each in errors:
            trial, config = each.series.trial, configs[id(each.series.trial)]
            damage = CorruptionSpec(**config["corrupt"])
            for mistake in each.mistakes:
                query = named[trial.fingerprint][mistake.image]
                gallery = galleries[trial.fingerprint][trial.splits.split()[mistake.repeat]]
                shown = [[corrupted(query, damage, config["seed"])]] + [
                    [photo for photo in gallery if photo.subject == person][:MOST_TRAINING_PHOTOS]
                    for person in (mistake.predicted, mistake.subject)
                ]
                mistake.photos = [[_thumbnail(photo) for photo in photos] for photos in shown]
    except Crc3dError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError) as error:
        raise Crc3dError(
            f"The photos do not match config.yaml and splits.csv in {results.folder}: those were "
            "edited or are from an older crc3d, or photos were renamed. Run the command that wrote "
            "them again, or leave out photos=true."
        ) from error


def _data_sets(specs: dict[str, DatasetSpec], sources: Sequence[Source]) -> dict[str, FaceSet]:
    """The data sets by fingerprint. Nothing is downloaded."""
    found: dict[str, FaceSet] = {}
    for source in sources:
        matches = {faces.fingerprint: faces for faces in _read_as(source, specs)}
        if not matches.keys() & specs.keys():
            raise UsageError(
                f"{source} does not hold the same photos as the data that these results were "
                "measured on. Name that data with dataset=PATH, or leave out photos=true."
            )
        found |= matches
    for fingerprint, spec in specs.items():
        advice = "Name its place with dataset=PATH, or leave out photos=true."
        if fingerprint not in found:
            if not (spec.path or spec.packaged or spec.stored_as):
                raise Crc3dError(
                    f"The data set '{spec.name}' was given in memory, so its photos cannot be "
                    "found again. Leave out photos=true, or in Python give the report "
                    "dataset=crc3d.load((X, y))."
                )
            if not is_present(spec):
                raise Crc3dError(f"{spec.path or spec.name} is no longer there. {advice}")
            found[fingerprint] = load_faces(spec)
        if found[fingerprint].fingerprint != fingerprint:
            raise Crc3dError(
                f"{spec.path or spec.name} has changed since these results were measured. Name "
                "an unchanged copy with dataset=PATH, or leave out photos=true."
            )
        if found[fingerprint].holds_vectors:
            raise UsageError(f"'{spec.name}' holds feature vectors, so leave out photos=true.")
    return found


def _read_as(source: Source, specs: dict[str, DatasetSpec]) -> Iterator[FaceSet]:
    """A path is read with the settings of each data set, as it may be any of them."""
    if isinstance(source, FaceSet):
        yield source
        return
    if not user_path(source).exists():
        raise UsageError(f"There is no file or folder {source}.")
    for spec in specs.values():
        try:
            yield load_faces(replace(spec, path=str(source)))
        except Crc3dError:
            if len(specs) == 1:
                raise


def _built(kind: Any, value: Any) -> Any:
    """The dataclass that `asdict` made plain. OmegaConf would interpolate the text in it."""
    if isinstance(value, dict) and isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{key: _built(hints[key], each) for key, each in value.items()})
    if isinstance(value, list) and get_args(kind):
        return [_built(get_args(kind)[0], each) for each in value]
    return value


def _galleries(splits: pd.DataFrame, faces: FaceSet) -> Iterator[tuple[str, list[Photo]]]:
    """The digest and the training photos of each split in splits.csv."""
    places = splits.image.map({name: place for place, name in enumerate(faces.names)})
    which = [column for column in ("dataset", "theta", "repeat") if column in splits]
    for _, split in splits.assign(place=places).dropna(subset="place").groupby(which):
        train, test = (split.place[split.role == role].to_numpy() for role in ("gallery", "probe"))
        yield split_digest(train, test), [faces.photos[int(place)] for place in train]


def _thumbnail(photo: Photo) -> str:
    """The face's box, or else the whole photo, as a JPEG file in base64."""
    image = Image.fromarray(photo.read())
    image = image.crop(photo.box) if photo.box else image
    image.thumbnail(THUMBNAIL)
    content = io.BytesIO()
    image.save(content, "JPEG", quality=85)
    return base64.b64encode(content.getvalue()).decode()
