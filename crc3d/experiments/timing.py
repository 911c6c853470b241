"""The online time of a method: fit and classify, with the work on each photo done beforehand."""

import timeit
from functools import partial

from threadpoolctl import threadpool_limits

from crc3d.experiments.runner import Runner
from crc3d.experiments.trials import Trial

TIMINGS = 5


def milliseconds(trial: Trial, runner: Runner) -> float:
    """The fastest of a few runs on the trial's first split."""
    from crc3d.experiments.evaluation import evaluate

    run = partial(evaluate, trial.settings, runner.material([(trial, 0)]), trial.splits[0])
    with threadpool_limits(runner.workers.jobs):
        return 1000 * min(timeit.repeat(run, number=1, repeat=TIMINGS))
