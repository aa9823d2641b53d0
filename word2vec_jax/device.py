"""The device on which JAX computes."""

lazy import jax


def is_gpu() -> bool:
    return jax.default_backend() != "cpu"
