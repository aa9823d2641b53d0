"""word2vec.py's defaults beside gensim's best setting on 1, 2, 4, ... cores of the CPU.

Usage: python -m benchmarks.cores CORPUS [ROUNDS] [CORES...]
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import corpora, timing


def time_on_cores(corpus: Path, settings: Any, core_count: int) -> float:
    """The child process inherits the affinity and the environment."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:core_count])
    with patch.dict(os.environ, JAX_PLATFORMS="cpu", PYTHON_CPU_COUNT=str(core_count)):
        seconds, _ = corpora.train_vectors(corpus, settings, seed=0)
    os.sched_setaffinity(0, allowed)
    return seconds


def main(source: str, rounds: str = "3", *cores: str) -> None:
    available_count = len(os.sched_getaffinity(0))
    powers = range(available_count.bit_length())
    core_counts = [int(count) for count in cores] or [2**power for power in powers]
    if max(core_counts) > available_count:
        raise SystemExit(f"CORES is {max(core_counts)}: pass at most {available_count}")
    timing.print_header("Cores", "Ours, s", "gensim, s", "Speed against gensim")
    with tempfile.TemporaryDirectory() as directory:
        corpus = corpora.write_corpus(corpora.read_prefix(source, -1), Path(directory, "all.txt"))
        for count in core_counts:
            candidates = {
                "ours": partial(time_on_cores, corpus, "", count),
                "gensim": partial(time_on_cores, corpus, corpora.GENSIM_BEST, count),
            }
            our_seconds, gensim_seconds = timing.measure_medians(candidates, int(rounds)).values()
            ratio = gensim_seconds / our_seconds
            timing.print_row(count, f"{our_seconds:.1f}", f"{gensim_seconds:.1f}", f"{ratio:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
