"""Timing helpers. Machines are noisy, so candidates alternate, and medians are reported."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from benchmarks import peer

ROOT = Path(__file__).resolve().parent.parent
# The launcher is small and runs the command in a child, so that the peak memory is the command's
# own: a child of the benchmark itself would inherit the benchmark's peak.
LAUNCHER = """
import os, signal, subprocess, sys, time
start, timeout = time.perf_counter(), float(sys.argv[1])
child = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL).pid
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, timeout)
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
print(seconds, usage.ru_maxrss * 1024 / 1e6)
sys.exit(bool(status) and not 0 < timeout <= seconds)
"""


def time_process(
    *arguments: object, timeout: float = 0, python: object = sys.executable
) -> np.ndarray:
    """Run Python as a whole process, stopped after any timeout. Returns [seconds, peak MB]."""
    command = [sys.executable, "-c", LAUNCHER, *map(str, (timeout, python, *arguments))]
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True)
    return np.array(result.stdout.split(), float)


def time_gensim(*arguments: object, timeout: float = 0) -> np.ndarray:
    return time_process(
        "benchmarks/gensim_side.py", *arguments, timeout=timeout, python=peer.PYTHON
    )


def time_call(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def measure_medians(
    candidates: Mapping[str, Callable[[], object]], rounds: int
) -> dict[str, np.ndarray]:
    """Call the candidates in turn, round after round. Returns the median of what each returns."""
    results = np.array([[candidate() for candidate in candidates.values()] for _ in range(rounds)])
    return dict(zip(candidates, np.median(results, axis=0), strict=True))


def print_header(*names: str) -> None:
    print(f"\n{os.process_cpu_count()} cores\n")
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
