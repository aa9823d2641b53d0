"""The device on which JAX computes."""

from typing import Any

lazy import jax

CPU_OPTIONS = {"xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"}  # 1.6x for a tree
GPU_OPTIONS = {"xla_gpu_deterministic_ops": True}


def is_gpu() -> bool:
    return jax.default_backend() != "cpu"


def get_compiler_options() -> dict[str, Any] | None:
    """The options for word2vec's step, or None if this version of XLA rejects them."""
    options: dict[str, Any] = GPU_OPTIONS if is_gpu() else CPU_OPTIONS
    try:
        jax.jit(abs, compiler_options=options).lower(1.0).compile()
    except jax.errors.JaxRuntimeError:
        return None
    return options
