"""Regroup chunks of text into pieces that end between words, and join hard-wrapped lines."""

import itertools
import re
from collections.abc import Iterable, Iterator

from word2vec_jax import limits
from word2vec_jax.errors import warn

PIECE_LENGTH = 400_000  # characters
SAMPLE_LENGTH = 100_000  # characters that decide whether a text is hard-wrapped
FIRST_WORD = re.compile(r"\S*")
BLANK_LINE = re.compile(r"\n\s*\n")
SENTENCE_END = re.compile(r"[.!?…。！？।؟۔։።][\"'”’»“«)_\]]*$")
WRAPPED_NOTE = "the text is hard-wrapped, so its lines are joined: --no-paragraphs prevents that"


def align_to_words(chunks: Iterable[str]) -> Iterator[str]:
    """Regroup chunks into pieces of about PIECE_LENGTH characters that end between words."""
    pending, length = [], 0
    for chunk in chunks:
        pending.append(chunk)
        if (length := length + len(chunk)) >= PIECE_LENGTH:
            text = "".join(pending)
            size = FIRST_WORD.match(text).end()  # type: ignore[union-attr]
            unit, remedy = "characters without a space", "split it into words first"
            limits.check_limit("the text", size, limits.MAX_WORD_LENGTH, unit, remedy)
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


def is_hard_wrapped(text: str) -> bool:
    """Whether text is prose that breaks its sentences where a line is full, and only there."""
    lines = [line.strip() for line in text.rsplit("\n", 1000)[-1000:]]  # skips a table of contents
    widths = sorted(filter(None, map(len, lines)))
    if len(widths) < 20 or not 30 <= (width := widths[len(widths) * 95 // 100]) <= 140:
        return False
    wrap_count, early_break_count, short_lines = 0, 0, []
    for line, next_line in itertools.pairwise([*lines, ""]):
        is_sentence_end = bool(SENTENCE_END.search(line[-9:]))
        is_continued = line and next_line[:1].isalpha() and not next_line[0].isupper()
        if next_line and len(line) + len(next_line.split(None, 1)[0]) > 0.9 * width:
            is_truncated = len(line) >= width - 1  # as every long line is in a list of excerpts
            wrap_count += bool(is_continued) and not (is_truncated or is_sentence_end)
        elif line:
            early_break_count += bool(is_continued) and not is_sentence_end
            short_lines.append(is_sentence_end)
    is_prose = 3 * sum(short_lines) > len(short_lines)  # paragraphs end sentences; baskets do not
    return is_prose and wrap_count > max(0.15 * len(widths), 5 * early_break_count)


def join_lines_if_wrapped(chunks: Iterator[str], paragraphs: bool | str) -> Iterator[str]:
    """Join a text's lines into paragraphs if that is True, or "auto" and it is hard-wrapped."""
    if paragraphs == "auto":
        first, length = [], 0
        while length < SAMPLE_LENGTH and (chunk := next(chunks, None)) is not None:
            first.append(chunk)
            length += len(chunk)
        if paragraphs := is_hard_wrapped("".join(first)):
            warn(WRAPPED_NOTE)
        chunks = itertools.chain(first, chunks)
    return join_wrapped_lines(align_to_words(chunks)) if paragraphs else chunks


def split_texts(texts: Iterable[Iterator[str]], paragraphs: bool | str) -> Iterator[str]:
    """From the chunks of each text to pieces in which each line end stops a window."""
    return align_to_words(*join_lines_if_wrapped(text, paragraphs) for text in texts)
