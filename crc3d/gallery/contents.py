"""What a gallery holds, and the changes that can be made to it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self

from crc3d.data.faces import Photo
from crc3d.data.images import Box
from crc3d.data.patterns import plain_name
from crc3d.errors import Crc3dError, UsageError, some_of, unknown
from crc3d.face.landmarks import Face
from crc3d.storage.cache import Arrays
from crc3d.storage.digests import digest_of

GALLERY = "the gallery"
POINT_TYPE = "float32"
ID_LENGTH = 10


def checked_name(name: str) -> str:
    """A person's name in its one spelling."""
    if not (isinstance(name, str) and name.strip()):
        raise UsageError(f"A person's name must be text that is not blank, not {name!r}.")
    return plain_name(name)


@dataclass(frozen=True, eq=False)
class EnrolledPhoto:
    """One enrolled photo. `digest` and `box` name the original, which is not kept.

    `portrait` is an image file's bytes, and `face` lies in it. The two are enough to work out
    `description` again. `name` is the photo's path as it was given; format 1 kept none.
    """

    subject: str
    digest: str
    box: Box | None
    portrait: bytes
    face: Face
    description: Arrays
    name: str = ""

    @property
    def id(self) -> str:
        """The same for as long as the photo is enrolled, whatever else changes."""
        return digest_of(self.digest, self.box and [*map(float, self.box)])[:ID_LENGTH]

    def is_called(self, wanted: str) -> bool:
        """By its id, its path, or the end of its path."""
        parts = PurePath(wanted).parts
        return wanted == self.id or (
            bool(parts) and PurePath(self.name).parts[-len(parts) :] == parts
        )


@dataclass(frozen=True)
class ListedPhoto:
    """An enrolled photo of the person `label`. `image` is its path as it was given, if known."""

    id: str
    label: str
    image: str | None


@dataclass(frozen=True, eq=False)
class Contents:
    """`arguments` are the method and the keys that the user set, from which a release composes it.

    `settings` and `describer_key` tell what they came to when the descriptions were made, and
    `landmarker` is the class that looked for the faces. `dropped` are arguments of an older format
    that no longer apply; they are not written again.
    """

    arguments: list[str]
    settings: dict[str, Any]
    describer_key: str
    landmarker: str
    entries: list[EnrolledPhoto] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    # If not, no entry has its portrait or its description, which are most of the file.
    is_whole: bool = True

    @property
    def people(self) -> dict[str, int]:
        """Each person's number of photos, in order of enrolment."""
        return dict(Counter(entry.subject for entry in self.entries))

    @property
    def photos(self) -> list[ListedPhoto]:
        """In order of enrolment."""
        return [ListedPhoto(entry.id, entry.subject, entry.name or None) for entry in self.entries]

    @property
    def notes(self) -> list[str]:
        """Which settings of a file in an older format no longer apply."""
        return [
            f"The gallery's {argument} was the default when it was made. It now uses today's "
            "default landmarker, for which the thresholds are calibrated."
            for argument in self.dropped
        ]

    def with_entries(self, entries: Sequence[EnrolledPhoto]) -> Self:
        """With these photos added."""
        return replace(self, entries=[*self.entries, *entries])

    def without(self, names: Collection[str], photos: Collection[str] = ()) -> Self:
        """Less these people, however a stored name spaces them.

        With `photos`, less only those, which are looked for among these people's or else all.
        """
        names = [*map(checked_name, names)]
        for name in set(names) - set(map(plain_name, self.people)):
            raise unknown("person", name, self.people)
        gone = {entry for entry in self.entries if plain_name(entry.subject) in names}
        if photos:
            among = [entry for entry in self.entries if entry in gone or not names]
            gone = {_one_called(photo, among) for photo in photos}
        return replace(self, entries=[entry for entry in self.entries if entry not in gone])

    def spelled_as_enrolled(self, photos: Sequence[Photo]) -> tuple[list[Photo], list[str]]:
        """The photos, with "Ada" as "ada" if that is who is enrolled, and notes that say so.

        Two new names that differ only in case are an error, as they may or may not be one person.
        """
        people = self.people
        enrolled = {plain_name(name).casefold(): name for name in people}
        given: dict[str, str] = {}
        for name in dict.fromkeys(p.subject for p in photos if p.subject not in people):
            first = given.setdefault(name.casefold(), name)
            if first != name and name.casefold() not in enrolled:
                raise UsageError(
                    f"The names '{first}' and '{name}' differ only in case. Spell them alike for "
                    "one person, or further apart for two."
                )
        names = {
            photo.subject: enrolled[folded]
            for photo in photos
            if photo.subject not in people and (folded := photo.subject.casefold()) in enrolled
        }
        notes = [f"'{name}' was taken as the enrolled '{old}'." for name, old in names.items()]
        return [replace(p, subject=names.get(p.subject, p.subject)) for p in photos], notes

    def new_among[Labelled: (Photo, EnrolledPhoto)](
        self, photos: Iterable[Labelled]
    ) -> list[Labelled]:
        """Those not yet enrolled for their person, each once. With no box, any face counts."""
        known = {(e.subject, e.digest, box) for e in self.entries for box in (e.box, None)}
        new = []
        for photo in photos:
            if (identity := (photo.subject, photo.digest, photo.box)) not in known:
                known.add(identity)
                new.append(photo)
        return new

    def require_one_name_each(self, new: Iterable[EnrolledPhoto]) -> None:
        """One face of one photo under two names is an error."""
        known = {(e.digest, e.box): (e.subject, GALLERY) for e in self.entries}
        for entry in new:
            subject, place = known.setdefault(
                (entry.digest, entry.box), (entry.subject, entry.name)
            )
            if subject != entry.subject:
                fix = ", or add duplicates=drop to keep the first" if place != GALLERY else ""
                raise Crc3dError(
                    f"The same photo is '{entry.subject}' in {entry.name} and '{subject}' in "
                    f"{place}. Nothing was enrolled: remove the wrong one{fix}."
                )


def _one_called(wanted: str, entries: Sequence[EnrolledPhoto]) -> EnrolledPhoto:
    found = [entry for entry in entries if entry.is_called(wanted)]
    if not found:
        raise UsageError(
            f"There is no such photo as '{wanted}', so nothing was removed. "
            "crc3d people GALLERY --photos lists them (in Python, gallery.photos)."
        )
    if len(found) > 1:
        choices = some_of([f"{entry.id} ({entry.subject}, {entry.name})" for entry in found])
        raise UsageError(f"'{wanted}' fits several photos. Give the id of one: {choices}.")
    return found[0]
