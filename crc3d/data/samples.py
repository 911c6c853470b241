"""What a file that holds a whole data set gives."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from crc3d.errors import Crc3dError

# The numbers in one .mat or .npz file: 4 GB as doubles.
MOST_VALUES = 500_000_000


@dataclass(frozen=True)
class Samples:
    """uint8 images or 1-D float vectors, each with its person, in the file's order."""

    items: list[np.ndarray]
    subjects: list[str]


def subject_names(labels: np.ndarray, where: str) -> list[str]:
    """A vector of numbers or text as names; 7.0 is '7'. `where` names the vector in errors."""
    names = [_name(label) for label in labels.ravel().tolist()]
    if "" in names:
        raise Crc3dError(
            f"Label {names.index('') + 1} of {where} is empty or NaN. Give each sample a person."
        )
    return names


def plain_name(text: str) -> str:
    """One spelling for names that look alike, lest a no-break space make a second person."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def require_finite(samples: np.ndarray | list[np.ndarray], where: str, unit: str) -> None:
    """Refuse the first sample that holds NaN or infinity, counted from 1."""
    for number, sample in enumerate(samples, 1):
        if not np.isfinite(sample).all():
            raise Crc3dError(
                f"{unit} {number} of {where} holds NaN or infinity. Mend or remove it."
            )


def require_room(values: int, where: object) -> None:
    if values > MOST_VALUES:
        raise Crc3dError(
            f"{where} holds {values:,} numbers, and the limit is {MOST_VALUES:,}. "
            "Save fewer or smaller samples."
        )


def _name(label: object) -> str:
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if isinstance(label, float):
        return "" if not np.isfinite(label) else str(int(label) if label.is_integer() else label)
    return plain_name(str(label))
