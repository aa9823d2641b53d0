"""Read a file in chunks of bytes, decompressing it if its suffix says so."""

import importlib
import itertools
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from word2vec_jax import errors
from word2vec_jax.errors import FileFormatError
from word2vec_jax.schemas import StrPath

MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}
CHUNK_SIZE = 1 << 17
MAX_EXPANSION = 200  # real text and vectors expand less than 50 times
UNCHECKED_SIZE = 30_000_000  # bytes of output up to which any expansion is allowed
NOT_VECTORS = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)


class Content(NamedTuple):
    suffix: str  # in lowercase: .txt for both a.txt and a.TXT.gz
    head: bytes  # the first chunk
    chunks: Iterator[bytes]  # all of them
    file: IO[bytes] | None  # the file itself, if it is seekable and not compressed


@contextmanager
def report_corruption(kind: str) -> Iterator[None]:
    """The standard library reports a corrupt archive through some ten exception types."""
    try:
        yield
    except FileFormatError, MemoryError:
        raise
    except Exception as error:
        raise FileFormatError(f"it is corrupt, truncated or not {kind} data ({error})") from error


def check_expansion(output_size: int, input_size: int) -> None:
    if output_size > max(UNCHECKED_SIZE, MAX_EXPANSION * input_size):
        raise FileFormatError(
            f"its expansion exceeds the limit of {MAX_EXPANSION} times its size; "
            "decompress it first if that is intended"
        )


def decompress(stream: IO[bytes], file: IO[bytes]) -> Iterator[bytes]:
    """Yield the chunks of a stream that decompresses file."""
    size = 0
    with report_corruption("compressed"), stream:
        while chunk := stream.read(CHUNK_SIZE):
            size += len(chunk)
            check_expansion(size, file.tell() if file.seekable() else size)
            yield chunk


def get_content_suffix(path: StrPath) -> str:
    name = Path(str(path).lower())
    return Path(name.stem).suffix if name.suffix in MODULES else name.suffix


def select_zip_member(archive: zipfile.ZipFile, suffixes: tuple[str, ...]) -> str:
    names = [name for name in archive.namelist() if not NOT_VECTORS.search(name)]
    names = [name for name in names if name.lower().endswith(suffixes)] or names
    if len(names) != 1:
        listed = ", ".join(names[:20]) or "none"
        raise FileFormatError(f"it contains {len(names)} vector files ({listed}); extract one")
    return names[0]


@contextmanager
def open_input(path: StrPath, zip_suffixes: tuple[str, ...] = ()) -> Iterator[Content]:
    """A FileFormatError in the block gains the file's name.

    With zip_suffixes, a .zip stands for its one member that has such a suffix.
    """
    suffix, name, plain_file = Path(path).suffix.lower(), path, None
    with errors.name_file("read", path), open(path, "rb") as file:
        if suffix == ".zip" and zip_suffixes:
            with report_corruption(".zip"):
                archive = zipfile.ZipFile(file)
                name = select_zip_member(archive, zip_suffixes)
                chunks = decompress(archive.open(name), file)
        elif suffix in MODULES:
            chunks = decompress(importlib.import_module(MODULES[suffix]).open(file), file)
        else:
            chunks = iter(partial(file.read, CHUNK_SIZE), b"")
            plain_file = file if file.seekable() else None
        head = next(chunks, b"")
        yield Content(get_content_suffix(name), head, itertools.chain([head], chunks), plain_file)
