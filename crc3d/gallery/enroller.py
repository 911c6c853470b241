"""One call of `enroll`: from the sources to the changed file."""

import shutil
import signal
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crc3d.errors import Crc3dError, MissingModel, UsageError, some_of
from crc3d.gallery.calibration import calibration_of
from crc3d.gallery.choosing import Chooser
from crc3d.gallery.contents import Contents, checked_name
from crc3d.gallery.enrolling import empty_contents, entries_of, is_stale, up_to_date
from crc3d.gallery.recipe import DEFAULT_METHOD, Recipe
from crc3d.gallery.sources import Source, each_source, labelled_photos
from crc3d.gallery.store import Store
from crc3d.runtime.workers import Workers

KILLS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


@dataclass(frozen=True)
class Enrolment:
    """`added` counts the new photos of each person, and `known` those that were there already.

    The skipped photos are named in `faceless`; in `crowded`, where it is open which face is meant;
    and in `lookalikes`, each with the other person that it shows. `notes` tell what else was done.
    """

    added: dict[str, int]
    known: int
    faceless: list[str]
    notes: list[str]
    crowded: list[str]
    lookalikes: dict[str, str]

    @property
    def skipped(self) -> list[str]:
        """A line for each skipped photo with its cause, and then how to enrol such photos."""
        lines = [f"Skipped, as no face was found: {photo}" for photo in self.faceless]
        lines += [f"Skipped, as it is unclear which face is meant: {p}" for p in self.crowded]
        lines += [f"Skipped, as it shows '{who}': {p}" for p, who in self.lookalikes.items()]
        if self.crowded:
            lines.append(
                "Where a photo has several faces, crop it to the right one, or add photos that "
                "show that person alone."
            )
        if self.lookalikes:
            lines.append(
                "If such a photo is under the right name, add --allow-lookalikes (in Python, "
                "allow_lookalikes=True)."
            )
        return lines


@dataclass(frozen=True)
class Enroller:
    """`recipe_of` gives the recipe of a gallery's contents, or of a new gallery.

    `asked` are the `key=value` arguments of the caller.
    """

    store: Store
    workers: Workers
    recipe_of: Callable[[Contents | None], Recipe]
    asked: Sequence[str]
    trust: bool

    def enroll(
        self,
        sources: Source | Iterable[Source],
        name: str | None,
        dataset: Sequence[str],
        convert: bool,
        allow_lookalikes: bool,
    ) -> Enrolment:
        """As `Gallery.enroll`. The slow work is done before the file is locked."""
        name = None if name is None else checked_name(name)
        before = self.store.existing() if convert else self.store.read()
        if before and convert:
            recipe, notes = Recipe.converted(self.asked, before.arguments, self.trust)
        else:
            recipe, notes = self.recipe_of(before), []
        from crc3d.method.classifying import Classifier

        Classifier(recipe.method)  # A wrong parameter fails now, and not at the first query.
        held = before or empty_contents(recipe)
        with _scratch_folder() as scratch:
            photos, read_as = labelled_photos(each_source(sources), name, dataset, scratch)
            if not photos and before is None:
                raise UsageError(
                    f"There is no gallery {self.store.name} yet. Give photos to enrol."
                )
            if photos and not convert and recipe.arguments != held.arguments:
                Recipe.compose([], held.arguments).require_agreement(self.asked)
            photos, renamed = held.spelled_as_enrolled(photos)
            _fetch_network(recipe, is_new=before is None or convert)
            new = held.new_among(photos)
            faces = entries_of(new, recipe, self.workers)
        held.require_one_name_each(each[0] for each in faces if len(each) == 1)
        current = up_to_date(held, recipe, self.workers)
        choice = Chooser(current.entries, calibration_of(recipe)).choose(faces, allow_lookalikes)
        notes = [*held.notes, *notes, *read_as, *renamed]
        notes += [
            f"Took the face that is far larger than the rest: {e.name}" for e in choice.by_size
        ]
        faceless = [photo.name for photo, each in zip(new, faces, strict=True) if not each]
        crowded = [entry.name for entry in choice.crowded]
        lookalikes = {entry.name: person for entry, person in choice.lookalikes.items()}
        if photos and len(faceless) == len(photos):
            raise Crc3dError(f"No face was found in {some_of(faceless, 3)}. Nothing was enrolled.")
        if photos and not choice.taken and len(new) == len(photos):
            causes = Enrolment({}, 0, faceless, notes, crowded, lookalikes).skipped
            raise Crc3dError("\n".join(["Nothing was enrolled.", *causes]))

        with self.store.locked():
            stored = self.store.read() or empty_contents(recipe)
            if stored.arguments != held.arguments and (
                convert or self.recipe_of(stored).resolved != recipe.resolved
            ):
                raise UsageError(
                    f"{self.store.name} was made meanwhile, with {' '.join(stored.arguments)}. "
                    "Enrol again."
                )
            added = stored.new_among(choice.taken)
            stored.require_one_name_each(added)
            if added or convert or is_stale(stored, recipe):
                if stored.photos != held.photos:
                    current = up_to_date(stored, recipe, self.workers)
                self.store.write(current.with_entries(added))
        known = len(photos) - len(new) + len(choice.taken) - len(added)
        people = dict(Counter(entry.subject for entry in added))
        return Enrolment(people, known, faceless, notes, crowded, lookalikes)


def _fetch_network(recipe: Recipe, is_new: bool) -> None:
    try:
        recipe.describer.prepare()
    except MissingModel as error:
        if recipe.method.name != DEFAULT_METHOD:
            raise
        other = "method=pose-crc" if is_new else "method=pose-crc --convert"
        raise MissingModel(
            f"{error}\nOr enrol with {other}, which needs no such network but names fewer photos."
        ) from error


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """A temporary folder that a plain kill removes too, though that runs no `finally`.

    A signal that the program ignores or handles itself is left to it.
    """
    folder = tempfile.mkdtemp()

    def remove_and_die(number: int, frame: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    kills = [each for each in KILLS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    try:
        for each in kills:
            signal.signal(each, remove_and_die)
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        for each in kills:
            signal.signal(each, signal.SIG_DFL)
