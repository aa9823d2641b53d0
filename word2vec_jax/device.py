"""The device on which JAX computes."""

from typing import Any

lazy import jax

GPU_OPTIONS = {"xla_gpu_deterministic_ops": True}


def is_gpu() -> bool:
    return jax.default_backend() != "cpu"


def get_compiler_options() -> dict[str, Any] | None:
    """The options for word2vec's step: none on a CPU, or if this version of XLA rejects them."""
    if not is_gpu():
        return None
    try:
        jax.jit(abs, compiler_options=GPU_OPTIONS).lower(1.0).compile()
    except jax.errors.JaxRuntimeError:
        return None
    return GPU_OPTIONS
