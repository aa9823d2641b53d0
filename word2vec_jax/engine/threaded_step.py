"""A training step on all cores of a CPU.

Threads compute the gradients of the step's parts, and then each updates one shard of a table. A
row receives its gradients in their order in the step, so the thread count changes nothing.
"""

import functools
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from word2vec_jax import device
from word2vec_jax.engine import adagrad, losses, parallel
from word2vec_jax.engine.losses import Gradient
from word2vec_jax.engine.types import Batch, Objective, Table, TreePaths

CORES_PER_SHARD = 2  # there are two tables
MAX_SHARDS = 2  # more add to the cost of each lookup, and make XLA round differently


def update_shard(
    shard: Table, number: int, gradients: list[Gradient], rate: Array, count: int
) -> Table:
    """Update shard `number` of `count`. The ids of the others become -1, which is dropped."""
    shard_gradients = [
        g._replace(ids=jnp.where(g.ids % count == number, g.ids // count, -1)) for g in gradients
    ]
    return adagrad.update_table(shard, shard_gradients, rate, adagrad.scatter_add)


@functools.lru_cache(4)
def compile_tasks(objective: Objective, shape: tuple[int, int], count: int) -> list[Callable]:
    """JAX keeps a function's programs for as long as it lives, so each run gets new functions."""
    jit = partial(jax.jit, compiler_options=device.get_compiler_options())
    return [
        jit(partial(losses.compute_gradients, objective=objective)),
        jit(partial(update_shard, count=count), donate_argnums=0),
    ]


def split_off_shard(table: Table, number: int, count: int) -> Table:
    """Shards are padded to one size, so that they share a compiled update."""
    shard = [array[number::count] for array in table]
    if len(shard[0]) * count < len(table.rows):
        shard = [
            np.concatenate([part, array[:1]]) for part, array in zip(shard, table, strict=True)
        ]
    return jax.device_put(Table(*shard), may_alias=False)


def join_shards(shards: tuple[Array, ...], row_count: int) -> np.ndarray:
    if len(shards) == 1:
        return np.asarray(shards[0])
    return np.stack(shards, axis=1).reshape(-1, *shards[0].shape[1:])[:row_count]


class ThreadedStepper:
    def __init__(self, tables: list[Table], paths: TreePaths | None, objective: Objective) -> None:
        self.paths = jax.device_put(paths)
        self.pool = parallel.create_pool()  # its threads exit when it is garbage-collected
        self.row_counts = [len(table.rows) for table in tables]
        count = int(np.clip(parallel.count_cores() // CORES_PER_SHARD, 1, MAX_SHARDS))
        self.compute_part, self.update_shard = compile_tasks(objective, tables[0].rows.shape, count)
        self.shards = [[split_off_shard(table, n, count) for n in range(count)] for table in tables]

    def run_step(self, parts: list[Batch], rate: float) -> np.ndarray:
        """Return the step's summed loss and its number of examples."""
        vectors, outputs = ([shard.rows for shard in shards] for shards in self.shards)

        def compute_gradients(
            part: Batch,
        ) -> tuple[np.ndarray, tuple[list[Gradient], list[Gradient]]]:
            sums, gradients = self.compute_part(vectors, outputs, self.paths, part)
            return np.asarray(sums), gradients  # this waits for the result

        def apply_gradients(task: tuple[int, int]) -> None:
            table, number = task
            shards, gradients = self.shards[table], [*part[table] for _, part in results]
            shard = self.update_shard(shards[number], number, gradients, np.float32(rate))
            shards[number] = jax.block_until_ready(shard)

        results = list(self.pool.map(compute_gradients, parts))
        list(self.pool.map(apply_gradients, np.ndindex(2, len(vectors))))
        return np.sum([sums for sums, _ in results], axis=0, dtype=np.float64)

    def get_tables(self) -> list[Table]:
        return [
            Table(*(join_shards(arrays, row_count) for arrays in zip(*shards, strict=True)))
            for shards, row_count in zip(self.shards, self.row_counts, strict=True)
        ]
