"""One module a group, each with `rows(bench)`."""

import traceback
from collections.abc import Iterator
from importlib import import_module

from benchmarks.measuring import Bench, Unavailable
from benchmarks.tables import Row, not_measured

TARGETS = ("elimination", "ridge", "lasso", "landmarks", "views", "online", "sweep", "gallery")
GROUPS = (*TARGETS, "classifiers", "stages", "loading", "commands", "workflows", "growth")
# It takes an hour, and runs only when a commit is named.
EARLIER = "earlier"


def rows_of(group: str, bench: Bench) -> Iterator[Row]:
    """A fault becomes a failed row, so that the other groups' minutes are not lost."""
    try:
        yield from import_module(f"{__name__}.{group}").rows(bench)
    except Unavailable as reason:
        yield not_measured(group, reason)
    except Exception as error:
        traceback.print_exc()
        yield not_measured(group, error, failed=True)
