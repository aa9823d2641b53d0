"""Shuffle the rows of x_train and y_train into batches, in a form that JAX accepts."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
lazy from jax.experimental.sparse import BCOO

from word2vec_jax import allocator, device, divergence, progress_bars

MAX_DENSE_SIZE = 10_000_000  # if N x V is larger, the zeros of x_train and y_train are not stored


class Examples(NamedTuple):
    """Rows of x_train and y_train, as NumPy arrays or SciPy CSR arrays."""

    x: Any  # (N, V)
    y: Any  # (N, V)


def split_examples(x: Any, y: Any, holdout: float) -> tuple[Examples, Examples]:
    """Return the rows to train on, and the fraction holdout at the end."""
    N, V = x.shape
    if N * V <= MAX_DENSE_SIZE:
        x, y = x.toarray(), y.toarray()
    allocator.retain_freed_memory()
    end = N - round(N * holdout)
    return Examples(x[:end], y[:end]), Examples(x[end:], y[end:])


@functools.cache
def get_structure(shape: tuple[int, int], width: int) -> Any:
    """A BCOO's pytree structure. Filling it is far cheaper than the constructor."""
    entries = jax.numpy.zeros((shape[0], width)), jax.numpy.zeros((shape[0], width, 1), np.int32)
    return jax.tree.structure(BCOO(entries, shape=shape))


def convert_rows(rows: Any, width: int) -> Any:
    """CSR to BCOO. Each row is padded to width entries, or jit would compile for every batch."""
    if device.is_gpu():  # where sparse gradients add up in no fixed order
        return rows.toarray()
    stored = np.arange(width) < np.diff(rows.indptr)[:, None]
    values, columns = np.zeros(stored.shape, np.float32), np.zeros(stored.shape, np.int32)
    values[stored], columns[stored] = rows.data, rows.indices
    return get_structure(rows.shape, width).unflatten([values, columns[..., None]])


def generate_batches(
    examples: Examples, batch_size: int, rng: np.random.Generator, epoch: int
) -> Iterator[tuple[Any, Any, float]]:
    """Yield an epoch's x and y, with their size as a fraction of a full batch."""
    order = rng.permutation(examples.x.shape[0])
    x_shuffled, y_shuffled = examples.x[order], examples.y[order]
    width = 0 if isinstance(x_shuffled, np.ndarray) else np.diff(x_shuffled.indptr).max()
    for start in progress_bars.show_progress(range(0, len(order), batch_size), f"Epoch {epoch}"):
        x, y = x_shuffled[start : start + batch_size], y_shuffled[start : start + batch_size]
        batch_fraction = x.shape[0] / min(batch_size, len(order))
        if width:
            x, y = convert_rows(x, width), convert_rows(y, 1)
        yield x, y, batch_fraction


def average_losses(batch_losses: list[tuple[jax.Array, float]]) -> float:
    """The weighted mean of (loss, batch_fraction). Reading each loss at once would stall JAX."""
    mean = np.average(
        [float(loss) for loss, _ in batch_losses],
        weights=[batch_fraction for _, batch_fraction in batch_losses],
    )
    divergence.check_finite(mean)
    return float(mean)
