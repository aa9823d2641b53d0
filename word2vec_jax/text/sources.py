"""Read a corpus from files, pipes and directories, as a stream of pieces of text."""

import codecs
import io
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from word2vec_jax import limits
from word2vec_jax.errors import FileFormatError
from word2vec_jax.formats import compression
from word2vec_jax.schemas import Paths, StrPath
from word2vec_jax.text import line_handling, records

SAMPLE = Path(__file__).parents[1] / "data.txt"  # where a wheel installs it
if not SAMPLE.exists():
    SAMPLE = Path(__file__).parents[2] / "data.txt"  # where a checkout has it

JSON_SUFFIXES = (".jsonl", ".ndjson")
DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}

# A UnicodeDecodeError has no line number, so strict decoding marks the position instead.
UNDECODABLE = "\udc00"
codecs.register_error(__name__, lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError, UnicodeError:
        raise ValueError(f"unknown --encoding {encoding!r}: try utf-16 or latin-1") from None


def list_paths(corpus: Paths) -> list[StrPath]:
    return [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)


def list_files(path: StrPath, ancestors: tuple[str, ...] = ()) -> list[StrPath]:
    """The path itself or, for a directory, the files under it that are not hidden, sorted."""
    if not os.path.isdir(path):
        os.stat(path)  # report a missing file before reading the others
        return [path]
    if (real_path := os.path.realpath(path)) in ancestors:  # a cycle of symbolic links
        return []
    names = sorted(name for name in os.listdir(path) if not name.startswith("."))
    return [*list_files(Path(path, name), (*ancestors, real_path)) for name in names]


def list_inputs(corpus: Paths) -> list[StrPath]:
    """The given paths, and the files in those that are directories."""
    paths = list_paths(corpus)
    return paths + [*list_files(path) for path in paths if os.path.isdir(path)]


def decode_chunks(
    file: io.BufferedReader, encoding: str, errors: str, by_line: bool = False
) -> Iterator[str]:
    """Yield chunks or lines of text. CR and CRLF become LF, and byte-order marks are removed."""
    line = 1
    with io.TextIOWrapper(file, encoding, __name__ if errors == "strict" else errors) as text:
        while chunk := (
            text.readline(limits.MAX_TEXT_LENGTH)
            if by_line
            else text.read(line_handling.PIECE_LENGTH)
        ):
            if (position := chunk.find("\0")) >= 0:
                line += chunk.count("\n", 0, position)
                raise FileFormatError(
                    f"line {line} has a NUL byte, so it is not {encoding} text; try --encoding "
                    "utf-16 or, if it is compressed, end its name in .gz, .bz2, .xz or .zst"
                )
            if (position := chunk.find(UNDECODABLE)) >= 0:
                line += chunk.count("\n", 0, position)
                raise FileFormatError(
                    f"line {line} is not {encoding} text; name its encoding, as in --encoding "
                    "latin-1, or skip bad bytes of a corpus with --encoding-errors ignore"
                )
            if len(chunk) == limits.MAX_TEXT_LENGTH:
                raise FileFormatError(
                    f"line {line} is past the limit of {len(chunk):,} characters; split the record"
                )
            line += chunk.count("\n")
            yield chunk.replace("\ufeff", "")


def has_records(suffix: str, field: str | None) -> bool:
    return suffix in JSON_SUFFIXES or (bool(field) and suffix in (".json", *DELIMITERS))


def split_documents(documents: Iterable[str]) -> Iterator[str]:
    """Cut strings into chunks like those of a file. Each string ends a paragraph."""
    for text in documents:
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ") + "\n\n"
        if not text.isascii():  # a str may hold half of a surrogate pair
            text = text.encode(errors="replace").decode().replace("\ufeff", "")
        yield from (
            text[i : i + line_handling.PIECE_LENGTH]
            for i in range(0, len(text), line_handling.PIECE_LENGTH)
        )


def read_chunks(path: StrPath, encoding: str, errors: str, field: str | None) -> Iterator[str]:
    with compression.open_input(path) as (file, suffix):
        chunks = decode_chunks(file, encoding, errors, by_line=has_records(suffix, field))
        try:
            if not has_records(suffix, field):
                yield from itertools.chain(chunks, ["\n\n"])
            elif suffix in DELIMITERS:
                yield from split_documents(
                    records.read_column(chunks, str(field), DELIMITERS[suffix])
                )
            else:
                yield from split_documents(records.read_json_field(chunks, field or "text"))
        except UnicodeError as error:  # UTF-16 without a byte-order mark bypasses the handler
            raise FileFormatError(
                f"it is not {encoding} text ({error}); check --encoding"
            ) from None


def read_corpus(
    corpus: Paths,
    encoding: str = "utf-8",
    encoding_errors: str = "strict",
    field: str | None = None,
) -> Iterator[str]:
    """Yield the text of all files in chunks. The end of a file or record ends a paragraph."""
    check_encoding(encoding)
    limits.check_settings(encoding_errors=encoding_errors)
    files = [*list_files(path) for path in list_paths(corpus)]
    if field and not any(has_records(compression.get_content_suffix(f), field) for f in files):
        raise ValueError("--field needs a .jsonl, .csv or .tsv file: rename it, or omit --field")
    for path in files:
        yield from read_chunks(path, encoding, encoding_errors, field)


def collect_pieces(pieces: Iterable[str]) -> list[str]:
    """Hold a whole text in memory, up to the limit."""
    result, length = [], 0
    for piece in pieces:
        result.append(piece)
        if (length := length + len(piece)) > limits.MAX_TEXT_LENGTH + 2:
            raise ValueError(
                f"the text is past the limit of {limits.MAX_TEXT_LENGTH:,} characters that "
                "are held in memory: use a part of it (word2vec.py trains on text of any size)"
            )
    return result


def read_pieces(corpus: Paths, *options: Any) -> list[str]:
    """The whole text, in pieces that end between words. The options are those of read_corpus."""
    return collect_pieces(line_handling.align_to_words(read_corpus(corpus, *options)))


def read_lines(corpus: Paths, paragraphs: bool = False, **options: Any) -> list[str]:
    """The whole text, as its lines or paragraphs. The options are those of read_corpus."""
    pieces = line_handling.split_lines(read_corpus(corpus, **options), paragraphs)
    return "".join(collect_pieces(pieces)).split("\n")
