"""The two tables: their initial values, and the model that they become."""

import json
from typing import Any

import numpy as np

from word2vec_jax.engine import planning, tuning
from word2vec_jax.engine.types import Config, Plan, Table, Word2VecData


def init_table(prior_counts: np.ndarray, dim: int) -> Table:
    """Zero rows. A model contains no accumulators, but they grow with its counts."""
    accumulators = 1 + tuning.PRIOR_COUNT_WEIGHT * prior_counts
    return Table(np.zeros((len(prior_counts), dim), np.float32), accumulators.astype(np.float32))


def init_tables(data: Word2VecData, config: Config, plan: Plan) -> list[Table]:
    """Small input vectors and zero output vectors, or those of the initial model."""
    prior_counts = data["total_counts"] - data["counts"]
    inputs = init_table(prior_counts, config.dim)
    outputs = init_table(planning.sum_output_counts(prior_counts, plan.children), config.dim)

    vectors = np.random.default_rng(config.seed).random(dtype=np.float32, out=inputs.rows)
    vectors -= 0.5
    vectors *= tuning.INITIAL_RANGE / config.dim**0.5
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
