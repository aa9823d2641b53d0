"""The limits on settings and sizes, and the checks that enforce them."""

import errno
import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from word2vec_jax.errors import TrainingError
from word2vec_jax.schemas import CbowData
from word2vec_jax.text import spelling

MAX_WORD_LENGTH = 1_000_000  # characters without a space
MAX_TEXT_LENGTH = 50_000_000  # characters in a text that is held in memory
MAX_VOCABULARY_SIZE = 30_000_000  # distinct words in a corpus, including the rare ones
MAX_WORDS_LENGTH = 2**29 - 1  # characters in a NumPy string, which holds a model's words
MAX_ARRAY_SIZE = 500_000_000  # numbers: 2 GB of float32
MAX_SOFTMAX_TABLE_SIZE = 100_000_000
MAX_BATCH_ARRAY_SIZE = 200_000_000
MAX_LOSS_RATIO = 1.5  # of the last epoch's loss to the untrained loss
FULL_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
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


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_settings(**settings: Any) -> None:
    """Check each setting against its range. None stands for a default that is resolved later."""
    for name, value in settings.items():
        minimum, maximum = RANGES[name]
        if value is None:
            continue
        if isinstance(minimum, int) and not isinstance(value, int | np.integer):
            raise ValueError(f"{format_flag(name)} is {value!r}: use an integer")
        if not minimum <= value <= maximum:  # also true of NaN
            limits = f"{minimum:,} to {maximum:,}"
            raise ValueError(f"{format_flag(name)} is {value}, outside its limits: use {limits}")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"unknown {format_flag(name)} {value!r}: use {', '.join(choices)}")


def check_size(name: str, shape: tuple[int, int], remedy: str, limit: int = MAX_ARRAY_SIZE) -> None:
    if math.prod(shape) > limit:
        raise ValueError(
            f"{name} would hold {shape[0]:,} x {shape[1]:,} numbers, "
            f"past the limit of {limit:,}: {remedy}"
        )


def check_table(V: int, dim: int, limit: int = MAX_SOFTMAX_TABLE_SIZE, **settings: Any) -> None:
    """Check a trainer's settings, and the size of its vectors."""
    check_settings(dim=dim, **settings)
    check_size("the vectors", (V, dim), "lower --dim or raise --min-count", limit)


def check_cbow(data: CbowData, dim: int, batch_size: int, holdout: float, **settings: Any) -> None:
    """Check the settings of cbow.train, and the sizes that follow from them."""
    check_keys(data, ("Word2Idx", "centers"), "the result of dataprocessing.prepare")
    V, N = len(data["Word2Idx"]), len(data["centers"])
    check_table(V, dim, batch_size=batch_size, holdout=holdout, **settings)
    shape = min(batch_size, N), max(V, 2 * data["window"] * dim)  # scores, or rows of W1
    check_size("a batch", shape, "lower --batch-size", MAX_BATCH_ARRAY_SIZE)
    if holdout and not 0 < round(N * holdout) < N:
        raise ValueError(f"--holdout {holdout} cannot split {N} examples: give more text")


def check_pair_count(pair_count: float, settings: str, remedy: str) -> None:
    if not pair_count:
        raise TrainingError(
            f"no training pairs with {settings}: put a sentence on each line, or {remedy}"
        )


def check_strings(strings: Any, name: str) -> list[str]:
    """Return the strings as a list. A single string would iterate as its characters."""
    is_list = np.iterable(strings) and not isinstance(strings, str | Mapping)
    items = list(strings) if is_list else []
    if not is_list or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{name} must be a list of strings, such as ['the', 'cat']")
    return items


def check_keys(argument: Any, keys: Collection[str], expected: str) -> None:
    if not (isinstance(argument, Mapping) and all(key in argument for key in keys)):
        raise TypeError(f"this {type(argument).__name__} is the wrong argument: pass {expected}")


def is_writable_word(word: str) -> bool:
    return 0 < len(word) <= MAX_WORD_LENGTH and not UNWRITABLE.search(word)


def check_words_length(words: Collection[str]) -> None:
    if sum(map(len, words)) + len(words) - 1 > MAX_WORDS_LENGTH:
        raise ValueError(
            f"the words are past an .npz file's limit of {MAX_WORDS_LENGTH:,} characters in all: "
            "raise --min-count, or save as .bin"
        )


def check_model(model: Any) -> None:
    check_keys(model, ("Word2Idx", "counts"), "a model from this trainer's load, train or model_of")


def check_vocabulary(counts: Mapping[str, int], is_empty: bool, min_count: int) -> None:
    """Reject an empty vocabulary, with its likely cause. counts may be that of the first words."""
    if not counts:
        raise ValueError("the text has no words: give a file with some text in it")
    spelling.warn_of_unsegmented_text(counts, is_error=is_empty)
    if is_empty:
        raise ValueError(f"no word occurs {min_count} times: lower --min-count or give more text")


def check_text(counts: Mapping[str, int], min_count: int, window: int = 0) -> None:
    """Check that a text in memory keeps enough tokens for one window, and not too many."""
    kept, span = sum(count for count in counts.values() if count >= min_count), 2 * window + 1
    check_vocabulary(counts, kept == 0, min_count)
    check_words_length(counts)
    check_size("the windows", (kept, span), "lower --window")
    if kept < span:
        raise ValueError(
            f"a window needs {span} words and there are {kept}: "
            "give more text, or lower --window or --min-count"
        )


def is_finite(numbers: Any) -> bool:
    array = np.asarray(numbers)
    return not array.size or (math.isfinite(array.min()) and math.isfinite(array.max()))


def check_finite(*results: Any) -> None:
    if not all(map(is_finite, results)):
        raise TrainingError("training diverged (the loss or a weight is not finite): lower --lr")


def check_convergence(losses: list[float], untrained_loss: float, *weights: Any) -> None:
    """Reject a finished run whose weights are not finite, or whose loss ended far too high."""
    check_finite(losses, *weights)
    if losses and losses[-1] > MAX_LOSS_RATIO * untrained_loss + 1e-3:
        raise TrainingError(
            f"training diverged (the loss ended at {losses[-1]:.4g}, "
            f"against {untrained_loss:.4g} untrained): lower --lr"
        )
