"""The project's exception types. Both are ValueErrors, like every other report of bad input."""

from collections.abc import Iterator
from contextlib import contextmanager

REMEDIES = {"read": "; check that it is the right file, and complete", "save": "; fix the model"}


class TrainingError(ValueError):
    """Training failed, and would fail again with the same text and settings."""


class FileFormatError(ValueError):
    """A file's content is invalid. name_file adds the file's name."""


@contextmanager
def name_file(verb: str, path: object) -> Iterator[None]:
    """Add the path to a FileFormatError, and a general remedy if none follows a semicolon."""
    try:
        yield
    except FileFormatError as error:
        remedy = "" if ";" in str(error) else REMEDIES[verb]
        raise ValueError(f"cannot {verb} {path}: {error}{remedy}") from None
