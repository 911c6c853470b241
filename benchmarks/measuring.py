"""The settings of one benchmark run, and its clock."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import joblib
from threadpoolctl import threadpool_limits

ROUNDS = 5
# No further round starts once the rounds have taken this many seconds.
ENOUGH = 1.0


class Unavailable(Exception):
    """This computer lacks what a group needs. The group is skipped, and the message says why."""


def require_same(same: object, what: str) -> None:
    """A ratio means nothing unless both sides did the same work."""
    if not same:
        raise ValueError(f"The two sides differ in {what}.")


@dataclass(frozen=True)
class Bench:
    """`quick` shrinks every input. `cpu` counts CPU time on one thread, in place of the clock's."""

    scratch: Path
    quick: bool = False
    cpu: bool = False
    # The commit that the group `earlier` compares with.
    against: str | None = None

    @property
    def cores(self) -> int:
        return 1 if self.cpu else joblib.cpu_count()

    def sized[Value](self, full: Value, quick: Value) -> Value:
        return quick if self.quick else full

    def folder(self) -> Path:
        """A new, empty one."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def now(self) -> float:
        """Seconds. CPU time includes that of the child processes that have ended."""
        if not self.cpu:
            return time.perf_counter()
        spent = os.times()
        return time.process_time() + spent.children_user + spent.children_system

    def once[Value](self, work: Callable[[], Value]) -> tuple[float, Value]:
        start = self.now()
        result = work()
        return self.now() - start, result

    def best[Value](self, work: Callable[[], Value], enough: float = ENOUGH) -> tuple[float, Value]:
        """The fastest of a few rounds. Call slow work once beforehand, if it compiles anything."""
        rounds: list[float] = []
        with threadpool_limits(self.cores):
            while len(rounds) < self.sized(ROUNDS, 2) and sum(rounds) < enough:
                seconds, result = self.once(work)
                rounds.append(seconds)
        return min(rounds), result
