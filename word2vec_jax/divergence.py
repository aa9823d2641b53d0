"""Reject a training run that has failed."""

from collections.abc import Iterable
from typing import Any

from word2vec_jax import limits
from word2vec_jax.errors import TrainingError

MAX_LOSS_RATIO = 1.5  # of the last epoch's loss to the untrained loss


def check_pair_count(pair_count: float, settings: str, remedy: str) -> None:
    if not pair_count:
        cause = f"no training pairs with {settings}"
        raise TrainingError(f"{cause}: put a sentence on each line, or {remedy}")


def check_finite(*results: Any) -> None:
    if not all(map(limits.is_finite, results)):
        raise TrainingError("training diverged (the loss or a weight is not finite): lower --lr")


def check_convergence(losses: list[float], untrained_loss: float, weights: Iterable) -> None:
    """Reject a finished run whose weights are not finite, or whose loss ended far too high."""
    check_finite(losses, *weights)
    if losses and losses[-1] > MAX_LOSS_RATIO * untrained_loss + 1e-3:
        evidence = f"the loss ended at {losses[-1]:.4g}, against {untrained_loss:.4g} untrained"
        raise TrainingError(f"training diverged ({evidence}): lower --lr")
