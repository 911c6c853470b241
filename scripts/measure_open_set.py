"""Identification rate against false-accept rate, at the bundled thresholds, as Markdown tables.

A photo is identified if its own person comes first and is accepted; one with no face is missed.
The false-accept rate is over the strangers in whom a face is found. LFW's strangers are the last
500 people with one photo, and another set's are its own people who were not enrolled. The gallery
"frontal" has one frontal photo of half of Pointing04's people, and the queries are the level photos
of the other series out to 60 degrees.

With --pairs it measures `crc3d verify` instead, and with --groups photos of several LFW faces.
"""

import argparse
import io
import math
from collections.abc import Sequence

import numpy as np
from open_set_data import (
    TEST_SERIES,
    TEST_STRANGERS,
    THRESHOLD_STRANGERS,
    TUNING_SERIES,
    Scored,
    contents_of,
    faces_of,
    population,
)
from PIL import Image

from crc3d.config.specs import MethodSpec
from crc3d.data.images import Box
from crc3d.face.landmarkers.search import holds_centre
from crc3d.gallery.calibration import (
    DEFAULT_FAR,
    FARS,
    PAIR_METHOD,
    Calibration,
    calibration_of,
    uncalibrated,
)
from crc3d.gallery.identifier import Identifier, Request
from crc3d.gallery.matcher import KINDS, Ranker
from crc3d.gallery.recipe import Recipe

CURVE = "100x4"
# People x photos each. LFW has 158 people with several photos, and singles fill a larger gallery.
GALLERIES = {
    "LFW": ["1x4", "2x4", "5x1", "5x4", "20x4", "100x1", CURVE, "100x4+900x1"],
    "Pointing04": ["frontal", "1x4", "5x1", "5x4"],
    "ORL": ["1x4", "5x1", "5x4", "30x2"],
    "FERET": ["5x4", "100x1"],
    "GT": ["5x4", "25x4"],
    "PIE": ["5x4", "30x4"],
    # This one plays no part in the calibration.
    "AR": ["5x4", "50x4"],
}
LARGE = 100
GROUP_SIZES = range(2, 13)
# The head in an LFW photo, in shares of its sides, and the sizes at which a group shows it.
HEAD, ZOOMS = (0.2, 0.12, 0.8, 0.88), (0.6, 1.4)


def counts(gallery: str) -> list[int]:
    """Each person's number of photos: 1x9+2x1 is [9, 1, 1]."""
    parts = (map(int, part.split("x")) for part in gallery.split("+"))
    return [photos for people, photos in parts for _ in range(people)]


def rates(
    scored: Scored,
    method: MethodSpec,
    calibration: Calibration,
    gallery: str,
    fars: Sequence[float],
    arguments: argparse.Namespace,
) -> np.ndarray:
    """Per cent identified and per cent of strangers accepted, of shape (2, fars, draws)."""
    strangers = THRESHOLD_STRANGERS if arguments.tuning else TEST_STRANGERS
    series = TUNING_SERIES if arguments.tuning else TEST_SERIES
    faces, first = scored.faces, 1000 * arguments.tuning
    sizes = [] if gallery == "frontal" else counts(gallery)
    repeats = 4 * arguments.repeats if len(sizes) <= 10 else arguments.repeats
    results = []
    for seed in range(first, first + (min(repeats, 2) if len(sizes) > LARGE else repeats)):
        draw = faces.draw(sizes, seed, strangers) if sizes else faces.draw_frontal(seed, series)
        genuine = faces.with_faces(draw.genuine)
        if not (len(draw.enrolled) and len(genuine)):
            continue
        scorer, asked = scored.scorer(draw.enrolled), np.union1d(genuine, draw.strangers)
        limits = np.array([calibration.thresholds(scorer, far) for far in fars])
        scores = scorer.scores(scored.templates(asked))
        # The classifier is slow, and a photo that reaches nobody's threshold needs no ranking.
        hopeful = (scores >= limits.min(axis=0)).any(axis=1)
        places = np.zeros(len(asked), dtype=int)
        if hopeful.any():
            ranker = Ranker.of(method, faces.described.of(draw.enrolled), faces.labels)
            places[hopeful] = ranker.best(faces.described.of(asked[hopeful]))[:, 0]
        accepted = scores[np.arange(len(asked)), places] >= limits[:, places]
        right = accepted & (scorer.people[places] == faces.labels[asked])
        wrong = accepted[:, np.isin(asked, draw.strangers)]
        results.append([right.sum(axis=1) / len(draw.genuine), wrong.mean(axis=1)])
    return 100 * np.moveaxis(np.array(results), 0, -1)


def print_pairs(scored: Scored, calibration: Calibration, strangers: np.ndarray) -> None:
    """Over all pairs, with each person's own pairs weighted alike, and both kinds of pair too.

    A pair in which a face is missed counts as wrong, except among the strangers.
    """
    faces = scored.faces
    known = np.concatenate(faces.people)
    photos = faces.with_faces(np.concatenate([known, strangers]))
    scores = scored.pair_scores(photos)
    sizes, labels = np.bincount(faces.labels), faces.labels[photos]
    is_known, is_same = np.isin(photos, known), labels[:, None] == labels
    is_pair = ~np.eye(len(photos), dtype=bool)
    same_weights = is_known / np.maximum(sizes * (sizes - 1), 1)[labels] / len(faces.people)
    weights, people = is_known / sizes[labels], len(faces.people)
    print("| far | Accuracy | Same accepted | Different rejected | Strangers' pairs accepted |")
    print("|---|---|---|---|---|")
    for far in FARS[:-1]:
        by_kind = [calibration.pair_threshold(np.array([k]), far) for k in range(len(KINDS))]
        limits = np.array(by_kind)[faces.kinds[photos]]
        accepted = scores >= np.maximum.outer(limits, limits)
        same = same_weights @ (accepted & is_same & is_pair).sum(axis=1)
        different = weights @ (~accepted & ~is_same) @ weights / people / (people - 1)
        false = accepted[np.outer(~is_known, ~is_known) & is_pair]
        cells = [f"{100 * share:.2f}" for share in ((same + different) / 2, same, different)]
        cells.append(f"{100 * false.mean():.2f}" if false.size else "-")
        print(f"| {far} | {' | '.join(cells)} |")


def composed(photos: list[np.ndarray], rng: np.random.Generator) -> tuple[np.ndarray, list[Box]]:
    """The heads of LFW photos in rows, at random sizes and as a JPEG, and the place of each."""
    side, columns = len(photos[0]), math.ceil(math.sqrt(1.5 * len(photos)))
    head = np.multiply(HEAD, side)
    cell = np.ceil((head[2:] - head[:2]) * ZOOMS[1]).astype(int)
    canvas = Image.new("RGB", tuple(cell * (columns, -(-len(photos) // columns))), "grey")
    places = []
    for at, photo in enumerate(photos):
        size = ((head[2:] - head[:2]) * rng.uniform(*ZOOMS)).astype(int)
        corner = cell * (at % columns, at // columns) + rng.integers(cell - size + 1)
        canvas.paste(Image.fromarray(photo).resize(tuple(size), box=tuple(head)), tuple(corner))
        places.append(Box(*corner + size / 4, *corner + 3 * size / 4))
    canvas.save(file := io.BytesIO(), "JPEG", quality=90)
    return np.asarray(Image.open(file)), places


def print_groups(recipe: Recipe, arguments: argparse.Namespace) -> None:
    """Groups of enrolled people against 100 people x 4, and each face's original photo alone."""
    rng, lfw = np.random.default_rng(1000 * arguments.tuning), faces_of("LFW")
    several = rng.permutation(np.flatnonzero(np.bincount(lfw.codes) > 4))[:LARGE]
    people = [rng.permutation(np.flatnonzero(lfw.codes == person)) for person in several]
    enrolled = [lfw.photos[i] for photos in people for i in photos[:4]]
    identifier = Identifier(contents_of(enrolled, recipe, arguments.jobs), recipe)
    request, results = Request(1, DEFAULT_FAR, None), []
    for size in [*GROUP_SIZES] * arguments.repeats:
        photos = [lfw.photos[rng.choice(people[i][4:])] for i in rng.permutation(LARGE)[:size]]
        pixels = [photo.read() for photo in photos]
        group, places = composed(pixels, rng)
        together, *alone = identifier.answer([(None, each) for each in [group, *pixels]], request)
        for photo, place, single in zip(photos, places, alone, strict=True):
            labels = [face.label for face in together.faces if holds_centre(place, face.box)]
            is_wrong = bool(set(labels) - {photo.subject, None})
            right = photo.subject in labels, single.label == photo.subject
            results.append([bool(labels), *right, is_wrong])
    print("| Photos | Faces | Found | Identified | Identified alone | Misnamed |")
    print("|---|---|---|---|---|---|")
    cells = " | ".join(f"{share:.1f}" for share in 100 * np.mean(results, axis=0))
    print(f"| {len(GROUP_SIZES) * arguments.repeats} | {len(results)} | {cells} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the gallery on an open set.")
    parser.add_argument("method")
    parser.add_argument("--sets", nargs="+", choices=GALLERIES, default=list(GALLERIES))
    parser.add_argument("--galleries", nargs="+", help="such as 100x4 or 1x9+4x1")
    parser.add_argument("--repeats", type=int, default=5, help="4 times this up to 10 people")
    parser.add_argument("--tuning", action="store_true", help="the calibration's own strangers")
    parser.add_argument("--pairs", action="store_true", help="verify pairs of photos")
    parser.add_argument("--groups", action="store_true", help="photos of 2 to 12 LFW faces")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    recipe = Recipe.compose([f"method={arguments.method}"])
    if (calibration := calibration_of(recipe)) is None:
        parser.error(str(uncalibrated(recipe)).splitlines()[0])
    if arguments.pairs:
        if calibration.pairs is None:
            parser.error(f"Only {PAIR_METHOD} verifies pairs.")
        strangers = THRESHOLD_STRANGERS if arguments.tuning else TEST_STRANGERS
        for name in arguments.sets:
            print(f"\n{name}\n")
            faces = population(name, recipe.method, arguments.jobs, strangers)
            print_pairs(Scored(faces, calibration.scoring), calibration, faces.singles[strangers])
    if arguments.groups:
        print_groups(recipe, arguments)
    if arguments.pairs or arguments.groups:
        return

    print("| Set | Gallery | far | Identified | Strangers accepted | In the worst draw |")
    print("|---|---|---|---|---|---|")
    for name in arguments.sets:
        faces = population(name, recipe.method, arguments.jobs)
        scored = Scored(faces.for_tuning() if arguments.tuning else faces, calibration.scoring)
        for gallery in arguments.galleries or GALLERIES[name]:
            fars = FARS[:-1] if (name, gallery) == ("LFW", CURVE) else [DEFAULT_FAR]
            measured = rates(scored, recipe.method, calibration, gallery, fars, arguments)
            for far, right, accepted in zip(fars, *measured, strict=True):
                cells = f"{right.mean():.1f} | {accepted.mean():.1f} | {accepted.max():.1f}"
                print(f"| {name} | {gallery} | {far} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
