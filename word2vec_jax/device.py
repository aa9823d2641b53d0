"""The device on which JAX computes."""

lazy import jax


def is_gpu() -> bool:
    return jax.default_backend() != "cpu"


def get_compiler_options() -> dict[str, bool] | None:
    """The options for word2vec's step."""
    return {"xla_gpu_deterministic_ops": True} if is_gpu() else None
