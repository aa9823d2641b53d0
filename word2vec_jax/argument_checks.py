"""Reject an argument of the wrong kind with a TypeError that says what to pass."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np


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


def check_model(model: Any) -> None:
    check_keys(model, ("Word2Idx", "counts"), "a model from this trainer's load, train or model_of")


def check_space(space: Any) -> None:
    expected = (
        'the result of explore.load(path) or explore.space_of(model["words"], model["vectors"])'
    )
    check_keys(space, ("words", "Word2Idx", "unit"), expected)
