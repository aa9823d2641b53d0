"""The update: Adagrad with one accumulator for each row, so frequent words take smaller steps."""

import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from word2vec_jax import device
from word2vec_jax.engine import losses
from word2vec_jax.engine.losses import Gradient
from word2vec_jax.engine.types import Table

type Change = tuple[Gradient, Array]  # what to add to a table's rows, and to its accumulators


def compute_change(
    gradient: Gradient, accumulators: Array, step_counts: Array, lr: Array
) -> Change:
    """Return -lr * gradient / sqrt(accumulator + this step's squares), and its own mean square.

    Other cores compute the row's other uses, so their squares are estimated from its step_counts.
    """
    ids, rows, scales = gradient
    squares = (rows * rows).mean(axis=1, keepdims=True) * (1 if scales is None else scales**2)
    step_squares = jnp.maximum(losses.gather(step_counts, ids), 1) * squares
    rates = -lr * jax.lax.rsqrt(losses.gather(accumulators, ids) + step_squares)
    if scales is None:
        return Gradient(ids, rates * rows), squares
    return Gradient(ids, rows, rates * scales), squares


def apply_changes(table: Table, tasks: Sequence[list[Change]]) -> Table:
    """Add each task's first change, then each one's second, however a step is split into tasks."""
    add = scatter_add_fixed_point if device.is_gpu() else scatter_add

    def add_scaled_rows(rows: Array, part: Any) -> tuple[Array, None]:
        values = part.scales[..., None] * part.rows[:, None]  # (n, K, D)
        return add(rows, part.ids.ravel(), values.reshape(-1, rows.shape[1])), None

    changes, squares = zip(*itertools.chain(*zip(*tasks, strict=True)), strict=True)
    ids = jnp.concatenate([change.ids for change in changes], axis=None)
    accumulators = add(table.accumulators, ids, jnp.concatenate(squares, axis=None))
    rows = table.rows
    for change in changes:
        if change.scales is None:
            rows = add(rows, change.ids.ravel(), change.rows.reshape(-1, rows.shape[1]))
        else:  # a part at a time, so that its values stay in the cache
            rows, _ = jax.lax.scan(add_scaled_rows, rows, change)
    return Table(rows, accumulators)


def scatter_add(array: Array, ids: Array, values: Array) -> Array:
    """array.at[ids].add(values), without the copy of the values that XLA makes for that."""
    axes = jax.lax.ScatterDimensionNumbers(tuple(range(1, array.ndim + 1)), (), (0,))
    return jax.lax.scatter_add(array, ids[:, None], values[:, None], axes, mode="promise_in_bounds")


def scatter_add_fixed_point(array: Array, ids: Array, values: Array) -> Array:
    """scatter_add, in parallel and repeatably.

    A GPU adds the values for one id in no fixed order, and a floating-point sum depends on the
    order. An integer sum does not, so they are summed in fixed point, at the id's last position.
    """
    positions, zeros = jnp.arange(len(ids), dtype=jnp.int32), jnp.zeros(len(ids), jnp.int32)
    last_positions = jnp.zeros(len(array), jnp.int32).at[ids].max(positions)[ids]
    matrix = values.reshape(len(ids), -1)
    _, exponents = jnp.frexp(abs(matrix).max(axis=1) + 1e-20)
    max_exponents = (zeros - 99).at[last_positions].max(exponents).astype(jnp.float32)
    bounds = zeros.at[last_positions].add(1) * jnp.exp2(max_exponents)
    units = bounds[:, None] / 2**30  # so that no sum overflows
    integers = jnp.round(matrix / units[last_positions]).astype(jnp.int32)
    sums = (jnp.zeros_like(integers).at[last_positions].add(integers) * units).reshape(values.shape)
    unique_ids = jnp.where(last_positions == positions, ids, len(array) + positions)
    return array.at[unique_ids].add(sums, mode="drop", unique_indices=True)
