"""Range checks that several baselines share."""

from numbers import Integral, Real
from typing import Any

from crc3d.errors import UsageError


def require_share(name: str, value: Any, example: float) -> None:
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise UsageError(
            f"{name} must be a fraction above 0 and up to 1, not {value!r}. Try {name}={example}."
        )


def require_count(name: str, value: Any, example: int) -> None:
    if isinstance(value, bool) or not (isinstance(value, Integral) and int(value) >= 1):
        raise UsageError(
            f"{name} must be a whole number from 1 up, not {value!r}. Try {name}={example}."
        )
