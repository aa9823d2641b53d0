"""Word lookup, cosines and top-k selection."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from word2vec_jax import argument_checks, limits, subwords
from word2vec_jax.errors import InputError, warn
from word2vec_jax.schemas import Ranking, Space, Vocabulary
from word2vec_jax.text import spelling

BLANK = re.compile(r"(?<!\w)_+(?!\w)")  # not the underscore in new_york


def build_index(words: Iterable[str]) -> dict[str, int]:
    return {word: index for index, word in enumerate(words)}


def find_word_index(word: str, Word2Idx: Mapping[str, int], scan: bool = True) -> int | None:
    """The word's index or None. scan also searches for entries with ligatures and the like."""
    if isinstance(word, str) and word in Word2Idx:
        return Word2Idx[word]
    argument_checks.check_words([word, *itertools.islice(Word2Idx, 1)])  # space_of takes integers
    normalized = spelling.normalize_word(word)
    cases = (word, word.lower(), normalized)
    forms = [word] + [unicodedata.normalize(f, case) for case in cases for f in ("NFC", "NFD")]
    phrases = ["_".join(form.split()) for form in forms if " " in form]
    for form in forms + phrases:
        if form in Word2Idx:
            return Word2Idx[form]
    for other in itertools.filterfalse(str.isascii, Word2Idx if scan else ()):
        if spelling.may_have_variants(other) and spelling.normalize_word(other) == normalized:
            return Word2Idx[other]
    return None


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
    matches = difflib.get_close_matches(word, similar_spellings)
    return sorted(containing, key=len)[:3] + [similar_spellings[match] for match in matches]


def create_unknown_word_error(word: str, words: Iterable[str], has_subwords: bool) -> InputError:
    remedy = "--subwords in explore.py and visualize.py estimates their vectors"
    if has_subwords:
        remedy = "--subwords finds no known n-gram in this one"
    if suggestions := suggest_words(word, words):
        remedy += f"; did you mean {', '.join(suggestions)}?"
    cause = f"{word!r} is not in the vocabulary: training drops words below --min-count"
    return InputError(f"{cause}, and {remedy}")


def get_word_index(word: str, Word2Idx: Mapping[str, int]) -> int:
    if (index := find_word_index(word, Word2Idx)) is None:
        raise create_unknown_word_error(word, Word2Idx, has_subwords=False)
    return index


def split_at_blank(phrase: str) -> list[str]:
    """The text before the blank, and the text after it."""
    if len(sides := BLANK.split(phrase)) != 2:
        raise InputError('the phrase needs exactly one blank, as in "the old _ sailed home"')
    return sides


def find_context(left: list[str], right: list[str], model: Vocabulary) -> tuple[np.ndarray, ...]:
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
        warn(f"skipped, as not in the vocabulary: {unknown}")
    return np.array([index or 0 for index in indices]), is_known


def select_top_k(words: Sequence[str], scores: np.ndarray, top: int) -> Ranking:
    """The top words by score. Ties keep the order of the words; a score of -inf is excluded."""
    limits.check_settings(top=top)
    minimum = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
    selected = np.flatnonzero((scores >= minimum) & (scores > -np.inf))
    selected = selected[np.argsort(-scores[selected], kind="stable")[:top]]
    return [(words[index], float(scores[index])) for index in selected.tolist()]


def normalize_in_place(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length 1, and return their old lengths. A zero row stays zero."""
    squares = np.einsum("...d,...d", vectors, vectors)
    if not ((squares > 1e-30) & (squares < np.inf)).all():  # beyond float32, or zero
        squares = np.einsum("...d,...d", vectors, vectors, dtype=np.float64)
    vectors /= np.sqrt(np.where(squares > 0, squares, 1))[..., None]
    return np.sqrt(squares)


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """normalize_in_place, for use in an expression."""
    normalize_in_place(vectors)
    return vectors


def find_vectors(space: Space, words: Sequence[str], scan: bool = True) -> tuple[np.ndarray, ...]:
    """The words' indices (-1 if unknown), their unit vectors (n, D), and which words have one."""
    found = (find_word_index(word, space["Word2Idx"], scan) for word in words)
    indices = np.array([-1 if index is None else index for index in found], int)
    unit, is_unknown = space["unit"][indices], indices < 0
    unit[is_unknown] = 0
    if "subwords" in space and is_unknown.any():
        unknown_words = ["_".join(word.split()) for word in itertools.compress(words, is_unknown)]
        estimates = subwords.estimate_vectors(space["subwords"], unknown_words)
        unit[is_unknown] = normalize_rows(estimates)
    return indices, unit, ~is_unknown | unit.any(axis=1)


def get_vectors(space: Space, words: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The words as the space spells them, and their unit vectors. Each must have one."""
    argument_checks.check_space(space)
    words = argument_checks.check_list(words, "the words")
    indices, unit, has_vector = find_vectors(space, words)
    if not has_vector.all():
        word = words[has_vector.argmin()]
        raise create_unknown_word_error(word, space["words"], "subwords" in space)
    pairs = zip(words, indices.tolist(), strict=True)
    return [word if index < 0 else space["words"][index] for word, index in pairs], unit
