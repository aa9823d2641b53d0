"""The project's own files: arrays in a NumPy .npz, with a format version and no pickle."""

import math
import os
import shutil
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np

from word2vec_jax.errors import FileFormatError
from word2vec_jax.formats import compression

FORMAT_VERSION = 1
MAX_EXPANSION = 100  # of an array's size to the file's


def write_arrays(file: IO[bytes], arrays: Mapping[str, Any]) -> None:
    contents: dict[str, Any] = {**arrays, "format_version": FORMAT_VERSION}
    np.savez(file, allow_pickle=False, **contents)


def read_array(archive: zipfile.ZipFile, name: str, limit: int | None = None) -> Any:
    """Read an array, or only its first limit rows or lines. A scalar becomes a Python value."""
    info = archive.getinfo(name + ".npy")
    with archive.open(info) as member:
        np.lib.format.read_magic(member)
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(member)
        size = math.prod(shape) * dtype.itemsize  # NumPy would allocate this without a check
        file_size = os.fstat(archive.fp.fileno()).st_size  # type: ignore[union-attr]
        if member.tell() + size != info.file_size or size > MAX_EXPANSION * file_size:
            raise ValueError(f"{name} is not the size that it declares")
        if limit and not shape and dtype.str.startswith("<U"):
            lines = [""]
            while len(lines) <= limit and (chunk := member.read(1 << 20)):
                lines += (lines.pop() + chunk.decode("utf-32-le")).split("\n")
            return "\n".join(lines[:limit])
        if limit and shape and limit < shape[0] and not fortran_order:
            content = bytearray(member.read(size // shape[0] * limit))
            return np.frombuffer(content, dtype).reshape(limit, *shape[1:])
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    return array[:limit] if array.ndim else array.item()


@contextmanager
def open_archive(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with ExitStack() as stack:
        if not file.seekable():
            shutil.copyfileobj(file, copy := stack.enter_context(tempfile.TemporaryFile()))
            file = copy
        with compression.report_corruption(".npz"), zipfile.ZipFile(file) as archive:
            if "format_version.npy" not in archive.namelist():
                raise FileFormatError("it is an archive that this project did not write")
            if (version := read_array(archive, "format_version")) != FORMAT_VERSION:
                raise FileFormatError(
                    f"it has format version {version} and this release reads {FORMAT_VERSION}; "
                    "upgrade word2vec-jax"
                )
            yield archive


def read_arrays(
    archive: zipfile.ZipFile, names: Collection[str] | None = None, limit: int | None = None
) -> dict[str, Any]:
    """Read those of the named arrays that are present, or all arrays."""
    present = [name.removesuffix(".npy") for name in archive.namelist()]
    return {
        name: read_array(archive, name, limit) for name in present if not names or name in names
    }
