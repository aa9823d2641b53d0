"""The types that the scripts exchange. A TypedDict is a plain dict at run time."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, NotRequired, TypedDict

import numpy as np

type StrPath = str | os.PathLike[str]
type Paths = StrPath | Sequence[StrPath]  # files, pipes or directories
type Corpus = StrPath | Iterable[os.PathLike[str] | str | Sequence[str]]
type Report = Callable[..., None]  # report(epoch, loss), then the held-out loss if there is one
type Params = dict[str, Any]  # each parameter's name and its NumPy or JAX array
type Ranking = list[tuple[str, float]]
type Vectors = tuple[list[str], np.ndarray]
type Phrases = list[list[tuple[str, str]]]  # the pairs of words that each pass joins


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
    """A trained model. docs/formats.md describes the keys."""

    kind: str
    words: list[str]
    vectors: np.ndarray  # (V, D)
    losses: Sequence[float]


class CbowModel(Model):
    W1: np.ndarray
    b1: np.ndarray
    W2: np.ndarray
    b2: np.ndarray


class SkipgramModel(Model):
    W: np.ndarray
    W_prime: np.ndarray
    mean_context: float


class Word2VecModel(Model):
    model: str
    loss: str
    outputs: np.ndarray
    children: NotRequired[np.ndarray]
    negative: NotRequired[int]
    offset: NotRequired[float]
    phrases: NotRequired[str]


class ReadSettings(TypedDict):
    """The arguments of word2vec.read that a checkpoint records."""

    window: int
    min_count: int
    tokenized: bool
    encoding: str
    encoding_errors: str
    field: str
    paragraphs: bool
    phrases: int
    max_vocabulary: int
    init_from: str
    normalize: bool


class Word2VecData(TextData):
    """A corpus as word ids on disk. Its counts are those of this text, without init_from's."""

    file: IO[bytes]
    length: int  # ids in the file
    index: np.ndarray  # from an id on disk to an index in Word2Idx, or -1
    first_use: np.ndarray  # (V,): each word's id on disk
    digest: str
    phrases: Phrases
    initial_model: Word2VecModel | None
    settings: ReadSettings
    reread: NotRequired[Callable[..., AbstractContextManager[Word2VecData]]]


@dataclass(frozen=True)
class Config:
    """The settings of a word2vec run, with every default resolved."""

    model: str
    loss: str
    epochs: int
    dim: int
    lr: float
    negative: int
    sample: float
    weight_decay: float
    seed: int
    offset: float  # subtracted from each score of negative sampling


class Objective(NamedTuple):
    """The settings that the loss depends on, and that are therefore compiled into a step."""

    model: str
    window: int
    negative: int
    offset: float
    weight_decay: float


class Table(NamedTuple):
    """The input vectors or the output vectors, during training."""

    rows: Any  # (n, D)
    accumulators: Any  # (n,): Adagrad's sum of each row's squared gradients


class Batch(NamedTuple):
    """Rows of text in G groups: one of the parts that make up a step."""

    ids: Any  # (G, rows, L)
    lines: Any  # (G, rows, L): each token's line number, or -1 for padding
    noise: Any  # (G, S): each group's noise words


class TreePaths(NamedTuple):
    """Each word's path in the Huffman tree. A sign is +1 or -1 for a branch, and 0 for none."""

    nodes: Any  # (V, K): the nodes below the top ones
    signs: Any  # (V, K)
    top_signs: Any  # (V, top nodes)


class Space(TypedDict):
    """Vectors that are ready for queries."""

    words: list[str]
    Word2Idx: dict[str, int]
    unit: np.ndarray  # (V, D): the vectors scaled to length 1


class Task(TypedDict):
    kind: str  # "analogies" or "pairs"
    items: Sequence[Sequence[Any]]  # four words, or two words and a rating
    sections: NotRequired[Sequence[str]]  # each analogy's section


class Score(TypedDict):
    kind: str
    score: float | None
    covered: int
    total: int
    top: int
    missing: list[str]  # the unknown words, those in the most items first
    sections: NotRequired[dict[str, list[int]]]  # correct, covered, total
