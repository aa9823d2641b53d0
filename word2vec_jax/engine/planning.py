"""Plan a run: which tokens subsampling keeps, the shape of a step, and the tree."""

import numpy as np

from word2vec_jax.engine import huffman
from word2vec_jax.engine.types import Config, Plan, StepShape, Word2VecData

GROUP_TOKENS = 128  # tokens that share their noise words
PART_TOKENS = {"negative": 2048, "hierarchical": 1024}  # one core's task, which fits its cache
STEP_PARTS = 8  # parts in a full step at up to 100 dimensions; larger steps give worse vectors
MIN_EPOCH_STEPS, MIN_RUN_STEPS = 10, 400  # a small corpus gets small steps, so as to get many


def get_keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Subsampling keeps a word of frequency f with probability sqrt(t / f) + t / f."""
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))


def choose_step_shape(kept_counts: np.ndarray, window: int, config: Config) -> StepShape:
    """The shape follows from the corpus alone, so the result is the same on any number of cores."""
    length = max(3 * window + 1, 8)
    if config.model == "cbow":  # longer rows cut fewer contexts, and cost CBOW little
        length *= 2
    # A noise word's update grows with negative, so above 5 fewer tokens share it.
    rows = max(int(GROUP_TOKENS * min(5 / config.negative, 1) ** 0.5 / length), 1)
    tokens = kept_counts.sum() * min(1 / MIN_EPOCH_STEPS, max(config.epochs, 1) / MIN_RUN_STEPS)
    divisor = np.clip((config.dim / 100) ** 0.5, 1, 2)  # longer vectors get more, smaller parts
    part_tokens = PART_TOKENS[config.loss] / divisor
    parts = min(int(np.ceil(tokens / part_tokens)), round(STEP_PARTS * divisor))
    groups = min(tokens / parts, part_tokens) / (rows * length)
    return StepShape(parts, max(int(groups), 1), rows, length)


def choose_tree(data: Word2VecData, kept_counts: np.ndarray) -> np.ndarray:
    """Rare words count as average ones, which bounds the depth.

    Ties go by first use in the text, so the rare words of one topic share their paths.
    """
    if model := data["initial_model"]:
        return model["children"]
    return huffman.build_tree(np.maximum(kept_counts, kept_counts.mean()), data["first_use"])


def plan_run(data: Word2VecData, config: Config) -> Plan:
    keep_probabilities = get_keep_probabilities(data["total_counts"], config.sample)
    kept_counts = keep_probabilities * data["counts"]
    shape = choose_step_shape(kept_counts, data["window"], config)
    children = choose_tree(data, kept_counts) if config.loss == "hierarchical" else None
    return Plan(keep_probabilities, kept_counts, shape, children)
