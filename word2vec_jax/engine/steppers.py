"""Select the implementation of a training step."""

from word2vec_jax import allocator, device
from word2vec_jax.engine import huffman
from word2vec_jax.engine.fused_step import FusedStepper
from word2vec_jax.engine.threaded_step import ThreadedStepper
from word2vec_jax.engine.types import Config, Objective, Plan, Table

TOP_NODES = 32  # tree nodes that are scored for every token, and so need no lookup


def create_stepper(
    tables: list[Table], window: int, config: Config, plan: Plan
) -> FusedStepper | ThreadedStepper:
    """The stepper copies the tables."""
    allocator.retain_freed_memory()
    paths = None if plan.children is None else huffman.split_paths(plan.children, TOP_NODES)
    # A NumPy scalar would make JAX compute in float64 under JAX_ENABLE_X64.
    constants = int(config.negative), float(config.offset), float(config.weight_decay)
    objective = Objective(config.model, window, *constants)
    stepper_type = FusedStepper if plan.shape.parts == 1 or device.is_gpu() else ThreadedStepper
    return stepper_type(tables, paths, objective)
