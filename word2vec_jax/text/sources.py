"""Read a corpus from files, pipes and directories, as a stream of pieces of text."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from word2vec_jax import limits
from word2vec_jax.errors import InputError
from word2vec_jax.formats import compression, decoding
from word2vec_jax.schemas import Paths, StrPath
from word2vec_jax.text import line_handling, records

SAMPLE = Path(__file__).parents[1] / "data.txt"  # where a wheel installs it
if not SAMPLE.exists():
    SAMPLE = Path(__file__).parents[2] / "data.txt"  # where a checkout has it

JSON_SUFFIXES = (".jsonl", ".ndjson")
DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}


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


def has_records(suffix: str, field: str | None) -> bool:
    return suffix in JSON_SUFFIXES or (bool(field) and suffix in (".json", *DELIMITERS))


def split_documents(documents: Iterable[str]) -> Iterator[str]:
    """Cut strings into chunks like those of a file. Each string ends a paragraph."""
    for text in documents:
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ") + "\n\n"
        if not text.isascii():  # a str may contain half of a surrogate pair
            text = text.encode(errors="replace").decode().replace("\ufeff", "")
        yield from (
            text[i : i + line_handling.PIECE_LENGTH]
            for i in range(0, len(text), line_handling.PIECE_LENGTH)
        )


def read_chunks(path: StrPath, encoding: str, errors: str, field: str | None) -> Iterator[str]:
    with compression.open_input(path) as content:
        text = decoding.decode_chunks(content.chunks, encoding, errors)
        chunks = (chunk.replace("\ufeff", "") for chunk in text)
        lines = decoding.generate_lines(chunks, limits.MAX_TEXT_LENGTH)
        if not has_records(content.suffix, field):
            yield from itertools.chain(chunks, ["\n\n"])
        elif delimiters := DELIMITERS.get(content.suffix):
            yield from split_documents(records.read_column(lines, str(field), delimiters))
        else:
            yield from split_documents(records.read_json_field(lines, field or "text"))


def read_corpus(
    corpus: Paths,
    encoding: str = "utf-8",
    encoding_errors: str = "strict",
    field: str | None = None,
) -> Iterator[str]:
    """Yield the text of all files in chunks. The end of a file or record ends a paragraph."""
    decoding.check_encoding(encoding)
    limits.check_settings(encoding_errors=encoding_errors)
    files = [*list_files(path) for path in list_paths(corpus)]
    if field and not any(has_records(compression.get_content_suffix(f), field) for f in files):
        raise InputError("--field needs a .jsonl, .csv or .tsv file: rename it, or omit --field")
    for path in files:
        yield from read_chunks(path, encoding, encoding_errors, field)


def collect_pieces(pieces: Iterable[str]) -> list[str]:
    """Keep a whole text in memory, up to the limit."""
    result, length = [], 0
    for piece in pieces:
        result.append(piece)
        if (length := length + len(piece)) > limits.MAX_TEXT_LENGTH + 2:
            raise InputError(
                f"the text exceeds the limit of {limits.MAX_TEXT_LENGTH:,} characters that "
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
