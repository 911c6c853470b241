"""The public class: one gallery file, and all that can be done with it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import batched
from typing import Any

from crc3d.errors import Crc3dError, UsageError
from crc3d.gallery.calibration import DEFAULT_FAR, calibration_of
from crc3d.gallery.contents import Contents, ListedPhoto
from crc3d.gallery.enroller import Enroller, Enrolment
from crc3d.gallery.enrolling import is_stale, up_to_date
from crc3d.gallery.fit import Fit, is_worth_storing
from crc3d.gallery.identifier import Identification, Identifier, Request
from crc3d.gallery.recipe import USUAL_FIT, Recipe, refuse_foreign_classes
from crc3d.gallery.sources import Source, each_query, each_source
from crc3d.gallery.store import Store
from crc3d.runtime.workers import Progress, Workers
from crc3d.storage.files import user_path

QUERIES_A_BLOCK = 32
FEWEST_FOR_WORKERS = 300
# An enrolment of a smaller share leaves the fit to the next query, so that a loop of them is fast.
LEAST_SHARE_TO_FIT = 0.1


class Gallery:
    """The people enrolled in one file. Each change is on the disk when its call returns.

    Every call sees the file as it is then, whoever changed it. The file holds biometric data.

    Parameters
    ----------
    path : the file, which the first `enroll` creates.
    method : "deep-crc" for a new gallery, unless given. An existing gallery keeps its own.
    settings : further `key=value` arguments, such as "face_model=surrey".
    trust : whether the file may name classes from outside crc3d, which are then imported and run.
    jobs : the cores to use on many photos; None means all.
    progress : called with a stage's name, the tasks done and their total.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        method: str | None = None,
        settings: Sequence[str] = (),
        *,
        trust: bool = False,
        jobs: int | None = None,
        progress: Progress = Workers.progress,
    ) -> None:
        self.path = user_path(path)
        self._store = Store(self.path)
        self._asked = [*([f"method={method}"] if method else []), *_listed(settings)]
        self._trust = trust
        self._workers = Workers(jobs, progress, fewest_items=FEWEST_FOR_WORKERS)
        self._recipes: dict[tuple[str, ...], Recipe] = {}
        self._fitted: tuple[Contents, Identifier] | None = None
        self._store.read(whole=False)

    @property
    def people(self) -> dict[str, int]:
        """Each person's number of photos, in order of enrolment."""
        contents = self._store.read(whole=False)
        return contents.people if contents else {}

    @property
    def photos(self) -> list[ListedPhoto]:
        """Each enrolled photo's `id`, `label` and `image`, in order of enrolment."""
        contents = self._store.read(whole=False)
        return contents.photos if contents else []

    @property
    def settings(self) -> dict[str, Any]:
        """The resolved settings of the method."""
        return deepcopy(self._recipe(self._store.read(whole=False)).resolved)

    @property
    def is_calibrated(self) -> bool:
        """If not, `identify` needs a `threshold`."""
        return calibration_of(self._recipe(self._store.read(whole=False))) is not None

    @property
    def is_stale(self) -> bool:
        """Whether another release described the photos. Any `enroll` stores new descriptions."""
        contents = self._store.read(whole=False)
        return contents is not None and is_stale(contents, self._recipe(contents))

    @property
    def notes(self) -> list[str]:
        """Which settings of a file in an older format no longer apply."""
        contents = self._store.read(whole=False)
        return contents.notes if contents else []

    def enroll(
        self,
        sources: Source | Iterable[Source] = (),
        name: str | None = None,
        dataset: Sequence[str] = (),
        *,
        convert: bool = False,
        allow_lookalikes: bool = False,
    ) -> Enrolment:
        """Add the photos that are new and show their person's face. An error changes nothing.

        A source is a folder of people, one person's folder, an archive, a manifest, a .mat file,
        or one image: a path, a PIL image or an RGB array. `name` says who is in all of them.
        `dataset` holds the loader's keys, as in "dataset.pattern={subject}". `convert` moves an
        existing gallery to this object's method and settings. `allow_lookalikes` also enrols a
        photo that is plainly another enrolled person.
        """
        enroller = Enroller(self._store, self._workers, self._recipe, self._asked, self._trust)
        enrolment = enroller.enroll(sources, name, _listed(dataset), convert, allow_lookalikes)
        contents, added = self._store.existing(), sum(enrolment.added.values())
        is_due = not 0 < added < LEAST_SHARE_TO_FIT * len(contents.entries)
        # The photos are enrolled, whether or not this computer can fit them.
        with suppress(Crc3dError, MemoryError):
            if is_due and is_worth_storing(contents, self._recipe(contents)):
                self._identifier()
        return enrolment

    def remove(self, *names: str) -> None:
        """Delete all that the file holds of these people. An unknown name changes nothing."""
        self._store.remove(names)
        self._fitted = None

    def remove_photos(self, *photos: str | os.PathLike[str], name: str | None = None) -> None:
        """Delete single photos, each given by its id or by its file's name or path, as in `photos`.

        `name` says whose they are. A photo that is unknown or ambiguous changes nothing.
        """
        if photos:
            self._store.remove([] if name is None else [name], [os.fspath(p) for p in photos])
            self._fitted = None

    def identify(
        self,
        image: Source,
        *,
        top: int = 3,
        far: float = DEFAULT_FAR,
        threshold: float | None = None,
    ) -> Identification:
        """Who is in one image: a path, a PIL image or an RGB array. See `identify_all`."""
        if isinstance(image, str | os.PathLike) and os.path.isdir(os.path.expanduser(image)):
            raise UsageError(f"{image} is a folder. Use identify_all.")
        return next(self.identify_all([image], top=top, far=far, threshold=threshold))

    def identify_all(
        self,
        images: Source | Iterable[Source],
        *,
        top: int = 3,
        far: float = DEFAULT_FAR,
        threshold: float | None = None,
    ) -> Iterator[Identification]:
        """Yield an answer for each image, in order. A folder stands for the images under it.

        `far` is the share of strangers that may be taken for somebody; 1 always names the best
        match. A `threshold` on the score takes the place of the calibrated one.
        """
        request = Request(top, far, threshold)
        for block in batched(each_query(each_source(images)), QUERIES_A_BLOCK, strict=False):
            yield from self._identifier().answer(list(block), request)

    def _recipe(self, contents: Contents | None) -> Recipe:
        stored = tuple(contents.arguments if contents else ())
        if stored not in self._recipes:
            if not self._trust:
                refuse_foreign_classes(stored, allowed=self._asked)
            recipe = Recipe.compose([] if contents else self._asked, stored)
            if contents and self._asked and set(self._asked) <= set(USUAL_FIT):
                recipe = Recipe.compose(self._asked, stored)
            recipe.require_agreement(self._asked if contents else [])
            self._recipes[stored] = recipe
        return self._recipes[stored]

    def _identifier(self) -> Identifier:
        contents = self._store.existing(whole=False)
        if self._fitted is None or self._fitted[0] is not contents:
            self._fitted = None  # Frees the old one first.
            if (fit := self._stored_fit(contents)) is None:
                fit = self._new_fit(contents := self._store.existing())
            identifier = Identifier(contents, self._recipe(contents), fit, self._workers.jobs)
            self._fitted = contents, identifier
        return self._fitted[1]

    def _stored_fit(self, contents: Contents) -> Fit | None:
        recipe = self._recipe(contents)
        if is_stale(contents, recipe) or not is_worth_storing(contents, recipe):
            return None
        return Fit.from_arrays(self._store.read_fit(), contents, recipe)

    def _new_fit(self, contents: Contents) -> Fit:
        """It is stored for the next time, where that is possible."""
        if not contents.entries:
            raise Crc3dError(f"The gallery {self.path} holds nobody. Enrol somebody first.")
        recipe = self._recipe(contents)
        fit = Fit.of(up_to_date(contents, recipe, self._workers), recipe)
        if not is_stale(contents, recipe) and is_worth_storing(contents, recipe):
            self._store.add_fit(contents, fit.as_arrays(contents, recipe))
        return fit


def _listed(arguments: Sequence[str]) -> list[str]:
    return [arguments] if isinstance(arguments, str) else list(arguments)
