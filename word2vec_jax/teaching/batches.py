"""Shuffle the rows of x_train and y_train into batches, in a form that JAX accepts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
lazy from jax.experimental.sparse import BCOO

from word2vec_jax import device, divergence, progress_bars

MAX_DENSE_SIZE = 10_000_000  # if N x V is larger, the zeros of x_train and y_train are not stored

type Step = Callable[[Any, Any, Any, float], tuple[Any, jax.Array]]  # as cbow.step


class Examples(NamedTuple):
    """Rows of x_train and y_train, as NumPy arrays or SparseRows."""

    x: Any  # (N, V)
    y: Any  # (N, V)


@jax.tree_util.register_dataclass
@dataclass
class SparseRows:
    """Rows of V numbers, each padded to C stored entries, or jit would compile for every batch."""

    values: Any  # (N, C)
    columns: Any  # (N, C)
    V: int = field(metadata={"static": True})

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> SparseRows:
        return SparseRows(self.values[rows], self.columns[rows], self.V)

    def to_bcoo(self) -> Any:
        rows = jnp.indices(self.columns.shape, self.columns.dtype)[0]
        indices = jnp.stack([rows.ravel(), self.columns.ravel()], axis=1)
        return BCOO((self.values.ravel(), indices), shape=(len(rows), self.V))


def split_examples(x: Any, y: Any, holdout: float) -> tuple[Examples, Examples]:
    """Return the rows to train on, and the fraction holdout at the end."""
    N, V = x.shape
    x, y = (rows.toarray() if N * V <= MAX_DENSE_SIZE else pad_rows(rows) for rows in (x, y))
    end = N - round(N * holdout)
    return Examples(x[:end], y[:end]), Examples(x[end:], y[end:])


def pad_rows(rows: Any) -> SparseRows:
    lengths = np.diff(rows.indptr)
    is_stored = np.arange(lengths.max()) < lengths[:, None]
    values, columns = np.zeros(is_stored.shape, np.float32), np.zeros(is_stored.shape, np.int32)
    values[is_stored], columns[is_stored] = rows.data, rows.indices
    return SparseRows(values, columns, rows.shape[1])


def expand_batch(x: Any, y: Any) -> tuple[Any, Any]:
    """Make y an ordinary array, which costs little within a compiled program, and x a BCOO."""
    if not isinstance(x, SparseRows):
        return x, y
    x, y = x.to_bcoo(), jax.nn.one_hot(y.columns[:, 0], y.V, dtype=np.float32)
    return x.todense() if device.is_gpu() else x, y  # a GPU adds sparse gradients in any order


def wrap_step(step: Step) -> Step:
    """Let a step take the batches of generate_batches. It may overwrite its first argument."""

    @partial(jax.jit, donate_argnums=0)
    def run_sparse_step(params: Any, x: SparseRows, y: SparseRows, lr: float) -> Any:
        return step(params, *expand_batch(x, y), lr)

    def run_step(params: Any, x: Any, y: Any, lr: float) -> tuple[Any, jax.Array]:
        return (run_sparse_step if isinstance(x, SparseRows) else step)(params, x, y, lr)

    return run_step


def generate_batches(
    examples: Examples, batch_size: int, rng: np.random.Generator, epoch: int
) -> Iterator[tuple[Any, Any, float]]:
    """Yield an epoch's x and y, with their size as a fraction of a full batch."""
    order = rng.permutation(len(examples.x))
    for start in progress_bars.show_progress(range(0, len(order), batch_size), f"Epoch {epoch}"):
        rows = order[start : start + batch_size]
        yield examples.x[rows], examples.y[rows], len(rows) / min(batch_size, len(order))


def average_losses(batch_losses: list[tuple[jax.Array, float]]) -> float:
    """The weighted mean of (loss, batch_fraction). Reading each loss at once would stall JAX."""
    mean = np.average(
        [float(loss) for loss, _ in batch_losses],
        weights=[batch_fraction for _, batch_fraction in batch_losses],
    )
    divergence.check_finite(mean)
    return float(mean)
