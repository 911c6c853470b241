"""Computing runs on a Dask cluster, which needs none of this computer's files."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from crc3d.config.plugins import plugin_digest
from crc3d.config.specs import MethodSpec, Plugin
from crc3d.errors import Crc3dError, UsageError
from crc3d.storage.cache import Arrays
from crc3d.storage.code import library_versions, source_digest

if TYPE_CHECKING:
    from distributed import Client, Future

# The libraries that a worker computes with.
SOLVING = ("numpy", "scipy", "scikit-learn", "numba")
RESUME = "Finished runs are stored, so the same command resumes."


class ClusterError(Crc3dError):
    """The cluster cannot be reached, or is unfit for the work."""


@contextmanager
def connected(address: str | None) -> Iterator[Cluster | None]:
    """The cluster at `address`, if there is one. Leaving the block cancels its unfinished runs."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ClusterError("cluster= needs Dask. Run: pip install '.[cluster]'") from error
    # It logs tracebacks for the faults that are named here in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise UsageError(
            f"'{address}' is not a scheduler's address ({error}). Try cluster=tcp://HOST:8786."
        ) from error
    except OSError as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or leave out cluster=."
        ) from error
    try:
        yield Cluster(client, address)
    finally:
        client.close()


@dataclass(frozen=True)
class Cluster:
    """A connection to a Dask scheduler."""

    client: Client
    address: str

    def evaluate(
        self, shared: tuple[Any, ...], tasks: Sequence[tuple[MethodSpec, Any]]
    ) -> Iterator[tuple[int, Arrays]]:
        """Yield each task's index and its run, as soon as it is done.

        `shared` holds the described photos and their people, as `evaluate` takes them.
        """
        from distributed import KilledWorker, as_completed
        from distributed.client import ClosedClientError

        futures: dict[Future, int] = {}
        try:
            futures = {future: i for i, future in enumerate(self._submit(shared, tasks))}
            for future in as_completed(futures, loop=self.client.loop):
                run = self._run(future.result())
                yield futures.pop(future), run
        except KilledWorker as error:
            raise ClusterError(
                f"Each worker that tried one of the runs died. Raise their --memory-limit. {RESUME}"
            ) from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise ClusterError(f"Lost the scheduler at {self.address}. {RESUME}") from error
        except Crc3dError:
            # Runs that ended alongside the one that failed are as good as any.
            for future, index in futures.items():
                if future.status == "finished" and "run" in (answer := future.result()):
                    yield index, self._run(answer)
            raise

    def _submit(
        self, shared: tuple[Any, ...], tasks: Sequence[tuple[MethodSpec, Any]]
    ) -> list[Future]:
        import dask

        # A task, not `scatter`: the scheduler keeps it, so it outlives the workers that hold it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            sent = self.client.submit(bytes, pickle.dumps(shared), pure=False)
        return self.client.map(
            _remote_entry(),
            [pickle.dumps(task) for task in tasks],
            [pickle.dumps(method.classifier) for method, _ in tasks],
            [software(method.classifier) for method, _ in tasks],
            shared=sent,
            pure=False,
        )

    @staticmethod
    def _run(answer: dict[str, Any]) -> Arrays:
        if "run" in answer:
            return pickle.loads(answer["run"])
        if "error" in answer:
            raise pickle.loads(answer["error"])
        raise ClusterError(
            f"The worker at {answer['worker']} differs from this computer in {answer['differs']}. "
            "Install the same there, and restart the workers."
        )


def software(classifier: Plugin) -> dict[str, str]:
    """All that a run's key covers and that a worker brings itself."""
    return {
        **{name: found for name, found in library_versions().items() if name in SOLVING},
        "crc3d's source": source_digest(),
        f"the code or files of {classifier['_target_']}": plugin_digest(classifier, loaded=False),
    }


def compute(task: bytes, shared: bytes) -> dict[str, Any]:
    """One run, on a worker whose software is known to be the client's."""
    from threadpoolctl import threadpool_limits

    from crc3d.experiments.evaluation import evaluate

    # Never undone: the limit is the process's, and its other threads may be in a run.
    threadpool_limits(1)
    method, split = pickle.loads(task)
    described, codes = pickle.loads(shared)
    try:
        return {"run": pickle.dumps(evaluate(method, described, codes, split))}
    except Crc3dError as error:
        return {"error": pickle.dumps(error)}


def _remote_entry() -> Callable[..., dict[str, Any]]:
    """A nested function travels by value, and it takes and returns built-in types alone.

    So the scheduler needs no crc3d, and a worker with none, or with another, can still say so.
    """

    def crc3d_run(task: bytes, classifier: bytes, wanted: dict, shared: bytes) -> dict:
        import pickle

        from distributed import get_worker

        # For every run, since workers may join at any time.
        try:
            from crc3d.experiments.cluster import compute, software

            found = software(pickle.loads(classifier))
            differs = next((name for name in wanted if found.get(name) != wanted[name]), "")
            if differs:
                differs += f" ({found.get(differs, 'none'):.12}, not {wanted[differs]:.12})"
        except (ImportError, OSError) as error:
            differs = f"its packages or files ({error})"
        if differs:
            return {"worker": get_worker().address, "differs": differs}
        return compute(task, shared)

    return crc3d_run
