"""The exceptions and warnings about input, which a command reports in one line each."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

SPACE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
REMEDIES = {"read": "; check that it is the right file, and complete", "save": "; fix the model"}


class InputError(ValueError):
    """The user's input or settings are at fault, as opposed to a bug in the code."""


class TrainingError(InputError):
    """Training failed, and would fail again with the same text and settings."""


class FileFormatError(InputError):
    """A file's content is invalid. name_file adds the file's name."""


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


@contextmanager
def name_file(verb: str, path: object) -> Iterator[None]:
    """Add the path to a FileFormatError, and a general remedy if none follows a semicolon."""
    try:
        yield
    except FileFormatError as error:
        remedy = "" if ";" in str(error) else REMEDIES[verb]
        raise InputError(f"cannot {verb} {path}: {error}{remedy}") from None
