"""Check a teaching model's settings, and the array sizes that follow from them."""

from typing import Any

from word2vec_jax import argument_checks, limits
from word2vec_jax.schemas import CbowData


def check_cbow(data: CbowData, dim: int, batch_size: int, holdout: float, **settings: Any) -> None:
    """Check the settings of cbow.train, and the sizes that follow from them."""
    argument_checks.check_keys(
        data, ("Word2Idx", "centers"), "the result of dataprocessing.prepare"
    )
    V, N = len(data["Word2Idx"]), len(data["centers"])
    limits.check_table(V, dim, batch_size=batch_size, holdout=holdout, **settings)
    shape = min(batch_size, N), max(V, 2 * data["window"] * dim)  # scores, or rows of W1
    limits.check_size("a batch", shape, "lower --batch-size", limits.MAX_BATCH_ARRAY_SIZE)
    if holdout and not 0 < round(N * holdout) < N:
        raise ValueError(f"--holdout {holdout} cannot split {N} examples: give more text")
