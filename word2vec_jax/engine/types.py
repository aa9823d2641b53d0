"""The types that the engine's modules exchange."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from word2vec_jax.schemas import TextData, Word2VecModel

type Phrases = list[list[tuple[str, str]]]  # the pairs of words that each pass joins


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
