"""The project's exception types. Both are ValueErrors, like every other report of bad input."""


class TrainingError(ValueError):
    """Training failed, and would fail again with the same text and settings."""


class FileFormatError(ValueError):
    """A file's content is invalid. The code that opened the file adds its name."""
