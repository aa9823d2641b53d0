"""word2vec.py on 1, 2, 4, ... cores, and the serial fraction that follows by Amdahl's law.

Usage: python -m benchmarks.cores CORPUS
"""

import os
import sys
import tempfile
from functools import partial

from benchmarks import timing


def time_on_cores(corpus: str, core_count: int) -> float:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:core_count])  # the child process inherits it
    with tempfile.TemporaryDirectory() as directory:
        cost = timing.time_process(
            "word2vec.py", corpus, "--epochs", 1, "--save", f"{directory}/v.bin"
        )
    os.sched_setaffinity(0, allowed)
    return cost[0]


def main(corpus: str) -> None:
    counts = [2**power for power in range(len(os.sched_getaffinity(0)).bit_length())]
    candidates = {str(count): partial(time_on_cores, corpus, count) for count in counts}
    times = list(timing.measure_medians(candidates, rounds=3).values())
    timing.print_header("Cores", "Seconds for one epoch", "Speedup", "Serial fraction")
    for count, seconds in zip(counts, times, strict=True):
        serial_fraction = (
            f"{(count * seconds / times[0] - 1) / (count - 1):.0%}" if count > 1 else ""
        )
        timing.print_row(count, f"{seconds:.1f}", f"{times[0] / seconds:.2f}x", serial_fraction)


if __name__ == "__main__":
    main(sys.argv[1])
