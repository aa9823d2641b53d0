"""Prepare a run: which tokens subsampling keeps, the shape of a step, the tree, and the tables."""

import numpy as np

from word2vec_jax import divergence
from word2vec_jax.engine import huffman, tuning
from word2vec_jax.engine.types import Config, Plan, Table, Word2VecData


def check_pairs(has_pairs: bool, data: Word2VecData, config: Config) -> None:
    settings = f"min_count={data['settings'].min_count} and sample={config.sample:.3g}"
    divergence.check_pair_count(has_pairs, settings, "lower --min-count or raise --sample")


def plan_run(data: Word2VecData, config: Config) -> Plan:
    keep = tuning.get_keep_probabilities(data["total_counts"], config.sample)
    check_pairs(keep @ data["paired_counts"] * max(config.epochs, 1) >= 1, data, config)
    kept_counts, model = keep * data["counts"], data["initial_model"]
    shape = tuning.choose_step_shape(kept_counts.sum(), data["window"], config)
    input_uses = kept_counts / kept_counts.sum()  # of each row, for one token
    # Noise from a short new text alone would push its words away from their own contexts.
    noise_weights = data["total_counts"] ** config.noise_exponent

    if config.loss == "negative":
        tree, noise_fractions = None, noise_weights / noise_weights.sum()
        output_uses = input_uses + tuning.NOISE_USES * config.negative * noise_fractions
        target_loss, noise_loss = np.logaddexp(0, config.offset), np.logaddexp(0, -config.offset)
        untrained_loss = target_loss + config.negative * noise_loss
    else:
        # Rare words count as average ones, which bounds the depth. Ties go by first use in the
        # text, so the rare words of one topic share their paths.
        weights = np.maximum(kept_counts, kept_counts.mean())
        tree = model["children"] if model else huffman.build_tree(weights, data["first_use"])
        output_uses = huffman.sum_node_weights(tree, input_uses)
        untrained_loss = np.log(2) * output_uses.sum()
    step_tokens = shape.parts * shape.groups * shape.rows * shape.length
    step_counts = [uses * step_tokens for uses in (input_uses, output_uses)]
    return Plan(data, config, keep, noise_weights, shape, tree, step_counts, float(untrained_loss))


def init_tables(plan: Plan) -> list[Table]:
    """Small input vectors and zero output vectors, or those of the initial model."""
    data, config = plan.data, plan.config
    prior_counts = output_counts = data["total_counts"] - data["counts"]
    if plan.children is not None:
        output_counts = huffman.sum_node_weights(plan.children, prior_counts)
    vectors = np.random.default_rng(config.seed).random((len(prior_counts), config.dim), np.float32)
    vectors -= 0.5
    vectors *= tuning.INITIAL_RANGE / config.dim**0.5
    outputs = np.zeros((len(output_counts), config.dim), np.float32)
    if model := data["initial_model"]:
        vectors[: len(model["vectors"])] = model["vectors"]
        outputs[: len(model["outputs"])] = model["outputs"]
    return [  # a model contains no accumulators, but they grow with its counts
        Table(rows, (1 + tuning.PRIOR_COUNT_WEIGHT * counts).astype(np.float32))
        for rows, counts in ((vectors, prior_counts), (outputs, output_counts))
    ]
