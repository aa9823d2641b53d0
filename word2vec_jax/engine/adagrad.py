"""The update: Adagrad with one accumulator for each row, so frequent words take smaller steps."""

import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from word2vec_jax import parallel
from word2vec_jax.engine import losses
from word2vec_jax.engine.losses import Gradient


def compute_change(
    gradient: Gradient, accumulators: Array, step_counts: Array, damping: Array, lr: Array
) -> tuple[Gradient, Gradient]:
    """Return what to add to a table's rows, and to its accumulators.

    These are -lr * gradient / sqrt(accumulator + this step's squares), and its own mean square.
    Other cores compute the row's other uses, so their squares are estimated from its step_counts.
    All those uses move the row at once, which the damping term bounds.
    """
    ids, rows, scales = gradient
    squares = (rows * rows).mean(axis=1, keepdims=True) * (1 if scales is None else scales**2)
    uses = losses.gather(step_counts, ids)
    step_squares = jnp.maximum(uses, 1) * squares + damping * uses**2
    rates = -lr * jax.lax.rsqrt(losses.gather(accumulators, ids) + step_squares)
    if scales is None:
        return Gradient(ids, rates * rows), Gradient(ids, squares)
    return Gradient(ids, rows, rates * scales), Gradient(ids, squares)


def apply_changes(array: Array, tasks: Sequence[list[Gradient]]) -> Array:
    """Add each task's first change, then each one's second, however a step is split into tasks."""
    add = scatter_add_fixed_point if parallel.is_gpu() else scatter_add

    def add_scaled_rows(array: Array, part: Any) -> tuple[Array, None]:
        values = part.scales[..., None] * part.rows[:, None]  # (n, K, D)
        return add(array, part.ids.ravel(), values.reshape(-1, array.shape[1])), None

    for change in itertools.chain(*zip(*tasks, strict=True)):
        if change.scales is None:
            array = add(array, change.ids.ravel(), change.rows.reshape(-1, *array.shape[1:]))
        else:  # a part at a time, so that its values stay in the cache
            array, _ = jax.lax.scan(add_scaled_rows, array, change)
    return array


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
