"""A training step: each core computes the changes of some parts, and then the tables receive them.

A part's arithmetic and the order of the additions do not depend on the number of cores, so neither
does the result.
"""

import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from word2vec_jax import divergence, parallel
from word2vec_jax.engine import adagrad, huffman, losses, tuning
from word2vec_jax.engine.types import Batch, Objective, Plan, Table

# Level 3 unrolls the lookup of a row of under 80 numbers into code that is four times as slow.
CPU_OPTIONS = {"xla_backend_optimization_level": 2}
GPU_OPTIONS = {"xla_gpu_deterministic_ops": True}


def compute_part(
    objective: Objective, tables: list[Table], constants: Any, lr: Array, part: Batch
) -> tuple[Array, list[Sequence[losses.Gradient]]]:
    """Return [the summed loss, the number of examples], and the changes of the tables' arrays."""
    (vectors, outputs), (paths, step_counts) = (table.rows for table in tables), constants
    sums, gradients = losses.compute_gradients(vectors, outputs, paths, part, objective)
    mean_use = losses.weigh_uses(sums[1], objective) / part.ids.size
    damping = tuning.DAMPING["negative" if paths is None else "hierarchical"] * mean_use**2
    changes: list[Sequence[losses.Gradient]] = []
    for table, counts, table_gradients in zip(tables, step_counts, gradients, strict=True):
        state = table.accumulators, counts, damping, lr
        pairs = [adagrad.compute_change(gradient, *state) for gradient in table_gradients]
        changes += zip(*pairs, strict=True)  # those of the rows, then those of the accumulators
    return sums, changes


def compute_task(compute: Callable, buffers: Any, parts: Batch, *state: Any) -> Any:
    """Stack the results of some parts, in the buffers of the last step's results.

    A CPU takes one part at a time, so that a task allocates little. Many allocators return a large
    block to the system after each use, and then take a page fault for each of its pages.
    """
    if parallel.is_gpu():
        return jax.vmap(partial(compute, *state))(parts)

    def store_part(index: Array, buffers: Any) -> Any:
        results = compute(*state, jax.tree.map(lambda array: array[index], parts))
        store = partial(jax.lax.dynamic_update_index_in_dim, index=index, axis=0)
        return jax.tree.map(store, buffers, results)  # .at[index].set would compile bounds checks

    # An unsigned index compiles without the test for a negative one.
    return jax.lax.fori_loop(np.uint32(0), np.uint32(len(parts.ids)), store_part, buffers)


@functools.lru_cache(4)
def compile_step(objective: Objective, *shapes: object) -> tuple[Callable, Callable, Callable]:
    """JAX keeps a function's programs for as long as it lives, so each run gets new functions."""
    compute = jax.jit(partial(compute_part, objective))
    options = GPU_OPTIONS if parallel.is_gpu() else CPU_OPTIONS
    jit = partial(jax.jit, donate_argnums=0, compiler_options=options)
    return compute, jit(partial(compute_task, compute)), jit(partial(adagrad.apply_changes))


class Stepper:
    def __init__(self, tables: list[Table], plan: Plan) -> None:
        """The stepper copies the tables. Its threads exit when it is garbage-collected."""
        window, config = plan.data["window"], plan.config
        paths = None if plan.children is None else huffman.split_paths(plan.children)
        constants = paths, [counts.astype(np.float32) for counts in plan.step_counts]
        self.tables, self.constants = jax.device_put((tables, constants), may_alias=False)
        core_count = 1 if parallel.is_gpu() else parallel.count_cores()
        # XLA compiles a task of one part differently, which would round differently.
        self.task_size = max(math.ceil(plan.shape.parts / core_count), min(plan.shape.parts, 2))
        self.task_count = math.ceil(plan.shape.parts / self.task_size)
        # A NumPy scalar would make JAX compute in float64 under JAX_ENABLE_X64.
        settings = int(config.negative), float(config.offset), float(config.weight_decay)
        shapes = tables[0].rows.shape, plan.shape, parallel.is_gpu()
        functions = compile_step(Objective(config.model, window, *settings), *shapes)
        self.compute_part, self.compute_task, self.apply_changes = functions
        thread_count = max(self.task_count, 2 * len(tables))  # an update has a task for each array
        self.executors = [ThreadPoolExecutor(1) for _ in range(thread_count)]
        self.results: list[Any] = []

    def start_tasks(self, function: Callable, *iterables: Any) -> list[Any]:
        """Return arrays that JAX is still computing, so that Python can prepare the next tasks.

        JAX runs the programs of one thread in sequence, so each task starts from its own thread.
        """
        if self.task_count == 1:  # the caller's thread has its settings, such as jax.default_device
            return list(map(function, *iterables, strict=True))
        tasks = enumerate(zip(*iterables, strict=True))
        futures = [self.executors[index].submit(function, *arguments) for index, arguments in tasks]
        return [future.result() for future in futures]

    def run_step(self, parts: list[Batch], lr: float) -> np.ndarray:
        """Return the step's summed loss and its number of examples. The update may be pending."""
        state, size = (self.tables, self.constants, np.float32(lr)), self.task_size
        if not self.results:
            shapes = jax.eval_shape(self.compute_part, *state, parts[0])
            zeros = jax.tree.map(lambda array: np.zeros((size, *array.shape), array.dtype), shapes)
            self.results = jax.device_put([zeros] * self.task_count, may_alias=False)
        padding = parts[0]._replace(lines=np.full_like(parts[0].lines, -1))
        parts = parts + [padding] * (size * self.task_count - len(parts))

        def run_task(buffers: Any, start: int) -> Any:
            stacked = Batch(*map(np.array, zip(*parts[start : start + size], strict=True)))
            return self.compute_task(buffers, stacked, *state)

        self.results = self.start_tasks(run_task, self.results, range(0, len(parts), size))
        sums, changes = zip(*self.results, strict=True)
        arrays = [*table for table in self.tables]
        arrays = self.start_tasks(self.apply_changes, arrays, zip(*changes, strict=True))
        self.tables = [Table(*arrays[:2]), Table(*arrays[2:])]
        total = np.concatenate(sums).sum(axis=0, dtype=np.float64)
        divergence.check_finite(total)
        return total

    def get_tables(self) -> list[Table]:
        return jax.device_get(self.tables)
