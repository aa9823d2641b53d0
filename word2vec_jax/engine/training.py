"""word2vec's training loop: initialize or restore the state, run the epochs, build the results."""

import itertools
import json
import os
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from word2vec_jax import device, divergence, progress_bars
from word2vec_jax.engine import batching, checkpoints, fused_step, huffman
from word2vec_jax.engine.threaded_step import ThreadedStepper
from word2vec_jax.engine.types import Batch, Config, Objective, Table, Word2VecData
from word2vec_jax.schemas import Report, StrPath

type Stepper = ThreadedStepper | fused_step.FusedStepper

TOP_NODES = 32  # tree nodes that are scored for every token, and so need no lookup
STEPS_PER_CHECK = 32  # between checks of the loss, each of which waits for a GPU
INITIAL_RANGE = {"negative": 1.0, "hierarchical": 2.5}  # of an input vector's numbers, x sqrt(dim)
STEP_DAMPING = {"negative": 2.0, "hierarchical": 1.0}  # the weight of uses**2 in an accumulator
HISTORY_DAMPING = 3.0  # the weight of an --init-from model's counts in an accumulator


def build_tree(data: Word2VecData, kept_counts: np.ndarray) -> np.ndarray:
    """Rare words count as average ones, which bounds the depth. Ties go by first use in the text,
    so the rare words of one topic share their paths."""
    if model := data["initial_model"]:
        return model["children"]
    return huffman.build_tree(np.maximum(kept_counts, kept_counts.mean()), data["first_use"])


def get_old_counts(data: Word2VecData) -> np.ndarray:
    """Each word's count in the --init-from model, or 0."""
    counts = model["counts"] if (model := data["initial_model"]) else np.zeros(0, np.int64)
    return np.pad(counts, (0, len(data["counts"]) - len(counts)))


def init_tables(
    data: Word2VecData, config: Config, step_uses: np.ndarray, children: np.ndarray | None
) -> list[Table]:
    """Small input vectors and zero output vectors. step_uses: each word's count in a step."""
    model = data["initial_model"]
    tables = []
    for tree in (None, children):
        uses, history = (
            counts if tree is None else huffman.sum_node_weights(tree, counts)
            for counts in (step_uses, get_old_counts(data))
        )
        # All uses of a row in a step move it at once, so Adagrad starts as if it had seen such a
        # step. A model holds no accumulators, but they grow with its counts.
        accumulators = 1 + STEP_DAMPING[config.loss] * uses**2 + HISTORY_DAMPING * history
        rows = np.zeros((len(uses), config.dim), np.float32)
        tables.append(Table(rows, accumulators.astype(np.float32)))
    vectors = np.random.default_rng(config.seed).random(dtype=np.float32, out=tables[0].rows)
    vectors -= 0.5
    vectors *= INITIAL_RANGE[config.loss] / config.dim**0.5
    if model:
        vectors[: len(model["vectors"])] = model["vectors"]
        tables[1].rows[: len(model["outputs"])] = model["outputs"]
    return tables


def compute_untrained_loss(config: Config, uses: np.ndarray, children: np.ndarray | None) -> float:
    """The loss of an example when all output vectors are zero."""
    if children is not None:
        return np.log(2) * huffman.sum_node_weights(children, uses).sum() / uses.sum()
    return np.logaddexp(0, config.offset) + config.negative * np.logaddexp(0, -config.offset)


def run_epoch(
    stepper: Stepper,
    steps: Iterable[tuple[list[Batch], float]],
    data: Word2VecData,
    config: Config,
    epoch: int,
) -> float:
    """Return the mean loss of the examples. The rate falls as sqrt(1 - the run's progress)."""
    sums, words = np.zeros(2), int(data["counts"].sum())
    remaining = words * (config.epochs - epoch + 1)  # so that the bar estimates the run's end
    with progress_bars.create_progress_bar(f"Epoch {epoch}", remaining) as bar:
        for group in itertools.batched(steps, STEPS_PER_CHECK, strict=False):
            results = []
            for step, fraction in group:
                progress = (epoch - 1 + fraction) / config.epochs
                results.append(stepper.run_step(step, config.lr * (1 - progress) ** 0.5))
            sums += np.sum(jax.device_get(results), axis=0, dtype=np.float64)
            divergence.check_finite(sums)
            bar.update(int(fraction * words) - bar.n)
    settings = f"min_count={data['settings']['min_count']} and sample={config.sample:.3g}"
    divergence.check_pair_count(sums[1], settings, "lower --min-count or raise --sample")
    return float(sums[0] / sums[1])


def run_training(
    data: Word2VecData, config: Config, checkpoint: StrPath | None, report: Report
) -> dict[str, Any]:
    """Train, from the checkpoint if it exists. Return the results under their keys in a model."""
    keep = batching.get_keep_probabilities(data["counts"], config.sample)
    kept_counts = keep * data["counts"]
    shape = batching.choose_step_shape(kept_counts, data["window"], config)
    children = build_tree(data, kept_counts) if config.loss == "hierarchical" else None
    paths = None if children is None else huffman.split_paths(children, TOP_NODES)
    tables = init_tables(data, config, kept_counts / kept_counts.sum() * np.prod(shape), children)
    losses: list[float] = []
    if checkpoint and os.path.exists(checkpoint):
        checkpoints.restore_tables(checkpoint, tables)
        losses = checkpoints.load_settings(checkpoint)["losses"].tolist()

    settings = config.negative, config.offset, config.weight_decay
    is_fused = shape.parts == 1 or device.is_gpu()
    stepper_type = fused_step.FusedStepper if is_fused else ThreadedStepper
    stepper = stepper_type(tables, paths, Objective(config.model, data["window"], *settings))
    del tables  # the stepper has its own copy
    for epoch in range(len(losses) + 1, config.epochs + 1):
        steps = batching.generate_steps(data, keep, shape, config, epoch)
        losses.append(run_epoch(stepper, steps, data, config, epoch))
        if epoch == config.epochs:
            untrained_loss = compute_untrained_loss(config, kept_counts, children)
            divergence.check_convergence(
                losses, untrained_loss, *itertools.chain(*stepper.get_tables())
            )
        if checkpoint:
            checkpoints.save_checkpoint(checkpoint, data, config, stepper.get_tables(), losses)
        report(epoch, losses[-1])

    vectors, outputs = (table.rows for table in stepper.get_tables())
    results: dict[str, Any] = {"model": config.model, "loss": config.loss, "losses": losses}
    results |= {
        "vectors": vectors,
        "outputs": outputs,
        "counts": data["counts"] + get_old_counts(data),
    }
    if children is None:
        results |= {"negative": config.negative, "offset": config.offset}
    else:
        results["children"] = children
    if data["phrases"]:
        results["phrases"] = json.dumps(data["phrases"], ensure_ascii=False)
    return results
