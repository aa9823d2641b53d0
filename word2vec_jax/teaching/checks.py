"""Check the arguments of cbow.train against its data."""

from collections.abc import Mapping

import numpy as np

from word2vec_jax import argument_checks, limits
from word2vec_jax.errors import InputError
from word2vec_jax.schemas import CbowData, Params


def check_sizes(data: CbowData, dim: int, batch_size: int, holdout: float) -> None:
    argument_checks.check_keys(data, ("centers",), "the result of dataprocessing.prepare")
    limits.check_settings(dim=dim, batch_size=batch_size, holdout=holdout)
    V, N = len(data["Word2Idx"]), len(data["centers"])
    limits.check_table(V, dim, limits.MAX_SOFTMAX_TABLE_SIZE)
    shape = min(batch_size, N), max(V, 2 * data["window"] * dim)  # scores, or rows of W1
    limits.check_size("a batch", shape, "lower --batch-size", limits.MAX_BATCH_ARRAY_SIZE)
    if holdout and not 0 < round(N * holdout) < N:
        raise InputError(f"--holdout {holdout} cannot split {N} examples: use a longer text")


def copy_params(params: Params, V: int) -> Params:
    """Copy a caller's parameters, which training would otherwise overwrite."""
    if not isinstance(params, Mapping) or "W1" not in params or "words" in params:
        raise TypeError("params must be a dict of W1, b1, W2 and b2, as cbow.train returns first")
    if len(params["W1"]) != V:
        raise InputError(
            f"params has {len(params['W1'])} rows of W1 and the data has {V} words: "
            "pass the data that params was trained on"
        )
    return {name: np.array(value, np.float32) for name, value in params.items()}
