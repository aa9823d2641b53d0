"""Write a file so that it is either replaced completely or left unchanged."""

import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

lazy import filelock

from word2vec_jax.schemas import StrPath

temporary_paths: set[Path] = set()  # what a signal handler must remove


def check_suffix(path: StrPath, suffixes: Collection[str]) -> str:
    """Return the path's suffix in lowercase, which must be one of the suffixes."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise ValueError(f"cannot tell the format of {path}: end its name in {', '.join(suffixes)}")
    return suffix


def check_writable(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Reject, before any work is done, a destination that would fail or replace an input."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file: choose another name")
    for source in filter(os.path.exists, inputs):
        if target.exists() and target.samefile(source):
            raise ValueError(f"{path} is a file being read: choose another name")
        if target.is_relative_to(os.path.realpath(source)):
            raise ValueError(f"{path} is in {source}, which is being read: save it elsewhere")
    if not target.parent.is_dir():
        raise ValueError(f"there is no directory {Path(path).parent}: create it or choose another")
    if target.exists() and not os.access(target, os.W_OK):
        raise ValueError(f"{path} is read-only: choose another name")
    with create_temporary_file(path):
        pass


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
def hold_lock(path: Path, timeout: float = 0) -> Iterator[None]:
    """Lock a file, or raise TimeoutError. The operating system unlocks it if the process dies."""
    with filelock.FileLock(path, timeout), remove_on_exit(path):
        yield


@contextmanager
def report_write_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        directory = os.path.dirname(os.path.realpath(path))
        message = f"cannot write in {directory} ({error.strerror or error})"
        raise OSError(error.errno, message, os.fspath(path)) from error


@contextmanager
def create_temporary_file(path: StrPath) -> Iterator[Path]:
    """Yield an empty file beside path. Its lock tells other processes that it is in use."""
    temporary_path = get_hidden_path(path, f"-{os.urandom(4).hex()}")
    lock_path = temporary_path.with_suffix(".lock")
    with report_write_errors(path), hold_lock(lock_path, 10), remove_on_exit(temporary_path):
        temporary_path.touch(exist_ok=False)
        yield temporary_path


def remove_stale_files(path: StrPath) -> None:
    """Remove the temporary files that killed processes left beside path."""
    pattern = get_hidden_path(path, "-*.lock")
    for lock_path in pattern.parent.glob(pattern.name):
        with suppress(OSError), hold_lock(lock_path):  # a TimeoutError is an OSError
            lock_path.with_suffix("").unlink()


@contextmanager
def open_atomic(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that replaces path only if the block ends without an exception."""
    target = Path(os.path.realpath(path))
    remove_stale_files(path)
    with create_temporary_file(path) as temporary_path:
        with temporary_path.open("wb") as file:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
