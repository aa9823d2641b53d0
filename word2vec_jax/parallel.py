"""The processors that a run may use, and a thread pool over its cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

lazy import jax

MAX_PREFETCH = 8  # results that may wait in memory


def is_gpu() -> bool:
    return jax.default_backend() != "cpu"


def count_cores() -> int:
    return os.process_cpu_count() or 1


def map_with_prefetch[T, U](function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like map, but compute the next few results on other threads. NumPy releases the GIL."""
    with ThreadPoolExecutor(count_cores()) as pool:
        yield from pool.map(function, items, buffersize=min(count_cores(), MAX_PREFETCH))
