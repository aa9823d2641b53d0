"""Read a corpus from files, pipes and directories, as a stream of pieces of text."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from word2vec_jax import argument_checks, limits
from word2vec_jax.formats import compression, decoding, detection
from word2vec_jax.schemas import StrPath
from word2vec_jax.text import line_handling, records

LENGTH_REMEDY = "use a part of it (word2vec.py trains on text of any size)"


def find_sample(script: str) -> Path:
    """data.txt beside the script or, where a wheel installed the script, inside the package."""
    installed_path = Path(script).parent / "word2vec_jax" / "data.txt"
    return installed_path if installed_path.exists() else Path(script).with_name("data.txt")


def list_files(paths: Iterable[StrPath], ancestors: tuple[str, ...] = ()) -> Iterator[StrPath]:
    """Each path itself or, for a directory, the files under it, sorted, without metadata."""
    for path in paths:
        if not os.path.isdir(path):
            os.stat(path)  # report a missing file before reading the others
            yield path
        elif (real_path := os.path.realpath(path)) not in ancestors:  # symbolic links may cycle
            names = sorted(itertools.filterfalse(compression.METADATA.match, os.listdir(path)))
            yield from list_files([Path(path, name) for name in names], (*ancestors, real_path))


def split_documents(documents: Iterable[str]) -> Iterator[str]:
    """Cut strings into chunks like those of a file. Each string ends a paragraph."""
    for text in documents:
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ") + "\n\n"
        if not text.isascii():  # a str may contain half of a surrogate pair
            text = text.encode(errors="replace").decode().replace("\ufeff", "")
        for start in range(0, len(text), line_handling.PIECE_LENGTH):
            yield text[start : start + line_handling.PIECE_LENGTH]


def read_corpus(
    paths: Iterable[StrPath],
    encoding: str = "utf-8",
    encoding_errors: str = "strict",
    field: str | None = None,
    paragraphs: bool | str = False,
) -> Iterator[str]:
    """Yield the text of all files in pieces that end between words. A file's end ends a line."""
    decoding.check_encoding(encoding)
    limits.check_settings(encoding_errors=encoding_errors)
    files = list(list_files(paths))
    # Beside files whose suffixes say that they have fields, the others may be plain text.
    may_be_plain = any(compression.get_content_suffix(f) in detection.RECORD_FORMATS for f in files)
    counts = records.RecordCounts()

    def read_file(path: StrPath) -> Iterator[str]:
        with compression.open_input(path) as content:
            kind, name = detection.detect_corpus_format(content, encoding, field, may_be_plain)
            text = decoding.decode_chunks(content.chunks, encoding, encoding_errors)
            chunks = (chunk.replace("\ufeff", "") for chunk in text)
            lines, suffix = decoding.generate_lines(chunks, limits.MAX_TEXT_LENGTH), content.suffix
            if kind == "plain":
                yield from itertools.chain(chunks, ["\n\n"])
            elif kind == "json":
                yield from split_documents(records.read_json(lines, name, suffix, counts))
            else:
                yield from split_documents(records.read_column(lines, name, suffix))

    yield from line_handling.split_texts(map(read_file, files), paragraphs)
    records.check_record_counts(counts, field or "text")


def read_pieces(paths: Iterable[StrPath], *options: Any, **keywords: Any) -> list[str]:
    """The whole text, in pieces that end between words. The options are those of read_corpus."""
    return limits.collect_text(read_corpus(paths, *options, **keywords), LENGTH_REMEDY)


def split_pieces(text: str | Iterable[str]) -> Iterator[str]:
    """read_pieces, for one or more strings in memory."""
    name = 'the text, with any token lists joined by " ".join,'
    strings = argument_checks.check_strings([text] if isinstance(text, str) else text, name)
    argument_checks.reject_file_names(strings, "pass them to dataprocessing.prepare")
    chunks = split_documents(limits.collect_text(strings, LENGTH_REMEDY))
    return line_handling.align_to_words(chunks)


def read_lines(paths: list[StrPath], paragraphs: bool | None = None, **options: Any) -> list[str]:
    """The whole text, as its lines or paragraphs; by default, paragraphs if it is hard-wrapped."""
    pieces = read_pieces(paths, paragraphs="auto" if paragraphs is None else paragraphs, **options)
    return "".join(pieces).split("\n")
