"""Follow a run: show its progress, average an epoch's loss, and detect a failure."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from word2vec_jax import divergence, progress_bars
from word2vec_jax.engine import huffman, planning
from word2vec_jax.engine.types import Config, Plan, Table, Word2VecData


def show_progress[T](
    steps: Iterable[tuple[T, float]], data: Word2VecData, config: Config, epoch: int
) -> Iterator[tuple[T, float]]:
    """Pass on an epoch's steps. The bar counts the words up to the end of the run."""
    word_count = int(data["counts"].sum())
    total = word_count * (config.epochs - epoch + 1)
    with progress_bars.create_progress_bar(f"Epoch {epoch}", total) as bar:
        for step, epoch_fraction in steps:
            bar.update(int(epoch_fraction * word_count) - bar.n)
            yield step, epoch_fraction


def compute_untrained_loss(config: Config, plan: Plan) -> float:
    """The loss of an example when all output vectors are zero."""
    if plan.children is None:
        return np.logaddexp(0, config.offset) + config.negative * np.logaddexp(0, -config.offset)
    node_counts = huffman.sum_node_weights(plan.children, plan.kept_counts)
    return np.log(2) * node_counts.sum() / plan.kept_counts.sum()


def compute_mean_loss(sums: np.ndarray, losses: list[float], config: Config, plan: Plan) -> float:
    """An epoch that subsampling leaves without examples changes nothing, and so not the loss."""
    loss_sum, example_count = sums
    if example_count:
        return float(loss_sum / example_count)
    return losses[-1] if losses else float(compute_untrained_loss(config, plan))


def check_result(
    losses: list[float], tables: list[Table], data: Word2VecData, config: Config, plan: Plan
) -> None:
    """Reject a finished run that had no example in any epoch, or that diverged."""
    untrained_loss = compute_untrained_loss(config, plan)
    planning.check_pairs(any(loss != untrained_loss for loss in losses), data, config)
    divergence.check_convergence(losses, untrained_loss, itertools.chain(*tables))
