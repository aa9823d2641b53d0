"""The two tables: their initial values, and the model that they become."""

import json

import numpy as np

from word2vec_jax import models
from word2vec_jax.engine import huffman, tuning
from word2vec_jax.engine.types import Plan, Table
from word2vec_jax.schemas import Word2VecModel


def init_table(prior_counts: np.ndarray, dim: int) -> Table:
    """Zero rows. A model contains no accumulators, but they grow with its counts."""
    accumulators = 1 + tuning.PRIOR_COUNT_WEIGHT * prior_counts
    return Table(np.zeros((len(prior_counts), dim), np.float32), accumulators.astype(np.float32))


def init_tables(plan: Plan) -> list[Table]:
    """Small input vectors and zero output vectors, or those of the initial model."""
    data, config = plan.data, plan.config
    prior_counts = data["total_counts"] - data["counts"]
    inputs = init_table(prior_counts, config.dim)
    if plan.children is not None:
        prior_counts = huffman.sum_node_weights(plan.children, prior_counts)
    outputs = init_table(prior_counts, config.dim)

    vectors = np.random.default_rng(config.seed).random(dtype=np.float32, out=inputs.rows)
    vectors -= 0.5
    vectors *= tuning.INITIAL_RANGE / config.dim**0.5
    if model := data["initial_model"]:
        vectors[: len(model["vectors"])] = model["vectors"]
        outputs.rows[: len(model["outputs"])] = model["outputs"]
    return [inputs, outputs]


def export_model(tables: list[Table], plan: Plan, losses: list[float]) -> Word2VecModel:
    """The vectors, and the settings that give them meaning."""
    data, config = plan.data, plan.config
    model = models.make_model("word2vec", data, tables[0].rows, losses=losses)
    model.update(model=config.model, loss=config.loss)
    model.update(outputs=np.array(tables[1].rows), counts=data["total_counts"])
    if plan.children is None:
        for name in ("negative", "offset", "noise_exponent"):
            model[name] = getattr(config, name)
    else:
        model["children"] = plan.children
    if data["phrases"]:
        model["phrases"] = json.dumps(list(map(list, data["phrases"])), ensure_ascii=False)
    return model
