"""Time each task of a word2vec step alone, as laid out for more cores, and predict their speedup.

Usage: python -m benchmarks.tasks CORPUS
"""

import itertools
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import jax
import numpy as np

import word2vec
from benchmarks import timing
from word2vec_jax import parallel
from word2vec_jax.engine import batching, config, parameters, planning, stepping
from word2vec_jax.engine.types import Word2VecData

CORE_COUNTS = (2, 8, 16, 32)


class TimedStepper(stepping.Stepper):
    """Runs its tasks one after another."""

    def start_tasks(self, function: Callable, *iterables: Any) -> list[Any]:
        results, seconds = [], []
        for task in zip(*iterables, strict=True):
            start = time.perf_counter()
            results.append(jax.block_until_ready(function(*task)))
            seconds.append(time.perf_counter() - start)
        self.phases.append(seconds)
        return results

    def time_step(self, steps: Any) -> list[float]:
        """The milliseconds of all work, of a mean task of parts, and of the slowest update."""
        self.phases: list[list[float]] = []
        self.run_step(next(steps)[0], 0.1)
        parts, updates = (1000 * np.array(seconds) for seconds in self.phases)
        return [parts.sum() + updates.sum(), parts.mean(), updates.max()]


def measure_steps(data: Word2VecData, epochs: int) -> None:
    options = {"epochs": epochs}
    settings = config.resolve_config(
        word2vec.DEFAULTS, None, options, data, word2vec.choose_defaults
    )
    plan = planning.plan_run(data, settings)
    tables = parameters.init_tables(data, settings, plan)
    steps = itertools.cycle(
        list(itertools.islice(batching.generate_steps(data, settings, plan, 1), 19))
    )
    candidates = {}
    for count in CORE_COUNTS:
        with patch.object(parallel, "count_cores", return_value=count):
            stepper = TimedStepper(tables, data["window"], settings, plan)
        candidates[str(count)] = partial(stepper.time_step, steps)
    times = timing.measure_medians(candidates, rounds=60)
    for cores, (work, task, update) in times.items():
        ratios = f"{work / times['2'][0]:.2f}x", f"{times['2'][0] / (task + update):.1f}x"
        timing.print_row(
            f"{plan.shape.token_count:,}", cores, f"{task:.1f}", f"{update:.1f}", *ratios
        )


def main(corpus: str) -> None:
    names = "A task of parts, ms", "An update, ms", "Work against 2 cores", "Predicted speedup"
    timing.print_header("Tokens a step", "Cores", *names)
    with word2vec.read(corpus) as data:
        for epochs in (2, 20):  # as for this corpus, and for ten times as much
            measure_steps(data, epochs)


if __name__ == "__main__":
    main(sys.argv[1])
