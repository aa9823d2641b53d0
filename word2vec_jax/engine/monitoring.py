"""Follow a run: sum an epoch's loss, show its progress, and detect divergence."""

import itertools
from typing import Any, Self

import numpy as np

from word2vec_jax import divergence, progress_bars
from word2vec_jax.engine import huffman
from word2vec_jax.engine.types import Config, Plan, Table, Word2VecData

STEPS_PER_CHECK = 32  # between checks of the loss, each of which waits for a GPU


class EpochMonitor:
    def __init__(self, data: Word2VecData, config: Config, epoch: int) -> None:
        self.settings = f"min_count={data['settings'].min_count} and sample={config.sample:.3g}"
        self.word_count = int(data["counts"].sum())
        remaining = self.word_count * (config.epochs - epoch + 1)  # so the bar shows the run's end
        self.bar = progress_bars.create_progress_bar(f"Epoch {epoch}", remaining)
        self.sums, self.pending = np.zeros(2), list[Any]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()

    def record_step(self, sums: Any, epoch_fraction: float) -> None:
        """sums: the step's summed loss and its number of examples."""
        self.pending.append(sums)
        if len(self.pending) == STEPS_PER_CHECK:
            self.add_pending_sums()
            self.bar.update(int(epoch_fraction * self.word_count) - self.bar.n)

    def add_pending_sums(self) -> None:
        self.sums += np.array(self.pending, np.float64).sum(axis=0)
        self.pending.clear()
        divergence.check_finite(self.sums)

    def compute_mean_loss(self, earlier_losses: list[float]) -> float:
        self.add_pending_sums()
        loss, example_count = self.sums
        if earlier_losses and not example_count:  # subsampling can empty an epoch of a few lines
            return earlier_losses[-1]
        remedy = "lower --min-count or raise --sample"
        divergence.check_pair_count(example_count, self.settings, remedy)
        return float(loss / example_count)


def check_convergence(losses: list[float], tables: list[Table], config: Config, plan: Plan) -> None:
    """Compare the last loss with that of an example when all output vectors are zero."""
    if plan.children is None:
        noise_loss = config.negative * np.logaddexp(0, -config.offset)
        untrained_loss = np.logaddexp(0, config.offset) + noise_loss
    else:
        node_counts = huffman.sum_node_weights(plan.children, plan.kept_counts)
        untrained_loss = np.log(2) * node_counts.sum() / plan.kept_counts.sum()
    divergence.check_convergence(losses, untrained_loss, *itertools.chain(*tables))
