"""A thread pool over the allowed cores. NumPy, SciPy and JAX release the GIL while they work."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

MAX_PREFETCH = 8  # results that may wait in memory


def count_cores() -> int:
    return os.process_cpu_count() or 1


def map_with_prefetch[T, U](function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like map, but compute the next few results on other threads meanwhile."""
    with ThreadPoolExecutor(count_cores()) as pool:
        yield from pool.map(function, items, buffersize=min(count_cores(), MAX_PREFETCH))
