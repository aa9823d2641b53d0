"""Word lookup, cosines and top-k selection."""

import difflib
import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from word2vec_jax import argument_checks, limits
from word2vec_jax.errors import InputError
from word2vec_jax.schemas import Ranking, Space, Vocabulary
from word2vec_jax.text import spelling

BLANK = re.compile(r"(?<!\w)_+(?!\w)")  # not the underscore in new_york


def build_index(words: Iterable[str]) -> dict[str, int]:
    return {word: index for index, word in enumerate(words)}


def normalize_word(word: str) -> str:
    return spelling.compose_accents(spelling.normalize_forms(word).lower())


def list_spellings(word: str) -> list[str]:
    """The word as typed, in lowercase and normalized; each in NFC and NFD, and as a phrase."""
    cases = (word, word.lower(), normalize_word(word))
    forms = [word] + [unicodedata.normalize(f, case) for case in cases for f in ("NFC", "NFD")]
    return forms + ["_".join(form.split()) for form in forms if " " in form]


def find_word_index(word: str, Word2Idx: Mapping[str, int], scan: bool = True) -> int | None:
    """The word's index or None. scan also searches for entries with ligatures and the like."""
    if not isinstance(word, str):
        raise TypeError(f"a word must be a string, not {type(word).__name__}")
    if word in Word2Idx:
        return Word2Idx[word]
    for form in list_spellings(word):
        if form in Word2Idx:
            return Word2Idx[form]
    normalized = normalize_word(word)
    for other in itertools.filterfalse(str.isascii, Word2Idx if scan else ()):
        if spelling.may_have_variants(other) and normalize_word(other) == normalized:
            return Word2Idx[other]
    return None


class IndexCache(dict[str, int]):
    """Each word's index, or -1. Other spellings are tried once for each distinct word."""

    def __init__(self, Word2Idx: Mapping[str, int]) -> None:
        self.Word2Idx = Word2Idx

    def __missing__(self, word: str) -> int:
        index = find_word_index(word, self.Word2Idx, scan=False)
        return self.setdefault(word, -1 if index is None else index)


def suggest_words(word: str, words: Iterable[str]) -> list[str]:
    """Entries that contain the word, as /c/en/owl does, and close spellings."""
    word = "_".join(word.lower()[:100].split())
    as_part = re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])")
    lengths, letters = range(len(word) - 2, len(word) + 3), set(word)
    containing, similar_spellings = [], dict[str, str]()
    for other in words:
        lower = other.lower()
        if word in lower and as_part.search(lower):
            containing.append(other)
        elif len(other) in lengths and len(letters.difference(lower)) <= 2:  # difflib is slow
            similar_spellings.setdefault(lower, other)
    containing.sort(key=len)
    return containing[:3] + [
        similar_spellings[match] for match in difflib.get_close_matches(word, similar_spellings)
    ]


def get_word_index(word: str, Word2Idx: Mapping[str, int]) -> int:
    """The word's index. An unknown word raises InputError, with suggestions."""
    if (index := find_word_index(word, Word2Idx)) is not None:
        return index
    suggestions = suggest_words(word, Word2Idx)
    remedy = f"did you mean {', '.join(suggestions)}?" if suggestions else "try another word"
    raise InputError(f"{word!r} is not in the vocabulary: {remedy}")


def split_at_blank(phrase: str) -> list[str]:
    """The text before the blank, and the text after it."""
    if len(sides := BLANK.split(phrase)) != 2:
        raise InputError('the phrase needs exactly one blank, as in "the old _ sailed home"')
    return sides


def find_context(
    left: list[str], right: list[str], model: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """The window between left and right: 2 * window indices in text order, and which are known.

    A position with an unknown word, or beyond the end of the phrase, has the index 0.
    """
    window, padding = model["window"], [""] * model["window"]
    words = (padding + left)[-window:] + (right + padding)[:window]
    indices = [find_word_index(word, model["Word2Idx"]) if word else None for word in words]
    is_known = np.array([index is not None for index in indices])
    unknown = ", ".join(filter(None, itertools.compress(words, ~is_known)))
    if not is_known.any():
        listed = f" (unknown: {unknown})" if unknown else ""
        raise InputError(f"no known word is near the blank{listed}: use words of the corpus")
    if unknown:
        warnings.warn(f"skipped, as not in the vocabulary: {unknown}", stacklevel=2)
    return np.array([index or 0 for index in indices]), is_known


def select_top_k(words: Sequence[str], scores: np.ndarray, top: int) -> Ranking:
    """The top words by score. Ties keep the order of the words; a score of -inf is excluded."""
    limits.check_settings(top=top)
    partition_index = max(len(scores) - top, 0)
    selected = np.flatnonzero(
        (scores >= np.partition(scores, partition_index)[partition_index]) & (scores > -np.inf)
    )
    selected = selected[np.argsort(-scores[selected], kind="stable")[:top]]
    return [(words[index], float(scores[index])) for index in selected.tolist()]


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length 1, in place. A zero row stays zero, so all its cosines are 0."""
    squares = np.einsum("...d,...d", vectors, vectors)[..., None]
    if not (squares.min() > 1e-30 and squares.max() < np.inf):  # beyond float32, or zero
        squares = np.einsum("...d,...d", vectors, vectors, dtype=np.float64)[..., None]
    vectors /= np.sqrt(np.where(squares > 0, squares, 1))
    return vectors


def get_word_indices(space: Space, words: Iterable[str]) -> list[int]:
    argument_checks.check_space(space)
    words = argument_checks.check_strings(words, "the words")
    return [get_word_index(word, space["Word2Idx"]) for word in words]
