"""A corpus on disk: an unnamed file of 32-bit word ids, which is read in chunks."""

import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from word2vec_jax import progress_bars
from word2vec_jax.engine.word_ids import LINE_END
from word2vec_jax.schemas import StrPath

CHUNK_IDS = 1 << 19  # ids that are processed at a time
BUFFER_SIZE = 1024  # bytes; with Python's default, each small random read would copy 128 kB


@contextmanager
def create_scratch_file(directory: StrPath | None) -> Iterator[IO[bytes]]:
    """An unnamed file, which the operating system removes even if the process is killed."""
    file = tempfile.TemporaryFile(buffering=BUFFER_SIZE, dir=directory)  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # on a full disk, closing would fail again and hide the first error
            file.close()


def write_ids(file: IO[bytes], chunks: Iterable[np.ndarray], label: str) -> None:
    """Write the ids with exactly one LINE_END before and after each line."""
    previous = -1
    boundary = [np.array([LINE_END], np.int32)]
    with progress_bars.create_progress_bar(label, None) as bar:
        for ids in filter(len, itertools.chain(boundary, chunks, boundary)):
            is_word = ids != LINE_END
            file.write(ids[is_word | np.append(previous != LINE_END, is_word[:-1])].data)
            previous = ids[-1]
            bar.update(len(ids))
    file.flush()


def read_ids(file: IO[bytes], overlap: int = 0) -> Iterator[np.ndarray]:
    for start in range(0, file.seek(0, os.SEEK_END) - 4 * overlap, 4 * CHUNK_IDS):
        file.seek(start)
        yield np.frombuffer(file.read(4 * (CHUNK_IDS + overlap)), np.int32)


def count_ids(file: IO[bytes], id_count: int) -> np.ndarray:
    counts = np.zeros(id_count, np.int64)
    for ids in read_ids(file):
        np.add.at(counts, ids, 1)
    counts[LINE_END] = 0
    return counts


def count_lines(file: IO[bytes], is_kept: np.ndarray) -> tuple[np.ndarray, int]:
    """How often each id is the only kept word of its line, and how many lines keep two or more."""
    counts, kept, line_count = np.zeros(len(is_kept), np.int64), np.zeros(0, np.int32), 0
    is_kept[LINE_END] = True
    for ids in read_ids(file):
        kept = np.concatenate([kept[-2:], ids[is_kept.take(ids)]])
        last = np.flatnonzero((kept[1:-1] != LINE_END) & (kept[2:] == LINE_END)) + 1  # of a line
        isolated = last[kept[last - 1] == LINE_END]
        np.add.at(counts, kept[isolated], 1)
        line_count += len(last) - len(isolated)
    return counts, line_count
