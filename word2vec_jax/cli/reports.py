"""What a trainer prints before, during and after training."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from word2vec_jax import queries
from word2vec_jax.errors import warn
from word2vec_jax.schemas import CbowData, Model, Ranking, TextData

MAX_FAST_SOFTMAX = 30_000  # words
FUNCTION_WORDS = """
about across after against also although among because been before being between both could does
down during each even from have here however into like many might more most much must only other
over shall should since some such than that their them then there these they this those though
through under until upon very were what when where which while will with without would your
"""
CONTENT_WORD = re.compile(rf"(?!({'|'.join(FUNCTION_WORDS.split())})$)\D{{4,}}")  # no digits


def print_token_counts(data: TextData) -> None:
    read_count, kept_count = data["token_count"], int(data["counts"].sum())
    print(f"Tokens: {read_count} read, {kept_count} kept")
    if 2 * kept_count < read_count:
        settings = dict[str, Any](data).get("settings")  # word2vec.py's
        is_capped = settings and settings.max_vocabulary == len(data["counts"])
        remedy = "raise --max-vocabulary" if is_capped else "lower --min-count"
        warn(f"most tokens were dropped as rare words: {remedy}")


def print_header(data: TextData, details: str, epochs: int, full_softmax: bool = True) -> None:
    V = len(data["Word2Idx"])
    print(f"V = {V}, {details}, epochs = {epochs}")
    print_token_counts(data)
    if full_softmax and V > MAX_FAST_SOFTMAX:
        warn(f"every step scores all {V:,} words: a higher --min-count is far faster")


def print_windows(data: CbowData) -> None:
    words = list(data["Word2Idx"])
    for context, center in zip(data["contexts"][:5], data["centers"][:5], strict=True):
        print(f"({' '.join(words[index] for index in context)}) -> {words[center]}")
    print_token_counts(data)


def print_epoch(epoch: int, loss: float, holdout_loss: float | None = None) -> None:
    holdout = "" if holdout_loss is None else f", Holdout loss = {holdout_loss:.4f}"
    print(f"Epoch {epoch}, Loss = {loss:.4f}{holdout}")


def select_example_words(model: Model) -> list[int]:
    """Up to three frequent content words, each the most frequent of a group of similar ones."""
    frequent = np.argsort(-model["counts"], kind="stable")[:1000].tolist()
    content = [i for i in frequent if CONTENT_WORD.fullmatch(model["words"][i])]
    candidates = content if 5 * len(content) > len(frequent) else frequent  # as for item ids
    unit = queries.normalize_rows(model["vectors"][candidates[:100]])
    cosines = unit @ unit.T
    scores = np.sort(np.triu(cosines, 1))[:, -2:].min(axis=1)  # to two less frequent words
    scores *= scores > np.tril(cosines, -1).max(axis=1) + 0.1  # unless a more frequent one is near
    return [candidates[i] for i in np.argsort(-scores, kind="stable")[:3]]


def select_example_phrase(data: CbowData | None, model: Model) -> str | None:
    """The first window around the first example word, with a blank for that word."""
    if data is None:
        return None
    example, window = np.argmax(data["centers"] == select_example_words(model)[0]), data["window"]
    context = [model["words"][index] for index in data["contexts"][example]]
    phrase = " ".join([*context[:window], "_", *context[window:]])
    return phrase if len(queries.BLANK.findall(phrase)) == 1 else None  # a token may be "_"


def print_embedding(model: Model) -> None:
    word = select_example_words(model)[0]
    print(f"\nEmbedding of {model['words'][word]}:")
    print(np.array2string(model["vectors"][word], precision=2, suppress_small=True, threshold=100))


def print_neighbours(model: Model, new_words: Sequence[int] = ()) -> None:
    print("\nNearest words, by cosine:")
    words, vectors = model["words"], model["vectors"]
    norms = np.sqrt(np.einsum("vd,vd->v", vectors, vectors)) + 1e-15  # without a normalized copy
    for index in new_words[:3] or select_example_words(model):
        cosines = vectors @ (vectors[index] / norms[index]) / norms
        cosines[index] = -np.inf
        nearest = queries.select_top_k(words, cosines, 4)
        print(f"  {words[index]}: {', '.join(f'{word} {cosine:.2f}' for word, cosine in nearest)}")


def print_ranking(ranking: Ranking) -> None:
    for word, score in ranking:
        print(f"  {score:7.4f}  {word}")


def print_prediction(query: str, ranking: Ranking) -> None:
    print(f'\nLikeliest words for "{query}":')
    print_ranking(ranking)
