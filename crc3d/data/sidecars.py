"""Files that lie beside an image and describe it."""

from pathlib import Path

import numpy as np

from crc3d.errors import Crc3dError

POINTS = 68


def read_pts(path: Path) -> np.ndarray:
    """The (68, 2) x, y landmarks of an iBUG .pts file, moved from its 1-based pixels to 0-based."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise Crc3dError(f"Cannot read the landmarks {path} as UTF-8 text: {error}") from error
    points = []
    for number, line in enumerate(text.splitlines(), 1):
        words = line.replace("{", " ").replace("}", " ").split()
        if not words or words[0].lower().startswith(("version", "n_points")):
            continue
        try:
            x, y = np.asarray_chkfinite(words, dtype=float)
        except ValueError:
            raise Crc3dError(
                f"Line {number} of {path} is '{line.strip()[:40]}'. "
                "It should be a landmark's x and y, such as '103.5 88.2'."
            ) from None
        points.append((x, y))
    if len(points) != POINTS:
        raise Crc3dError(
            f"{path} has {len(points)} landmarks, not iBUG's {POINTS}. "
            "Remove it to have them detected."
        )
    return np.array(points) - 1
