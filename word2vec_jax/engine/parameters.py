"""The two tables: their initial values, and the model that they become."""

import json
from typing import Any

import numpy as np

from word2vec_jax.engine import planning
from word2vec_jax.engine.types import Config, Plan, Table, Word2VecData

INITIAL_RANGE = {"negative": 1.6, "hierarchical": 2.5}  # of an input vector's numbers, x sqrt(dim)
STEP_COUNT_WEIGHT = {"negative": 6.0, "hierarchical": 1.0}  # in an initial accumulator
BASE_PAIR_WEIGHT = 6  # window + 1 at window=5, for which STEP_COUNT_WEIGHT was tuned
PRIOR_COUNT_WEIGHT = 15.0


def init_table(
    step_counts: np.ndarray, prior_counts: np.ndarray, config: Config, plan: Plan
) -> Table:
    """Zero rows, for their counts in one step and in the initial model.

    All uses of a row in a step move it at once, so Adagrad starts as if it had seen such a step.
    A model contains no accumulators, but they grow with its counts.
    """
    # In a step above STEP_TOKENS, STEP_COUNT_WEIGHT would slow the learning, so it falls by up to
    # half. With a lower weight, the loss oscillates on a tiny vocabulary. It is never below 1.
    size_ratio = plan.shape.token_count / planning.STEP_TOKENS[config.loss]
    step_terms = max(STEP_COUNT_WEIGHT[config.loss] / np.clip(size_ratio, 1, 2), 1) * step_counts**2
    accumulators = 1 + step_terms + PRIOR_COUNT_WEIGHT * prior_counts
    rows = np.zeros((len(step_counts), config.dim), np.float32)
    return Table(rows, accumulators.astype(np.float32))


def init_tables(data: Word2VecData, config: Config, plan: Plan) -> list[Table]:
    """Small input vectors and zero output vectors, or those of the initial model."""
    # In skip-gram, a use sums the gradients of pairs whose weights add up to window + 1.
    use_weight = (
        max((data["window"] + 1) / BASE_PAIR_WEIGHT, 1) if config.model == "skipgram" else 1
    )
    input_counts, output_counts = (use_weight * counts for counts in plan.step_counts)
    prior_counts = data["total_counts"] - data["counts"]
    inputs = init_table(input_counts, prior_counts, config, plan)
    prior_counts = planning.sum_output_counts(prior_counts, plan.children)
    outputs = init_table(output_counts, prior_counts, config, plan)

    vectors = np.random.default_rng(config.seed).random(dtype=np.float32, out=inputs.rows)
    vectors -= 0.5
    vectors *= INITIAL_RANGE[config.loss] / config.dim**0.5
    if model := data["initial_model"]:
        vectors[: len(model["vectors"])] = model["vectors"]
        outputs.rows[: len(model["outputs"])] = model["outputs"]
    return [inputs, outputs]


def export_tables(
    tables: list[Table], data: Word2VecData, config: Config, plan: Plan
) -> dict[str, Any]:
    """The vectors and the settings that give them meaning, under their keys in a model."""
    results = {
        "model": config.model,
        "loss": config.loss,
        "vectors": tables[0].rows,
        "outputs": np.array(tables[1].rows),
        "counts": data["total_counts"],
    }
    if plan.children is None:
        results |= {
            name: getattr(config, name) for name in ("negative", "offset", "noise_exponent")
        }
    else:
        results["children"] = plan.children
    if data["phrases"]:
        results["phrases"] = json.dumps(list(map(list, data["phrases"])), ensure_ascii=False)
    return results
