"""Which face of a photo is its person's, and whether a photo is plainly somebody else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from crc3d.gallery.calibration import DEFAULT_FAR, FARS, Calibration
from crc3d.gallery.contents import EnrolledPhoto
from crc3d.gallery.matcher import Scorer, Scoring, kinds_of
from crc3d.method.describing import Described, rank_within_class

# A face stands out if it is this many times as wide as every other in its photo.
FOREGROUND = 3
STRICTEST_FAR = FARS[0]
# A clear lead is as wide as the gap between the thresholds for these two rates. So it is in the
# units of each method's own scores.
LEAD_FARS = (0.01, 0.1)
# The photos of one call are checked against each other, with one part held out at a time.
FOLDS = 4
PHOTOS_A_BLOCK = 256
Faces = Sequence[EnrolledPhoto]


@dataclass
class Choice:
    """`taken` are the faces to enrol, and `by_size` those of them that only their size chose.

    `crowded` has a face of each photo that was left open, and `lookalikes` the person that each
    refused face shows.
    """

    taken: list[EnrolledPhoto] = field(default_factory=list)
    by_size: list[EnrolledPhoto] = field(default_factory=list)
    crowded: list[EnrolledPhoto] = field(default_factory=list)
    lookalikes: dict[EnrolledPhoto, str] = field(default_factory=dict)


class Chooser:
    """Compares new faces with the `enrolled` ones, and with each other.

    With no calibration, no score is known to be a match, so only size can choose a face.
    """

    def __init__(self, enrolled: Faces, calibration: Calibration | None) -> None:
        self._enrolled, self._calibration = enrolled, calibration
        self._scoring = calibration.scoring if calibration else Scoring()
        self._templates: dict[EnrolledPhoto, tuple[np.ndarray, ...]] = {}

    def choose(self, photos: Sequence[Faces], allow_lookalikes: bool) -> Choice:
        """From all the faces of each photo. Those taken keep the photos' order."""
        choice = Choice()

        def admit(faces: Faces) -> None:
            if not allow_lookalikes:
                choice.lookalikes |= self._lookalikes(faces, choice.taken)
            choice.taken += [face for face in faces if face not in choice.lookalikes]

        admit([faces[0] for faces in photos if len(faces) == 1])
        known = defaultdict(list)
        for entry in (*self._enrolled, *choice.taken):
            known[entry.subject].append(entry)
        groups = [faces for faces in photos if len(faces) > 1]
        # A person with no photo of one face is known by those in which a face stands out.
        portraits = [_foreground(faces) for faces in groups if faces[0].subject not in known]
        for portrait in filter(None, portraits):
            known[portrait.subject].append(portrait)
        chosen = []
        for faces in groups:
            others = [entry for entry in known[faces[0].subject] if entry not in faces]
            likeliest, is_match = self._likeliest(faces, others) if others else (None, False)
            if likeliest and is_match:
                chosen.append(likeliest)
            elif (large := _foreground(faces)) and likeliest in (None, large):
                chosen.append(large)
                choice.by_size.append(large)
            else:
                choice.crowded.append(faces[0])
        admit(chosen)
        taken = set(choice.taken)
        choice.taken = [face for faces in photos for face in faces if face in taken]
        choice.by_size = [face for face in choice.by_size if face in taken]
        return choice

    def _likeliest(self, faces: Faces, own: Faces) -> tuple[EnrolledPhoto, bool]:
        """The face most like one person's photos, and whether it matches them with a clear lead."""
        scorer = self._scorer(own)
        scores = scorer.scores(self._templates_of(faces))[:, 0]
        second, best = np.sort(scores)[-2:]
        # Every face is one more chance for a stranger to match.
        far = max(DEFAULT_FAR / len(faces), STRICTEST_FAR)
        [threshold], [lead] = self._limits(scorer, far)
        return faces[int(scores.argmax())], bool(best >= max(threshold, second + lead))

    def _lookalikes(self, faces: Faces, taken: Faces) -> dict[EnrolledPhoto, str]:
        """The enrolled people are asked first, since a wrong name's new photos all agree."""
        if not faces or self._calibration is None:
            return {}
        found = self._others_in(faces, self._enrolled)
        left = [face for face in faces if face not in found]
        people = np.array([face.subject for face in left])
        folds = rank_within_class(people, np.arange(len(left))) % FOLDS
        for fold in np.unique(folds) if len(left) + len(taken) > 1 else ():
            asked = [face for face, at in zip(left, folds, strict=True) if at == fold]
            rest = [face for face, at in zip(left, folds, strict=True) if at != fold]
            found |= self._others_in(asked, [*self._enrolled, *taken, *rest])
        return found

    def _others_in(self, faces: Faces, known: Faces) -> dict[EnrolledPhoto, str]:
        """The faces that match another person of `known`, clearly better than their own."""
        if not known or len({entry.subject for entry in (*known, *faces)}) == 1:
            return {}
        scorer = self._scorer(known)
        thresholds, leads = self._limits(scorer, STRICTEST_FAR)
        places = {name: at for at, name in enumerate(dict.fromkeys(e.subject for e in known))}
        names, found = [*places], {}
        for face, scores in zip(faces, scorer.scores(self._templates_of(faces)), strict=True):
            best = (scores - thresholds).argmax()
            own = scores[places[face.subject]] if face.subject in places else -np.inf
            needed = max(thresholds[best], own + leads[best])
            if names[best] != face.subject and scores[best] >= needed:
                found[face] = names[best]
        return found

    def _limits(self, scorer: Scorer, far: float) -> tuple[np.ndarray, np.ndarray]:
        """Each person's threshold and clear lead, both of shape (people,)."""
        if self._calibration is None:
            return (np.full(len(scorer.people), np.inf),) * 2
        threshold, high, low = (self._calibration.thresholds(scorer, f) for f in (far, *LEAD_FARS))
        return threshold, high - low

    def _scorer(self, entries: Faces) -> Scorer:
        """Its people are numbered in order of appearance."""
        places: dict[str, int] = {}
        labels = np.array([places.setdefault(entry.subject, len(places)) for entry in entries])
        kinds = kinds_of([entry.face for entry in entries])
        return Scorer.of(self._scoring, self._templates_of(entries), labels, kinds)

    def _templates_of(self, entries: Faces) -> list[np.ndarray]:
        new = [entry for entry in entries if entry not in self._templates]
        for start in range(0, len(new), PHOTOS_A_BLOCK):
            block = new[start : start + PHOTOS_A_BLOCK]
            described = Described.join(range(len(block)), [entry.description for entry in block])
            rows = zip(*self._scoring.templates(described), strict=True)
            self._templates |= zip(block, rows, strict=True)
        return [*map(np.array, zip(*(self._templates[entry] for entry in entries), strict=True))]


def _foreground(faces: Faces) -> EnrolledPhoto | None:
    """The face that stands out, if any. A box's longer side does not shrink as the head turns."""
    sides = [np.ptp(np.reshape(face.box or (), (2, 2)), axis=0).max() for face in faces]
    second, largest = np.sort(sides)[-2:]
    return faces[int(np.argmax(sides))] if largest >= FOREGROUND * second else None
