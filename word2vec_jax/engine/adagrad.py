"""The update: Adagrad with one accumulator for each row, so frequent words take smaller steps."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from word2vec_jax.engine.losses import Gradient
from word2vec_jax.engine.types import Table

type ScatterAdd = Callable[[Array, Array, Array], Array]  # array[ids] += values, with repeated ids


def scatter_add(array: Array, ids: Array, values: Array) -> Array:
    """Add in the order of the ids, and drop those that are out of range."""
    return array.at[ids].add(values, mode="drop", wrap_negative_indices=False)


def update_table(table: Table, gradients: list[Gradient], rate: Array, add: ScatterAdd) -> Table:
    ids = jnp.concatenate([gradient.ids.ravel() for gradient in gradients])
    squares = jnp.concatenate([gradient.squares.ravel() for gradient in gradients])
    rows, accumulators = table.rows, add(table.accumulators, ids, squares)
    for gradient in gradients:
        rates = rate * jax.lax.rsqrt(accumulators.at[gradient.ids].get(mode="clip"))
        changes = -(rates * gradient.scales)[..., None] * gradient.rows[:, None]  # (n, K, D)
        rows = add(rows, gradient.ids.ravel(), changes.reshape(-1, rows.shape[1]))
    return Table(rows, accumulators)
