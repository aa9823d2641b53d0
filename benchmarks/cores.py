"""word2vec.py's defaults beside gensim's best setting on 1, 2, 4, ... cores of the CPU.

Usage: python -m benchmarks.cores CORPUS [ROUNDS] [CORES...]
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import corpora, timing

# word2vec.py, stopped at the end of its first step, which includes the compilation.
START = """
import os, word2vec
generate_steps = word2vec.batching.generate_steps
def generate_first_step(*arguments):
    steps = generate_steps(*arguments)
    yield next(steps)
    os._exit(0)
word2vec.batching.generate_steps = generate_first_step
word2vec.main()
"""


def time_on_cores(run: Callable[[], Any], core_count: int) -> float:
    """The child process inherits the affinity and the environment."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:core_count])
    with patch.dict(os.environ, JAX_PLATFORMS="cpu", PYTHON_CPU_COUNT=str(core_count)):
        seconds, _ = run()
    os.sched_setaffinity(0, allowed)
    return seconds


def main(source: str, rounds: str = "3", *cores: str) -> None:
    available_count = len(os.sched_getaffinity(0))
    powers = range(available_count.bit_length())
    core_counts = [int(count) for count in cores] or [2**power for power in powers]
    if max(core_counts) > available_count:
        raise SystemExit(f"CORES is {max(core_counts)}: pass at most {available_count}")
    with tempfile.TemporaryDirectory() as directory:
        corpus = corpora.write_corpus(corpora.read_prefix(source, -1), Path(directory, "all.txt"))
        runs: list[Callable] = [
            partial(timing.time_process, "-c", START, corpus, "--save", Path(directory, "v.bin")),
            partial(corpora.train_vectors, corpus, "", seed=0),
            partial(corpora.train_vectors, corpus, corpora.GENSIM_BEST, seed=0),
        ]
        seconds = [
            [[time_on_cores(run, count) for run in runs] for count in core_counts]
            for _ in range(int(rounds))
        ]
    timing.print_header("Cores", "Our start, s", "Ours, s", "gensim, s", "Speed against gensim")
    for count, medians in zip(core_counts, np.median(seconds, axis=0), strict=True):
        timing.print_row(count, *medians.round(1), f"{medians[2] / medians[1]:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
