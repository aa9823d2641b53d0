"""Open a file as a stream of bytes, decompressing it if its suffix says so."""

import importlib
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from word2vec_jax.errors import FileFormatError
from word2vec_jax.schemas import StrPath

MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}
MAX_EXPANSION = 200  # real text and vectors expand less than 50 times
UNCHECKED_SIZE = 30_000_000  # bytes of output up to which any expansion is allowed
NOT_VECTORS = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)


class CheckedStream(io.RawIOBase):
    """A decompressor's output. Corrupt data and excessive expansion raise FileFormatError."""

    def __init__(self, stream: Any, source: IO[bytes]) -> None:
        self.stream, self.source, self.size = stream, source, 0
        self.start = source.tell() if source.seekable() else None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with report_corruption("compressed"):
            count = self.stream.readinto(buffer)
        self.size += count
        if self.start is not None and self.size > max(
            UNCHECKED_SIZE, MAX_EXPANSION * (self.source.tell() - self.start)
        ):
            raise FileFormatError(
                f"it expands past the limit of {MAX_EXPANSION} times its size; "
                "decompress it first if that is intended"
            )
        return count


@contextmanager
def report_corruption(kind: str) -> Iterator[None]:
    """The standard library reports a corrupt archive through some ten exception types."""
    try:
        yield
    except FileFormatError, MemoryError:
        raise
    except Exception as error:
        raise FileFormatError(f"it is damaged, truncated or not {kind} data ({error})") from error


def get_content_suffix(path: StrPath) -> str:
    """The lowercase suffix of the content: .txt for both a.txt and a.TXT.gz."""
    name = Path(str(path).lower())
    return Path(name.stem).suffix if name.suffix in MODULES else name.suffix


def select_zip_member(archive: zipfile.ZipFile, suffixes: tuple[str, ...]) -> str:
    names = [name for name in archive.namelist() if not NOT_VECTORS.search(name)]
    names = [name for name in names if name.lower().endswith(suffixes)] or names
    if len(names) != 1:
        listed = ", ".join(names[:20]) or "none"
        raise FileFormatError(f"it holds {len(names)} vector files ({listed}); extract one of them")
    return names[0]


@contextmanager
def open_input(
    path: StrPath, zip_suffixes: tuple[str, ...] = ()
) -> Iterator[tuple[io.BufferedReader, str]]:
    """Yield the content and its suffix. A FileFormatError in the block gains the file's name.

    With zip_suffixes, a .zip stands for its one member that has such a suffix.
    """
    suffix = Path(path).suffix.lower()
    try:
        with open(path, "rb") as source, ExitStack() as stack:
            if suffix == ".zip" and zip_suffixes:
                with report_corruption(".zip"):
                    archive = zipfile.ZipFile(source)
                    name = select_zip_member(archive, zip_suffixes)
                    stream = stack.enter_context(archive.open(name))
                yield io.BufferedReader(CheckedStream(stream, source)), get_content_suffix(name)
            elif suffix in MODULES:
                stream = stack.enter_context(importlib.import_module(MODULES[suffix]).open(source))
                yield io.BufferedReader(CheckedStream(stream, source)), get_content_suffix(path)
            else:
                yield source, suffix
    except FileFormatError as error:
        remedy = "" if ";" in str(error) else "; check that it is the right file, and complete"
        raise ValueError(f"cannot read {path}: {error}{remedy}") from None
