"""Reject a vocabulary that cannot be trained on, and name the cause."""

import itertools
from collections.abc import Mapping

lazy import regex

from word2vec_jax import limits
from word2vec_jax.errors import InputError, warn

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
MAX_SEGMENTED_LENGTH = 6  # mean characters in a word of those scripts; a clause has more


def check_vocabulary(counts: Mapping[str, int], is_empty: bool, min_count: int) -> None:
    """Reject an empty vocabulary, with its likely cause. counts may be that of the first words."""
    if not counts:
        raise InputError("the text has no words: pass text that has letters or digits")
    words = list(itertools.islice(counts, 2000))
    unspaced = [word for word in words if not word.isascii() and regex.search(UNSPACED, word)]
    token_count = sum(counts[word] for word in unspaced)
    length = sum(counts[word] * len(word) for word in unspaced)
    if 2 * len(unspaced) > len(words) and length > MAX_SEGMENTED_LENGTH * token_count:
        message = "the text's script is written without spaces: split it into words first"
        if is_empty:
            raise InputError(message)
        warn(message)
    if is_empty:
        raise InputError(f"no word occurs {min_count} times: lower --min-count or use more text")


def check_text(counts: Mapping[str, int], min_count: int, window: int = 0) -> None:
    """Check that a text in memory keeps enough tokens for one window, and not too many."""
    kept, span = sum(count for count in counts.values() if count >= min_count), 2 * window + 1
    check_vocabulary(counts, kept == 0, min_count)
    limits.check_size("the windows", (kept, span), "lower --window")
    if kept < span:
        remedy = "use more text, or lower --window or --min-count"
        raise InputError(f"a window needs {span} words and there are {kept}: {remedy}")


def warn_of_isolated_words(words: list[str], V: int) -> None:
    """If all V words are isolated, training reports that instead."""
    if 0 < len(words) < V:
        cause = f"{len(words):,} of {V:,} words never have a neighbour on their line"
        warn(f"{cause}, so their vectors stay random: {', '.join(word[:30] for word in words[:8])}")
