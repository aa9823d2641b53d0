"""Pass rows of x_train and y_train to JAX, which does not accept SciPy's sparse arrays."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
lazy from jax.experimental.sparse import BCOO

from word2vec_jax import allocator

EVALUATION_SIZE = 2_000_000  # numbers in a batch that is only evaluated


@functools.cache
def get_structure(shape: tuple[int, int], width: int) -> Any:
    """A BCOO's pytree structure. Filling it is far cheaper than the constructor."""
    allocator.retain_freed_memory()
    entries = jax.numpy.zeros((shape[0], width)), jax.numpy.zeros((shape[0], width, 1), np.int32)
    return jax.tree.structure(BCOO(entries, shape=shape))


def convert_rows(rows: Any, width: int) -> Any:
    """CSR to BCOO. Each row is padded to width entries, or jit would compile for every batch."""
    stored = np.arange(width) < np.diff(rows.indptr)[:, None]
    values, columns = np.zeros(stored.shape, np.float32), np.zeros(stored.shape, np.int32)
    values[stored], columns[stored] = rows.data, rows.indices
    return get_structure(rows.shape, width).unflatten([values, columns[..., None]])


def convert(x: Any, y: Any, context_size: int) -> tuple[Any, Any]:
    """Return ordinary arrays unchanged, and sparse ones in the form that is fastest."""
    if isinstance(x, np.ndarray):
        return x, y
    if jax.default_backend() != "cpu":  # where sparse gradients add up in no fixed order
        return x.toarray(), y.toarray()
    return convert_rows(x, context_size), convert_rows(y, 1)


def evaluate(loss: Callable[..., jax.Array], params: Any, x: Any, y: Any) -> float:
    """The mean loss of any number of rows."""
    (N, V), total = x.shape, 0.0
    size = max(EVALUATION_SIZE // V, 1)
    for start in range(0, N, size):
        batch = [rows[start : start + size] for rows in (x, y)]
        batch = [rows if isinstance(rows, np.ndarray) else rows.toarray() for rows in batch]
        total += float(jax.jit(loss)(params, *batch)) * len(batch[0])
    return total / N
