"""Plan a run: which tokens subsampling keeps, the shape of a step, and the tree."""

import numpy as np

from word2vec_jax import divergence
from word2vec_jax.engine import huffman
from word2vec_jax.engine.types import Config, Plan, StepShape, Word2VecData

GROUP_TOKENS = 128  # tokens that share their noise words
NOISE_WORDS = 48  # for a group; fewer give worse vectors
BASE_NEGATIVE = 5  # the setting of negative for which those two were chosen
PART_TOKENS = 512  # tokens that a core computes at a time, which fit its cache
STEP_TOKENS = {"negative": 16_384, "hierarchical": 8192}
MIN_EPOCH_STEPS, MIN_RUN_STEPS = 10, 400  # a small corpus gets smaller steps, so as to get many
# To amortize a step's fixed cost, STEP_TOKENS grows as sqrt(run_tokens / GROWTH_TOKENS).
GROWTH_TOKENS, MAX_STEP_GROWTH = {"negative": 4e6, "hierarchical": 1e7}, 4


def get_keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Subsampling keeps a word of frequency f with probability sqrt(t / f) + t / f."""
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))


def get_dim_factor(dim: int) -> float:
    """Above 100 dimensions, noise costs more and helps less, and a lower rate is enough."""
    return float(np.clip((dim / 100) ** 0.37, 1, 1.5))


def choose_step_shape(kept_counts: np.ndarray, window: int, config: Config) -> StepShape:
    """The shape follows from the corpus alone, so the result is the same on any number of cores."""
    run_tokens = kept_counts.sum() * max(config.epochs, 1)
    growth = np.clip(int((run_tokens / GROWTH_TOKENS[config.loss]) ** 0.5), 1, MAX_STEP_GROWTH)
    limits = kept_counts.sum() / MIN_EPOCH_STEPS, run_tokens / MIN_RUN_STEPS
    tokens = min(STEP_TOKENS[config.loss] * growth, *limits)
    parts = int(np.ceil(tokens / PART_TOKENS))

    length = max(3 * window + 1, 8)
    if config.model == "cbow":  # longer rows cut fewer contexts, and cost CBOW little
        length *= 2
    dim_factor = get_dim_factor(config.dim)
    # A noise word's update grows with negative, so above BASE_NEGATIVE fewer tokens share it.
    group_tokens = GROUP_TOKENS * dim_factor**2 * min(BASE_NEGATIVE / config.negative, 1) ** 0.5
    part_rows = max(int(max(tokens / parts, group_tokens) / length), 1)
    groups = min(max(round(part_rows * length / group_tokens), 1), part_rows)
    noise_words = round(NOISE_WORDS / dim_factor) if config.loss == "negative" else 0
    return StepShape(parts, groups, part_rows // groups, length, noise_words)


def choose_tree(data: Word2VecData, kept_counts: np.ndarray) -> np.ndarray:
    """Rare words count as average ones, which bounds the depth.

    Ties go by first use in the text, so the rare words of one topic share their paths.
    """
    if model := data["initial_model"]:
        return model["children"]
    return huffman.build_tree(np.maximum(kept_counts, kept_counts.mean()), data["first_use"])


def check_pairs(has_pairs: bool, data: Word2VecData, config: Config) -> None:
    settings = f"min_count={data['settings'].min_count} and sample={config.sample:.3g}"
    divergence.check_pair_count(has_pairs, settings, "lower --min-count or raise --sample")


def sum_output_counts(counts: np.ndarray, children: np.ndarray | None) -> np.ndarray:
    """From each word's count to each output vector's."""
    return counts if children is None else huffman.sum_node_weights(children, counts)


def plan_run(data: Word2VecData, config: Config) -> Plan:
    keep_probabilities = get_keep_probabilities(data["total_counts"], config.sample)
    kept_counts = keep_probabilities * data["counts"]
    paired_token_count = keep_probabilities @ data["paired_counts"] * max(config.epochs, 1)
    check_pairs(paired_token_count >= 1, data, config)
    shape = choose_step_shape(kept_counts, data["window"], config)
    children = choose_tree(data, kept_counts) if config.loss == "hierarchical" else None
    # Noise from a short new text alone would push its words away from their own contexts.
    noise_weights = data["total_counts"] ** config.noise_exponent

    input_uses = kept_counts / kept_counts.sum()  # of each row, for one token
    output_uses = sum_output_counts(input_uses, children)
    if config.loss == "negative":
        # A token's noise draws count too, weighted by negative as their gradient is.
        noise_uses = NOISE_WORDS / GROUP_TOKENS * config.negative / BASE_NEGATIVE
        output_uses = input_uses + noise_uses * noise_weights / noise_weights.sum()
    step_counts = [uses * shape.token_count for uses in (input_uses, output_uses)]
    return Plan(keep_probabilities, kept_counts, noise_weights, shape, children, step_counts)
