"""Default learning rates for cbow.py, and Optax's alternatives to its SGD step."""

from collections.abc import Callable
from typing import Any

import jax
lazy import optax  # optional: SGD never loads it

from word2vec_jax.schemas import Params
from word2vec_jax.teaching import batches

RATES = {"sgd": 1.0, "adam": 0.003, "rmsprop": 0.003}  # at FULL_RATE_BATCH_SIZE or more
FULL_RATE_BATCH_SIZE = 128


def choose_lr(optimizer: str, batch_size: int) -> float:
    """A smaller batch has a noisier gradient, and more steps in an epoch, so it gets a lower rate.

    The rate of SGD scales with the batch size, and that of the others with its square root.
    """
    scale = min(batch_size / FULL_RATE_BATCH_SIZE, 1)
    return RATES[optimizer] * (scale if optimizer == "sgd" else scale**0.5)


def create_update(
    optimizer: str, sgd_step: batches.Step, loss: Callable[..., Any], params: Params
) -> batches.Step:
    """Return sgd_step, or a replacement that keeps Optax's state between calls."""
    if optimizer == "sgd":
        return batches.wrap_step(sgd_step)
    # optax.adam and optax.rmsprop are these, followed by a multiplication with -lr.
    transform = optax.scale_by_adam() if optimizer == "adam" else optax.scale_by_rms()
    optimizer_state = transform.init(params)

    @batches.wrap_step
    @jax.jit
    def update(params_and_state: tuple, x: Any, y: Any, lr: float) -> tuple[tuple, Any]:
        params, state = params_and_state
        batch_loss, grads = jax.value_and_grad(loss)(params, x, y)
        updates, state = transform.update(grads, state)
        return ({name: params[name] - lr * updates[name] for name in params}, state), batch_loss

    def step(params: Params, x: Any, y: Any, lr: float) -> tuple[Params, Any]:
        nonlocal optimizer_state
        (params, optimizer_state), batch_loss = update((params, optimizer_state), x, y, lr)
        return params, batch_loss

    return step
