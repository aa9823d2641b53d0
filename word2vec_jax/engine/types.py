"""The types that the engine's modules exchange."""

from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np

from word2vec_jax import limits
from word2vec_jax.schemas import StrPath, TextData, Word2VecModel

type Phrases = list[dict[tuple[str, str], None]]  # each pass's ordered set of word pairs to join
type InitialModel = Word2VecModel | None  # that of --init-from
type TreePaths = tuple[Any, Any, Any]  # the result of huffman.split_paths


@dataclass(frozen=True)
class ReadSettings:
    """The settings of word2vec.read."""

    window: int
    min_count: int
    tokenized: bool = False
    encoding: str = "utf-8"
    encoding_errors: str = "strict"
    field: str = ""
    paragraphs: bool | str = "auto"  # which is True for hard-wrapped text
    phrases: int = 0
    max_vocabulary: int = limits.MAX_VOCABULARY_SIZE
    init_from: str = ""
    normalize: bool = True  # see migration.py


@dataclass(frozen=True)
class Config:
    """The settings of word2vec.train."""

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
    noise_exponent: float


class Checkpoint(NamedTuple):
    path: StrPath  # empty if the run keeps no checkpoint
    settings: dict[str, Any]  # with the digest and the losses; empty if there is no file yet


class Word2VecData(TextData):
    """A corpus as word ids on disk. Its counts are those of this text alone."""

    file: IO[bytes]
    length: int  # ids in the file
    index: np.ndarray  # from an id on disk to an index in Word2Idx, or -1
    first_use: np.ndarray  # (V,): each word's id on disk
    digest: str
    phrases: Phrases
    initial_model: InitialModel
    paired_counts: np.ndarray  # (V,): the uses that have a neighbour
    mean_line_length: float  # in kept words, of the lines that have a pair
    total_counts: np.ndarray  # (V,): with the counts of initial_model
    settings: ReadSettings


class StepShape(NamedTuple):
    parts: int  # in a step
    groups: int  # in a part
    rows: int  # in a group
    length: int  # tokens in a row
    noise_words: int  # for a group


class Plan(NamedTuple):
    """A run's data and config, and what follows from them and is the same in every epoch."""

    data: Word2VecData
    config: Config
    keep_probabilities: np.ndarray  # (V,): of a token under subsampling
    noise_weights: np.ndarray  # (V,), in proportion to which noise words are drawn
    shape: StepShape
    children: np.ndarray | None  # the Huffman tree, or None for negative sampling
    step_counts: list[np.ndarray]  # for each table, each row's weighted uses in an average step
    untrained_loss: float  # of an example, when all output vectors are zero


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
