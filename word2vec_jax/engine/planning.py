"""Plan a run: which tokens subsampling keeps, the shape of a step, and the tree."""

import numpy as np

from word2vec_jax import divergence
from word2vec_jax.engine import huffman, tuning
from word2vec_jax.engine.types import Config, Plan, Word2VecData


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
    keep_probabilities = tuning.get_keep_probabilities(data["total_counts"], config.sample)
    kept_counts = keep_probabilities * data["counts"]
    paired_token_count = keep_probabilities @ data["paired_counts"] * max(config.epochs, 1)
    check_pairs(paired_token_count >= 1, data, config)
    shape = tuning.choose_step_shape(kept_counts.sum(), data["window"], config)
    children = choose_tree(data, kept_counts) if config.loss == "hierarchical" else None
    # Noise from a short new text alone would push its words away from their own contexts.
    noise_weights = data["total_counts"] ** config.noise_exponent

    input_uses = kept_counts / kept_counts.sum()  # of each row, for one token
    output_uses = sum_output_counts(input_uses, children)
    if config.loss == "negative":
        noise_fractions = noise_weights / noise_weights.sum()
        output_uses = input_uses + tuning.count_noise_uses(config.negative) * noise_fractions
    step_counts = [uses * shape.token_count for uses in (input_uses, output_uses)]
    return Plan(keep_probabilities, kept_counts, noise_weights, shape, children, step_counts)
