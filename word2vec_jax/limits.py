"""The limits on settings and sizes, and the checks that enforce them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from word2vec_jax.errors import InputError

MAX_WORD_LENGTH = 1_000_000  # characters without a space
MAX_TEXT_LENGTH = 50_000_000  # characters in a text that is held in memory
MAX_VOCABULARY_SIZE = 30_000_000  # distinct words in a corpus, including the rare ones
MAX_WORDS_LENGTH = 2**29 - 1  # characters in a NumPy string, which stores a model's words
MAX_ARRAY_SIZE = 500_000_000  # numbers: 2 GB of float32
MAX_SOFTMAX_TABLE_SIZE = 100_000_000
MAX_BATCH_ARRAY_SIZE = 200_000_000
MAX_TITLE_ROWS = 10  # above a table's header
UNWRITABLE = re.compile("[\n\r\0\ud800-\udfff]")
RANGES = {  # each setting's minimum and maximum; an integer minimum requires an integer
    "batch_size": (1, 10_000_000),
    "dim": (1, 4096),
    "epochs": (0, 1_000_000),
    "holdout": (0.0, 0.9),
    "limit": (1, 1_000_000_000),
    "lr": (1e-30, 1e30),
    "max_vocabulary": (2, MAX_VOCABULARY_SIZE),
    "min_count": (1, 1_000_000_000),
    "negative": (1, 100),
    "phrases": (0, 4),
    "sample": (0.0, 1),
    "seed": (0, 2**32 - 1),
    "top": (1, 1_000_000_000),
    "weight_decay": (0.0, 1),
    "window": (1, 100),
}
CHOICES = {
    "encoding_errors": ("strict", "replace", "ignore"),
    "loss": ("negative", "hierarchical"),
    "method": ("pca", "tsne"),
    "model": ("skipgram", "cbow"),
}


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_range(name: str, value: Any, minimum: float, maximum: float) -> None:
    if isinstance(minimum, int) and not isinstance(value, int | np.integer):
        raise InputError(f"{format_flag(name)} is {value!r}: use an integer")
    if not minimum <= value <= maximum:  # also true of NaN
        limits = f"{minimum:,} to {maximum:,}"
        raise InputError(f"{format_flag(name)} is {value}, outside its limits: use {limits}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if value not in tuple(choices):
        raise InputError(f"unknown {format_flag(name)} {value!r}: use {', '.join(choices)}")


def check_settings(**settings: Any) -> None:
    """Check each setting against RANGES or CHOICES. None stands for a default."""
    for name, value in settings.items():
        if value is not None and name in CHOICES:
            check_choice(name, value, CHOICES[name])
        elif value is not None:
            check_range(name, value, *RANGES[name])


def check_options(options: Mapping[str, Any]) -> None:
    """Check those of the options that have a range or choices."""
    check_settings(**{name: options.get(name) for name in RANGES | CHOICES})


def check_limit(subject: str, size: int, limit: int, unit: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{subject} exceeds the limit of {limit:,} {unit}: {remedy}")


def check_size(name: str, shape: tuple[int, int], remedy: str, limit: int = MAX_ARRAY_SIZE) -> None:
    subject = f"a shape of {shape[0]:,} x {shape[1]:,} for {name}"
    check_limit(subject, math.prod(shape), limit, "numbers", remedy)


def check_table(V: int, dim: int, limit: int = MAX_ARRAY_SIZE) -> None:
    check_size("the vectors", (V, dim), "lower --dim or raise --min-count", limit)


def is_writable_word(word: str) -> bool:
    return 0 < len(word) <= MAX_WORD_LENGTH and not UNWRITABLE.search(word)


def check_words_length(words: Collection[str]) -> None:
    length, remedy = sum(map(len, words)) + len(words) - 1, "raise --min-count, or save as .bin"
    check_limit("the word list", length, MAX_WORDS_LENGTH, "characters in an .npz", remedy)


def is_finite(numbers: Any) -> bool:
    array = np.asarray(numbers)
    return not array.size or (math.isfinite(array.min()) and math.isfinite(array.max()))


def collect_text(pieces: Iterable[str], remedy: str) -> list[str]:
    """Keep a whole text in memory, up to the limit."""
    result, length = [], -2  # a file gains two line ends
    for piece in pieces:
        result.append(piece)
        length += len(piece)
        check_limit("the text", length, MAX_TEXT_LENGTH, "characters in memory", remedy)
    return result
