"""A trained model: its keys, and the probabilities that its output vectors give."""

import json

import numpy as np

from word2vec_jax import limits, models, queries
from word2vec_jax.engine import batching, huffman, migration, phrases
from word2vec_jax.engine.types import Phrases, Plan, Table
from word2vec_jax.errors import FileFormatError, name_file
from word2vec_jax.schemas import StrPath, Vocabulary, Word2VecModel
from word2vec_jax.text import spelling

NOISE_SETTINGS = ("negative", "offset", "noise_exponent")


def export_model(tables: list[Table], plan: Plan, losses: list[float]) -> Word2VecModel:
    data, config = plan.data, plan.config
    model = models.make_model("word2vec", data, tables[0].rows, losses=losses)
    model.update(model=config.model, loss=config.loss)
    model.update(outputs=np.array(tables[1].rows), counts=data["total_counts"])
    if plan.children is None:
        model |= {name: getattr(config, name) for name in NOISE_SETTINGS}
    else:
        model["children"] = plan.children
    if data["phrases"]:
        model["phrases"] = json.dumps(list(map(list, data["phrases"])), ensure_ascii=False)
    return model


def load_model(path: StrPath) -> Word2VecModel:
    """Load a model that word2vec.py saved, and validate its keys."""
    model = models.load_model(path, "word2vec")
    with name_file("read", path):
        for name in ("model", "loss"):
            if str(model.get(name)) not in limits.CHOICES[name]:
                raise FileFormatError(f"{name} is not one of {', '.join(limits.CHOICES[name])}")
        for name in NOISE_SETTINGS:
            if not isinstance(model.get(name, 1), int | float):
                raise FileFormatError(f"{name} is not a number")
        limits.check_settings(negative=model.get("negative"), window=model["window"])
        (V, dim), has_tree = model["vectors"].shape, model["loss"] == "hierarchical"
        if has_tree and not huffman.is_tree(np.asarray(model.get("children")), V):
            raise FileFormatError(f"children is not a tree over {V} words")
        if (shape := np.shape(model.get("outputs", []))) != (V - has_tree, dim):
            raise FileFormatError(f"outputs has shape {shape}, expected {(V - has_tree, dim)}")
    return model


def find_inputs(
    query: str, vocabulary: Vocabulary, model_name: str, phrase_pairs: Phrases
) -> tuple[np.ndarray, np.ndarray]:
    """The input words of a query, and their weights in h."""
    if model_name == "skipgram":
        return np.array([queries.get_word_index(query, vocabulary["Word2Idx"])]), np.ones(1)
    window, tokenized = vocabulary["window"], vocabulary["tokenized"]
    sides = (spelling.split_words(side, tokenized) for side in queries.split_at_blank(query))
    left, right = (phrases.join_words(words, phrase_pairs) for words in sides)
    ids, is_known = queries.find_context(left, right, vocabulary)
    distances = np.r_[window:0:-1, 1 : window + 1]
    return ids, is_known * batching.get_window_weights(distances, window)


def compute_probabilities(model: Word2VecModel, h: np.ndarray) -> np.ndarray:
    """Each word's probability of being the target of the hidden vector h: (V,)."""
    scores = (model["outputs"] @ h.astype(np.float32)).astype(np.float64)
    if model["loss"] == "hierarchical":
        return huffman.compute_leaf_probabilities(model["children"], scores)
    # Negative sampling learns score = log(p / noise) + a constant, so p follows noise * exp(score).
    exponent = model.get("noise_exponent", migration.MODEL_SETTINGS["noise_exponent"])
    odds = model["counts"] ** exponent * np.exp(scores - scores.max())
    return odds / odds.sum()
