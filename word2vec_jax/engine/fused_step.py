"""A training step as one compiled program: for a GPU, and for steps too small to split."""

import functools
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from word2vec_jax import device
from word2vec_jax.engine import adagrad, losses
from word2vec_jax.engine.types import Batch, Objective, Table, TreePaths


def scatter_add_fixed_point(array: Array, ids: Array, values: Array) -> Array:
    """array[ids] += values, in parallel and repeatably.

    A GPU adds the values for one id in no fixed order, and a floating-point sum depends on the
    order. An integer sum does not, so they are summed in fixed point, at the id's last position.
    """
    positions, zeros = jnp.arange(len(ids), dtype=jnp.int32), jnp.zeros(len(ids), jnp.int32)
    last_positions = jnp.zeros(len(array), jnp.int32).at[ids].max(positions)[ids]
    matrix = values.reshape(len(ids), -1)
    _, exponents = jnp.frexp(abs(matrix).max(axis=1) + 1e-20)
    bounds = zeros.at[last_positions].add(1) * jnp.exp2(
        (zeros - 99).at[last_positions].max(exponents).astype("f4")
    )
    units = bounds[:, None] / 2**30  # so that no sum overflows
    integers = jnp.round(matrix / units[last_positions]).astype(jnp.int32)
    sums = (jnp.zeros_like(integers).at[last_positions].add(integers) * units).reshape(values.shape)
    unique_ids = jnp.where(last_positions == positions, ids, len(array) + positions)
    return array.at[unique_ids].add(sums, mode="drop", unique_indices=True)


def compute_step(
    tables: list[Table],
    paths: TreePaths | None,
    parts: Batch,
    rate: Array,
    objective: Objective,
    add: adagrad.ScatterAdd,
) -> tuple[list[Table], Array]:
    compute = partial(losses.compute_gradients, *([table.rows] for table in tables), paths)
    sums, gradients = jax.vmap(lambda part: compute(part, objective))(parts)
    gradients = jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2), gradients)
    tables = [adagrad.update_table(t, g, rate, add) for t, g in zip(tables, gradients, strict=True)]
    return tables, sums.sum(axis=0)


@functools.lru_cache(4)
def compile_step(objective: Objective, shape: tuple[int, int], is_gpu: bool) -> Callable:
    """JAX keeps a function's programs for as long as it lives, so each run gets a new function."""
    add = scatter_add_fixed_point if is_gpu else adagrad.scatter_add
    step = partial(compute_step, objective=objective, add=add)
    return jax.jit(step, donate_argnums=0, compiler_options=device.get_compiler_options())


class FusedStepper:
    def __init__(self, tables: list[Table], paths: TreePaths | None, objective: Objective) -> None:
        self.tables, self.paths = jax.device_put((tables, paths), may_alias=False)
        self.compute_step = compile_step(objective, tables[0].rows.shape, device.is_gpu())

    def run_step(self, parts: list[Batch], rate: float) -> Array:
        """Return the step's summed loss and its number of examples, without waiting for them."""
        batch = Batch(*map(np.stack, zip(*parts, strict=True)))
        self.tables, sums = self.compute_step(self.tables, self.paths, batch, np.float32(rate))
        return sums

    def get_tables(self) -> list[Table]:
        return jax.device_get(self.tables)
