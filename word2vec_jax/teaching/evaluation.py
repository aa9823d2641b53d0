"""The loss of the examples that are held out of training."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax

from word2vec_jax.schemas import Params
from word2vec_jax.teaching import batches
from word2vec_jax.teaching.batches import Examples

BATCH_SIZE = 128


@partial(jax.jit, static_argnames="loss")
def compute_batch_loss(loss: Callable[..., jax.Array], params: Params, x: Any, y: Any) -> jax.Array:
    return loss(params, *batches.expand_batch(x, y))


def compute_holdout_loss(
    loss: Callable[..., jax.Array], params: Params, examples: Examples
) -> list[float]:
    """Return [the mean loss], or [] if there are no examples."""
    N, total = len(examples.x), 0.0
    for start in range(0, N, BATCH_SIZE):
        x, y = (rows[start : start + BATCH_SIZE] for rows in examples)
        total += float(compute_batch_loss(loss, params, x, y)) * len(x)
    return [total / N] if N else []
