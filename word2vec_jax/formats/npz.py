"""The project's own files: arrays in a NumPy .npz, with a format version and no pickle."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib.npyio import NpzFile

from word2vec_jax.errors import FileFormatError
from word2vec_jax.formats import compression

FORMAT_VERSION = 1


def write_arrays(file: IO[bytes], arrays: Mapping[str, Any]) -> None:
    contents: dict[str, Any] = {**arrays, "format_version": FORMAT_VERSION}
    np.savez(file, allow_pickle=False, **contents)


@contextmanager
def open_archive(content: compression.Content) -> Iterator[NpzFile]:
    file = content.file or io.BytesIO(b"".join(content.chunks))
    with compression.report_corruption(".npz"), NpzFile(file) as archive:
        members = archive.zip.infolist()  # type: ignore[union-attr]
        compression.check_expansion(sum(m.file_size for m in members), file.seek(0, io.SEEK_END))
        if "format_version" not in archive:
            raise FileFormatError("it is an archive that this project did not write")
        if (version := archive["format_version"]) != FORMAT_VERSION:
            cause = f"it has format version {version} and this release reads {FORMAT_VERSION}"
            raise FileFormatError(f"{cause}; upgrade word2vec-jax")
        yield archive


def read_arrays(archive: NpzFile, names: Iterable[str]) -> dict[str, Any]:
    """Read those of the named arrays that are present. A scalar becomes a Python value."""
    arrays = {name: archive[name] for name in names if name in archive}
    return {name: array if array.ndim else array.item() for name, array in arrays.items()}


def read_first_rows(archive: NpzFile, name: str, limit: int) -> np.ndarray:
    """archive[name][:limit], which NumPy would read in full."""
    with archive.zip.open(f"{name}.npy") as member:  # type: ignore[union-attr]
        np.lib.format.read_magic(member)
        (row_count, dim), is_transposed, dtype = np.lib.format.read_array_header_1_0(member)
        if is_transposed or limit >= row_count:
            return archive[name][:limit]
        numbers = bytearray(member.read(limit * dim * dtype.itemsize))
        return np.frombuffer(numbers, dtype).reshape(limit, dim)
