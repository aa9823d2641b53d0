"""A thread pool over the allowed cores. NumPy, SciPy and JAX release the GIL while they work."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

MAX_PREFETCH = 8  # results that may wait in memory


def count_cores() -> int:
    return os.process_cpu_count() or 1


def create_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count_cores())


def map_with_prefetch[T, U](function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like map, but compute the next few results on other threads meanwhile."""
    with create_pool() as pool:
        yield from pool.map(function, items, buffersize=min(count_cores(), MAX_PREFETCH))


def run_in_background[T](function: Callable[[T], object], items: Iterable[T]) -> Iterator[T]:
    """Yield the items, while another thread calls function on each."""
    with ThreadPoolExecutor(1) as pool:
        for item in items:
            future = pool.submit(function, item)
            yield item
            future.result()
