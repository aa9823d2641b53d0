"""The types that the scripts exchange. A TypedDict is a plain dict at run time."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

type StrPath = str | os.PathLike[str]
type Paths = StrPath | Sequence[StrPath]  # files, pipes or directories
type Corpus = StrPath | Iterable[os.PathLike[str] | str | Sequence[str]]
type Report = Callable[..., None]  # report(epoch, loss), then the held-out loss if there is one
type Params = dict[str, Any]  # each parameter's name and its NumPy or JAX array
type Ranking = list[tuple[str, float]]
type Vectors = tuple[list[str], np.ndarray]


class Vocabulary(TypedDict):
    """What every kind of data and model knows about its text."""

    Word2Idx: dict[str, int]
    counts: np.ndarray  # (V,)
    window: int
    tokenized: bool


class TextData(Vocabulary):
    token_count: int  # tokens read, including those of dropped words


class CbowData(TextData):
    contexts: np.ndarray  # (N, 2 * window)
    centers: np.ndarray  # (N,)


class SkipgramData(TextData):
    sentences: list[list[int]]
    T: int  # center words
    pairs: int


class Model(Vocabulary):
    """A trained model. It also has each of its trainer's params; docs/formats.md lists them."""

    kind: str
    words: list[str]
    vectors: np.ndarray  # (V, D)
    losses: Sequence[float]


class Word2VecModel(Model):
    model: str
    loss: str
    outputs: np.ndarray
    children: NotRequired[np.ndarray]
    negative: NotRequired[int]
    offset: NotRequired[float]
    noise_exponent: NotRequired[float]
    phrases: NotRequired[str]


class Subwords(TypedDict):
    keys: np.ndarray  # (G,): the hashes of the known words' n-grams, sorted
    words_by_ngram: Any  # (G, V): F^T, as a sparse array
    A: np.ndarray  # (V, D)
    mean: np.ndarray  # (D,)


class Space(TypedDict):
    """Vectors that are ready for queries."""

    words: list[str]
    Word2Idx: dict[str, int]
    unit: np.ndarray  # (V, D): the vectors scaled to length 1
    norms: np.ndarray  # (V,): their lengths before that
    counts: np.ndarray  # (V,): true or estimated
    weights: np.ndarray  # (V,): of each word in a document
    subwords: NotRequired[Subwords]


class Task(TypedDict):
    kind: str  # "analogies" or "pairs"
    items: Sequence[Sequence[Any]]  # four words, or two words and a rating
    sections: NotRequired[Sequence[str]]  # each analogy's section
    columns: NotRequired[Sequence[str]]  # the header's names of the columns in use


class Score(TypedDict):
    kind: str
    score: float | None
    covered: int
    total: int
    top: int
    missing: list[str]  # the unknown words, those in the most items first
    sections: NotRequired[dict[str, list[int]]]  # correct, covered, total
