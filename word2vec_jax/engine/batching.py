"""From word ids on disk to batches: subsample, cut into rows, shuffle, and draw noise words."""

import itertools
import math
import threading
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from word2vec_jax import parallel, progress_bars
from word2vec_jax.engine.types import Batch, Plan, StepShape, Word2VecData
from word2vec_jax.engine.word_ids import LINE_END

BLOCK_SIZE = 1024  # ids in one read; blocks are read in random order
MAX_BOUNDARY_OFFSET = 512  # how far a boundary between blocks may move to reach a line end
BUFFER_BLOCKS = 512  # blocks whose rows are shuffled together

read_lock = threading.Lock()  # threads share the position of the id file


def get_window_weights(distances: np.ndarray, window: int) -> np.ndarray:
    """The probability that a window of random size, from 1 to window, covers each distance."""
    return np.where(distances > 0, np.maximum(window + 1 - distances, 0) / window, 0)


def read_blocks(data: Word2VecData, starts: np.ndarray) -> np.ndarray:
    """About BLOCK_SIZE ids from each start. A line of up to MAX_BOUNDARY_OFFSET stays whole."""
    blocks = np.zeros((len(starts), 1 + BLOCK_SIZE + MAX_BOUNDARY_OFFSET), np.int32)
    with read_lock:
        for block, start in zip(blocks, starts.tolist(), strict=True):
            data["file"].seek(4 * max(start, 0))
            data["file"].readinto(block[1 - min(start, 0) :])  # type: ignore[attr-defined]

    def find_boundaries(column: int) -> np.ndarray:
        ends = blocks[:, column : column + MAX_BOUNDARY_OFFSET] == LINE_END
        offsets = np.where(ends.any(axis=1), ends.argmax(axis=1), MAX_BOUNDARY_OFFSET // 2)
        return (column + offsets[:, None]).astype(np.int16)

    columns = np.arange(blocks.shape[1], dtype=np.int16)  # column 0 separates the blocks
    inside = (find_boundaries(1) <= columns) & (columns < find_boundaries(1 + BLOCK_SIZE))
    return blocks[inside | (columns == 0)]


def split_rows(
    values: np.ndarray, padding: int, shift: int, order: np.ndarray, shape: StepShape
) -> np.ndarray:
    """Split a stream into rows, in the given order: (tokens,) -> (parts, groups, rows, length).

    Each row starts with the last token of the one before, so no token loses a direct neighbour.
    """
    stream = np.full(len(order) * (shape.length - 1) + 1, padding, np.int32)
    stream[shift : shift + len(values)] = values
    rows = sliding_window_view(stream, shape.length)[:: shape.length - 1]
    return rows[order].reshape(-1, shape.groups, shape.rows, shape.length)


def draw_noise(cumulative: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling: each word is drawn its expected number of times, rounded up or down."""
    positions = np.linspace(0, 1, count, endpoint=False) + rng.random() / max(count, 1)
    return rng.permutation(np.searchsorted(cumulative, positions * cumulative[-1])).astype(np.int32)


def generate_parts(plan: Plan, epoch: int) -> Iterator[tuple[Batch, float]]:
    """Yield each part of an epoch, with the fraction of the epoch that precedes it."""
    data, config, shape = plan.data, plan.config, plan.shape
    keep_by_id = np.append(plan.keep_probabilities, 0).astype(np.float32)[data["index"]]
    cumulative = np.cumsum(plan.noise_weights)
    rng = np.random.default_rng([config.seed, epoch])
    starts = rng.permutation(np.arange(-rng.integers(BLOCK_SIZE), data["length"], BLOCK_SIZE))
    buffers = np.array_split(starts, math.ceil(len(starts) / BUFFER_BLOCKS))

    def load_buffer(number: int) -> Batch:
        rng = np.random.default_rng([config.seed, epoch, number + 1])
        disk_ids = read_blocks(data, buffers[number])
        kept = np.flatnonzero(rng.random(len(disk_ids), np.float32) < keep_by_id.take(disk_ids))
        ids = data["index"].take(disk_ids.take(kept))
        lines = np.cumsum(disk_ids == LINE_END, dtype=np.int32).take(kept)
        shift = int(rng.integers(shape.length - 1))  # moves the cuts from epoch to epoch
        part_rows = shape.groups * shape.rows
        part_count = max(math.ceil((shift + len(ids) - 1) / ((shape.length - 1) * part_rows)), 1)
        order = rng.permutation(part_count * part_rows)
        noise = draw_noise(cumulative, part_count * shape.groups * shape.noise_words, rng)
        return Batch(
            split_rows(ids, 0, shift, order, shape),
            split_rows(lines, -1, shift, order, shape),
            noise.reshape(part_count, shape.groups, shape.noise_words),
        )

    for number, buffer in enumerate(parallel.map_with_prefetch(load_buffer, range(len(buffers)))):
        for part, arrays in enumerate(zip(*buffer, strict=True)):
            yield Batch(*arrays), (number + part / len(buffer.ids)) / len(buffers)


def generate_steps(plan: Plan, epoch: int) -> Iterator[tuple[list[Batch], float]]:
    """Yield the parts of each step, with the fraction of the epoch that precedes it."""
    word_count = int(plan.data["counts"].sum())
    total = word_count * (plan.config.epochs - epoch + 1)  # up to the end of the run
    with progress_bars.create_progress_bar(f"Epoch {epoch}", total) as bar:
        for step in itertools.batched(generate_parts(plan, epoch), plan.shape.parts, strict=False):
            parts, fractions = zip(*step, strict=True)
            bar.update(int(fractions[0] * word_count) - bar.n)
            yield list(parts), fractions[0]
