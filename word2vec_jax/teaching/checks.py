"""Check a teaching model's settings, and the array sizes that follow from them."""

from collections.abc import Mapping

import numpy as np

from word2vec_jax import argument_checks, limits
from word2vec_jax.errors import InputError
from word2vec_jax.schemas import CbowData, Params


def check_cbow(
    data: CbowData,
    epochs: int | None,
    dim: int,
    batch_size: int,
    optimizer: str,
    lr: float | None,
    seed: int,
    holdout: float,
) -> None:
    """Check the arguments of cbow.train."""
    argument_checks.check_keys(data, ("centers",), "the result of dataprocessing.prepare")
    limits.check_settings(batch_size=batch_size, optimizer=optimizer, holdout=holdout)
    V, N = len(data["Word2Idx"]), len(data["centers"])
    check_softmax_model(V, epochs, dim, lr, seed)
    shape = min(batch_size, N), max(V, 2 * data["window"] * dim)  # scores, or rows of W1
    limits.check_size("a batch", shape, "lower --batch-size", limits.MAX_BATCH_ARRAY_SIZE)
    if holdout and not 0 < round(N * holdout) < N:
        raise InputError(f"--holdout {holdout} cannot split {N} examples: use a longer text")


def check_softmax_model(V: int, epochs: int | None, dim: int, lr: float | None, seed: int) -> None:
    """Check the settings that both teaching models have."""
    limits.check_settings(epochs=epochs, dim=dim, lr=lr, seed=seed)
    limits.check_table(V, dim, limits.MAX_SOFTMAX_TABLE_SIZE)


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
