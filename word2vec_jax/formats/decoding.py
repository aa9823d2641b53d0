"""Turn chunks of bytes into chunks of text, and those into lines."""

import codecs
import io
import itertools
from collections.abc import Iterable, Iterator

from word2vec_jax.errors import FileFormatError, InputError

# A UnicodeDecodeError has no line number, so strict decoding marks the position instead.
UNDECODABLE = "\udcdc"  # str.find is slow for a character whose low byte is zero
codecs.register_error(__name__, lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]
CAUSES = {
    "\0": "has a NUL byte, so it may not be {} text; try --encoding utf-16",
    UNDECODABLE: "is not {} text; name its encoding, as in --encoding cp1252",
}
NUL_REPLACEMENTS = {"ignore": "", "replace": "\ufffd"}


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding).decode(encoding, "backslashreplace")
    except LookupError, UnicodeError:
        raise InputError(f"unknown --encoding {encoding!r}: try utf-16 or cp1252") from None


def decode_chunks(chunks: Iterable[bytes], encoding: str, errors: str) -> Iterator[str]:
    """Yield chunks of text, in which CR and CRLF have become LF."""
    handler = __name__ if errors == "strict" else errors
    byte_decoder = codecs.getincrementaldecoder(encoding)(handler)
    decoder, line_number = io.IncrementalNewlineDecoder(byte_decoder, translate=True), 1
    for chunk in itertools.chain(chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:  # UTF-16 without a byte-order mark bypasses the handler
            raise FileFormatError(f"it is not {encoding} ({error}); check --encoding") from None
        text = text.replace("\0", NUL_REPLACEMENTS.get(errors, "\0"))
        for character, cause in CAUSES.items():
            if (position := text.find(character)) >= 0:
                line_number += text.count("\n", 0, position)
                remedy = ", or skip a corpus's bad bytes with --encoding-errors ignore"
                raise FileFormatError(f"line {line_number} {cause.format(encoding)}{remedy}")
        line_number += text.count("\n")
        yield text


def generate_lines(chunks: Iterable[str], max_length: int) -> Iterator[str]:
    """Yield the lines, without their line ends."""
    pending = ""
    for chunk in chunks:
        lines = chunk.split("\n")
        lines[0] = pending + lines[0]
        if len(lines[0]) > max_length:
            raise FileFormatError(f"a line exceeds the limit of {max_length:,} characters")
        pending = lines.pop()
        yield from lines
    yield pending
