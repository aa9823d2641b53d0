"""Reject an argument of the wrong kind, with a message that says what to pass."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from word2vec_jax.errors import InputError

LIST_MESSAGE = "{} must be a list of strings, such as ['the', 'cat']"


def is_table(argument: Any) -> bool:
    """A DataFrame or a dict would iterate as the names of its columns."""
    return isinstance(argument, Mapping) or hasattr(type(argument), "columns")


def reject_file_names(sentences: list[Any], remedy: str) -> None:
    is_name = (isinstance(item, str) and os.path.exists(item) for item in sentences)
    if all(is_name) and any(map(os.path.isfile, sentences)):
        raise InputError(f"the sentences are file names, such as {sentences[0]!r}: {remedy}")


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
    if type(strings) is not list and (
        isinstance(strings, str) or is_table(strings) or not np.iterable(strings)
    ):
        raise TypeError(LIST_MESSAGE.format(name))
    return list(strings)


def check_strings(strings: Any, name: str) -> list[str]:
    items = check_list(strings, name)
    if not all(isinstance(item, str) for item in items):
        raise TypeError(LIST_MESSAGE.format(name))
    return items


def check_keys(argument: Any, keys: Collection[str], expected: str) -> None:
    if not (isinstance(argument, Mapping) and all(key in argument for key in keys)):
        raise TypeError(f"this {type(argument).__name__} is the wrong argument: pass {expected}")


def check_model(model: Any) -> None:
    check_keys(model, ("Word2Idx", "counts"), "a model from this trainer's load, train or model_of")


def check_space(space: Any) -> None:
    expected = (
        'the result of explore.load(path) or explore.space_of(model["words"], model["vectors"])'
    )
    check_keys(space, ("words", "Word2Idx", "unit"), expected)
