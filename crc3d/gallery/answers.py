"""What enrolling and identifying return."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["match", "unknown", "no_face", "unreadable"]


@dataclass(frozen=True)
class Enrolment:
    """`added` counts the new photos of each person, and `known` those that were there already.

    `faceless` names the photos that were skipped. `notes` tell how the sources were read.
    """

    added: dict[str, int]
    known: int
    faceless: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Match:
    label: str
    score: float


@dataclass(frozen=True)
class Identification:
    """The answer for one image. `image` is its path, or None if it was given in memory.

    `label` is None unless the status is "match", which means that `score` reached `threshold`.
    `matches` are the best people, in order, also for an unknown face. `error` tells why an image
    is unreadable.
    """

    image: str | None
    status: Status
    label: str | None = None
    score: float | None = None
    threshold: float | None = None
    matches: list[Match] = field(default_factory=list)
    error: str | None = None
