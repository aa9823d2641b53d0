"""Write a file so that it is either replaced completely or left unchanged."""

import errno
import os
import shutil
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from word2vec_jax.errors import InputError
from word2vec_jax.schemas import StrPath

STALE_AGE = 3600  # seconds without a write, after which a temporary file is stale

temporary_paths: set[Path] = set()  # what a signal handler must remove


def check_suffix(path: StrPath, suffixes: Collection[str]) -> str:
    """Return the path's suffix in lowercase, which must be one of the suffixes."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"cannot tell the format of {path}: end its name in {', '.join(suffixes)}")
    return suffix


def has_content(path: StrPath) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def check_writable(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Reject, before any work is done, a destination that would fail or replace an input."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file: choose another name")
    for source in filter(os.path.exists, inputs):
        if target.exists() and target.samefile(source):
            raise InputError(f"{path} is a file being read: choose another name")
        if target.is_relative_to(os.path.realpath(source)):
            raise InputError(f"{path} is in {source}, which is being read: save it elsewhere")
    if not target.parent.is_dir():
        raise InputError(f"there is no directory {Path(path).parent}: create it or choose another")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only: choose another name")
    with open_temporary_file(path):
        pass
    if os.name == "nt" and target.exists():
        try:
            target.rename(target)  # fails for the same reason as replacing it would
        except PermissionError:
            raise InputError(f"{path} is open in another program: close it there") from None


def get_hidden_path(path: StrPath, ending: str) -> Path:
    """A hidden file beside path. It has a checksum for the name, which may be at its limit."""
    target = Path(os.path.realpath(path))
    return target.with_name(f".w2v-{zlib.crc32(os.fsencode(target.name)):08x}{ending}")


@contextmanager
def remove_on_exit(path: Path) -> Iterator[None]:
    temporary_paths.add(path)
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        temporary_paths.discard(path)


@contextmanager
def open_temporary_file(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a new file beside path. An OSError gains the names of path and its directory."""
    temporary_path = get_hidden_path(path, f"-{os.urandom(4).hex()}")
    try:
        with remove_on_exit(temporary_path), open(temporary_path, "xb") as file:
            yield file
    except OSError as error:
        message = f"cannot write in {temporary_path.parent} ({error.strerror or error})"
        raise OSError(error.errno, message, os.fspath(path)) from error


def remove_stale_files(path: StrPath, min_age: float = STALE_AGE) -> None:
    """Remove the temporary files that killed processes left beside path."""
    pattern = get_hidden_path(path, "-*")
    for temporary_path in pattern.parent.glob(pattern.name):
        with suppress(OSError):
            if time.time() - temporary_path.stat().st_mtime >= min_age:
                temporary_path.unlink()


@contextmanager
def open_atomic(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that replaces path only if the block ends without an exception."""
    remove_stale_files(path)
    with open_temporary_file(path) as file:
        with suppress(OSError):  # path may be new, and SMB and WSL mounts reject chmod
            shutil.copymode(path, file.name)
        yield file
        file.flush()
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):  # unsupported
                raise
        file.close()  # Windows cannot rename an open file
        os.replace(file.name, os.path.realpath(path))
