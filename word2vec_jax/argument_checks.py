"""Reject an argument of the wrong kind or size, with a message that says what to pass."""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from word2vec_jax import limits
from word2vec_jax.errors import InputError

FILE_SUFFIX = re.compile(r"\.[^\W\d]\w*\Z")
LIST_MESSAGE = "{} must be a list of strings, such as ['the', 'cat']"


def is_table(argument: Any) -> bool:
    """A DataFrame or a dict would iterate as the names of its columns."""
    return isinstance(argument, Mapping) or hasattr(type(argument), "columns")


def reject_file_names(sentences: list[Any], remedy: str) -> None:
    is_name = (isinstance(item, str) and os.path.exists(item) for item in sentences)
    if all(is_name) and any(map(os.path.isfile, sentences)):
        raise InputError(f"the sentences are file names, such as {sentences[0]!r}: {remedy}")


def check_paths(corpus: Any) -> list[Any]:
    """Return the paths that dataprocessing.prepare was given, unless they are the text itself."""
    paths: list[Any] = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        call = "dataprocessing.prepare_text([' '.join(tokens) for tokens in lists], tokenized=True)"
        raise TypeError(f"prepare takes file names: for token lists, call {call}")
    is_text = all(isinstance(path, str) and not FILE_SUFFIX.search(path) for path in paths)
    if is_text and len(" ".join(paths).split()) > 1 and not any(map(os.path.exists, paths)):
        remedy = "check the name or, if this is the text, pass it to dataprocessing.prepare_text"
        raise InputError(f"there is no file {paths[0][:50]!r}: {remedy}")
    return paths


def check_sentences(sentences: Iterable[Any]) -> Iterator[Any]:
    """Check the start of word2vec's corpus, and return an iterator over all of it."""
    if is_table(sentences):
        raise TypeError('the corpus is a whole table: pass one column, as in table["text"]')
    iterator = iter(sentences)
    first = list(itertools.islice(iterator, 1))
    if first and isinstance(first[0], str):  # a reader may reuse its list of tokens
        first += itertools.islice(iterator, 99)
    reject_file_names(first, "to read the files, pass Path objects, as in map(Path, names)")
    return itertools.chain(first, iterator)


def check_list(strings: Any, name: str) -> list[str]:
    """Return the items as a list. A single string would iterate as its characters."""
    if isinstance(strings, str) or is_table(strings) or not np.iterable(strings):
        raise TypeError(LIST_MESSAGE.format(name))
    return list(strings)


def check_strings(strings: Any, name: str) -> list[str]:
    items = check_list(strings, name)
    if not all(isinstance(item, str) for item in items):
        raise TypeError(LIST_MESSAGE.format(name))
    return items


def check_words(words: Iterable[Any]) -> None:
    for word in words:
        if not isinstance(word, str):
            cause = f"the word or token {word!r:.50} is not a string"
            raise TypeError(f"{cause}: convert it with str()")


def check_indices(ids: np.ndarray, V: int) -> None:
    """NumPy would count a negative index from the end."""
    if ids.size and not (ids.dtype.kind in "iu" and 0 <= ids.min() <= ids.max() < V):
        raise ValueError(f"word indices must be integers from 0 to {V - 1}")


def check_keys(argument: Any, keys: Collection[str], expected: str) -> None:
    if not (isinstance(argument, Mapping) and all(key in argument for key in keys)):
        raise TypeError(f"this {type(argument).__name__} is the wrong argument: pass {expected}")


def check_model(model: Any) -> None:
    check_keys(model, ("Word2Idx", "counts"), "a model from this trainer's load, train or model_of")


def check_space(space: Any) -> None:
    call = 'explore.space_of(model["words"], model["vectors"])'
    check_keys(space, ("words", "Word2Idx", "unit"), f"the result of explore.load(path) or {call}")


def check_cbow_arguments(data: Any, dim: int, batch_size: int, holdout: float, params: Any) -> None:
    check_keys(data, ("centers",), "the result of dataprocessing.prepare")
    limits.check_settings(dim=dim, batch_size=batch_size, holdout=holdout)
    V, N = len(data["Word2Idx"]), len(data["centers"])
    limits.check_table(V, dim, limits.MAX_SOFTMAX_TABLE_SIZE)
    shape = min(batch_size, N), max(V, dim)
    limits.check_size("a batch", shape, "lower --batch-size", limits.MAX_BATCH_ARRAY_SIZE)
    if holdout and not 0 < round(N * holdout) < N:
        raise InputError(f"--holdout {holdout} cannot split {N} examples: use a longer text")
    if params is None:
        return
    if not isinstance(params, Mapping) or "W1" not in params or "words" in params:
        raise TypeError("params must be a dict of W1, b1, W2 and b2, as cbow.train returns first")
    if len(params["W1"]) != V:
        cause = f"params has {len(params['W1'])} rows of W1 and the data has {V} words"
        raise InputError(f"{cause}: pass the data that params was trained on")
