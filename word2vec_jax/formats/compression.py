"""Read a file in chunks of bytes, decompressing it if its suffix says so."""

import itertools
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple
lazy import bz2
lazy import gzip
lazy import lzma
lazy from compression import zstd

from word2vec_jax.errors import FileFormatError, name_file
from word2vec_jax.schemas import StrPath

SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
CHUNK_SIZE = 1 << 17
MAX_EXPANSION = 200  # real text and vectors expand less than 50 times
UNCHECKED_SIZE = 30_000_000  # bytes of output up to which any expansion is allowed
METADATA = re.compile(r"\.|~\$|(__MACOSX|desktop\.ini|Thumbs\.db)$", re.IGNORECASE)
DOCUMENTATION = re.compile(r"(^|/)(readme|licen[cs]e)(\.\w+)?$", re.IGNORECASE)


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
        cause = f"its expansion exceeds the limit of {MAX_EXPANSION} times its size"
        raise FileFormatError(f"{cause}; decompress it first if that is intended")


def read_chunks(stream: Any) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_SIZE), b"")


def read_streams(file: IO[bytes], create_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress every stream in a file. bz2.open and lzma.open stop silently at a corrupt one."""
    data, output = file.read(CHUNK_SIZE), b""
    while data:
        decompressor = create_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or file.read(CHUNK_SIZE)):
                raise EOFError("it ends within a stream")
            output, data = output + decompressor.decompress(data, CHUNK_SIZE - len(output)), b""
            if len(output) == CHUNK_SIZE:
                yield output
                output = b""
        remainders = itertools.chain([decompressor.unused_data], read_chunks(file))
        data = next(filter(None, (chunk.lstrip(b"\0") for chunk in remainders)), b"")  # padding
    yield from filter(None, [output])


def decompress(file: IO[bytes], suffix: str) -> Iterator[bytes]:
    if suffix == ".gz":
        return read_chunks(gzip.open(file))
    if suffix == ".zst":  # zstd --long needs more than the default window
        options: Any = {zstd.DecompressionParameter.window_log_max: 31}
        return read_chunks(zstd.open(file, options=options))
    return read_streams(file, bz2.BZ2Decompressor if suffix == ".bz2" else lzma.LZMADecompressor)


def check_chunks(chunks: Iterator[bytes], file: IO[bytes]) -> Iterator[bytes]:
    """Pass on the chunks that decompressing file gives."""
    size = 0
    with report_corruption("compressed"):
        for chunk in chunks:
            size += len(chunk)
            check_expansion(size, file.tell() if file.seekable() else size)
            yield chunk


def get_content_suffix(path: StrPath) -> str:
    name = Path(str(path).lower())
    return Path(name.stem).suffix if name.suffix in SUFFIXES else name.suffix


def select_zip_member(archive: zipfile.ZipFile, suffixes: tuple[str, ...]) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not any(map(METADATA.match, Path(name).parts))]
    names = [name for name in names if not DOCUMENTATION.search(name)] or names
    names = [name for name in names if name.lower().endswith(suffixes)] or names
    if len(names) != 1:
        listed = ", ".join(names[:20]) or "none"
        raise FileFormatError(f"it contains {len(names)} files ({listed}); extract it first")
    return names[0]


@contextmanager
def open_input(path: StrPath, zip_suffixes: tuple[str, ...] = ()) -> Iterator[Content]:
    """A FileFormatError in the block gains the file's name.

    A .zip stands for its only file, or the only one with one of zip_suffixes.
    """
    suffix, name, plain_file = Path(path).suffix.lower(), path, None
    with name_file("read", path), open(path, "rb") as file:
        if suffix == ".zip":
            with report_corruption(".zip"):
                archive = zipfile.ZipFile(file)
                name = select_zip_member(archive, zip_suffixes)
                chunks = check_chunks(read_chunks(archive.open(name)), file)
        elif suffix in SUFFIXES:
            if not file.peek(1):  # gzip.open would give an empty text
                raise FileFormatError(f"it is empty, which no {suffix} file is; fetch it again")
            chunks = check_chunks(decompress(file, suffix), file)
        else:
            chunks, plain_file = read_chunks(file), file if file.seekable() else None
        head = next(chunks, b"")
        yield Content(get_content_suffix(name), head, itertools.chain([head], chunks), plain_file)
