"""The loss of the examples that are held out of training."""

from collections.abc import Callable

import jax
import numpy as np

from word2vec_jax.schemas import Params
from word2vec_jax.teaching.batches import Examples

EVALUATION_SIZE = 2_000_000  # numbers in a batch


def evaluate(loss: Callable[..., jax.Array], params: Params, examples: Examples) -> list[float]:
    """Return [the mean loss], or [] if there are no examples."""
    (N, V), total = examples.x.shape, 0.0
    batch_size = max(EVALUATION_SIZE // V, 1)
    for start in range(0, N, batch_size):
        batch = (rows[start : start + batch_size] for rows in examples)
        x, y = (rows if isinstance(rows, np.ndarray) else rows.toarray() for rows in batch)
        total += float(jax.jit(loss)(params, x, y)) * len(x)
    return [total / N] if N else []
