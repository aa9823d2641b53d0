"""Regroup chunks of text into pieces that end between words, and join hard-wrapped lines."""

import itertools
import re
import warnings
from collections.abc import Iterable, Iterator

from word2vec_jax import limits
from word2vec_jax.errors import InputError

PIECE_LENGTH = 400_000  # characters
FIRST_WORD = re.compile(r"\S*")
BLANK_LINE = re.compile(r"\n\s*\n")


def align_to_words(chunks: Iterable[str]) -> Iterator[str]:
    """Regroup chunks into pieces of about PIECE_LENGTH characters that end between words."""
    pending, length = [], 0
    for chunk in chunks:
        pending.append(chunk)
        if (length := length + len(chunk)) >= PIECE_LENGTH:
            text = "".join(pending)
            if FIRST_WORD.match(text).end() > limits.MAX_WORD_LENGTH:  # type: ignore[union-attr]
                raise InputError(
                    f"the text exceeds the limit of {limits.MAX_WORD_LENGTH:,} characters "
                    "without a space: split it into words first"
                )
            rest = "" if text[-1].isspace() else text.rsplit(None, 1)[-1]
            yield text[: len(text) - len(rest)]
            pending, length = [rest], len(rest)
    yield "".join(pending)


def join_wrapped_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Put each paragraph on one line."""
    line_ends = ""  # those at the end of the last piece
    for piece in pieces:
        text = line_ends + piece
        body = text.rstrip()
        line_ends = " " + "\n" * min(text.count("\n", len(body)), 2)
        yield "\n".join(part.replace("\n", " ") for part in BLANK_LINE.split(body)) + " "
    yield "\n"


def warn_of_wrapped_lines(text: str) -> None:
    """Warn if there are paragraphs, and most lines stop mid-sentence near a common width."""
    lines = [line.strip() for line in text.strip().split("\n", 5000)[:5000]]
    widths = sorted(len(line) for line in lines if line)
    if 20 <= len(widths) < len(lines) and 40 <= (width := widths[len(widths) * 9 // 10]) <= 120:
        wrapped = sum(
            bool(following) and len(line) > 0.8 * width and line[-1] not in ".!?"
            for line, following in itertools.pairwise(lines)
        )
        if wrapped > len(widths) / 3:
            message = "the text is hard-wrapped, and windows stop at line ends: pass --paragraphs"
            warnings.warn(message, stacklevel=2)


def split_lines(chunks: Iterable[str], paragraphs: bool) -> Iterator[str]:
    """Yield pieces in which each line end stops a window."""
    pieces = align_to_words(chunks)
    if paragraphs:
        yield from join_wrapped_lines(pieces)
    else:
        warn_of_wrapped_lines(first := next(pieces))
        yield from itertools.chain([first], pieces)
