"""From word ids on disk to batches: subsample, cut into rows, shuffle, and draw noise words."""

import itertools
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from word2vec_jax.engine import parallel
from word2vec_jax.engine.types import Batch, Config, Word2VecData
from word2vec_jax.engine.word_ids import LINE_END

BLOCK_SIZE = 1024  # ids in one read; blocks are read in random order
MAX_BOUNDARY_OFFSET = 512  # how far a boundary between blocks may move to reach a line end
BUFFER_BLOCKS = 512  # blocks whose rows are shuffled together
GROUP_TOKENS = 256  # tokens that share their noise words
NOISE_WORDS = {"skipgram": 32, "cbow": 48}  # for a group; fewer give worse vectors
PART_TOKENS = {"negative": 2048, "hierarchical": 1024}  # one core's task, which fits its cache
MAX_PARTS = 8  # parts in a step; larger steps give worse vectors
MIN_EPOCH_STEPS, MIN_RUN_STEPS = 10, 400  # a small corpus gets small steps, so as to get many

read_lock = threading.Lock()  # threads share the position of the id file


class StepShape(NamedTuple):
    parts: int  # in a step
    groups: int  # in a part
    rows: int  # in a group
    length: int  # tokens in a row


def get_keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Subsampling keeps a word of frequency f with probability sqrt(t / f) + t / f."""
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))


def get_noise_distribution(counts: np.ndarray) -> np.ndarray:
    return counts**0.75 / (counts**0.75).sum()


def choose_step_shape(kept_counts: np.ndarray, window: int, config: Config) -> StepShape:
    """The shape follows from the corpus alone, so the result is the same on any number of cores."""
    length = max(3 * window + 1, 8)
    if config.model == "cbow":  # longer rows cut fewer contexts, and cost CBOW little
        length *= 2
    # A heavier noise word moves further in one step, so above 5 negatives fewer tokens share it.
    rows = max(int(GROUP_TOKENS * min(5 / config.negative, 1) ** 0.5 / length), 1)
    tokens = kept_counts.sum() * min(1 / MIN_EPOCH_STEPS, max(config.epochs, 1) / MIN_RUN_STEPS)
    divisor = np.clip((config.dim / 100) ** 0.5, 1, 2)  # longer vectors get more, smaller parts
    part_tokens = PART_TOKENS[config.loss] / divisor
    parts = min(int(np.ceil(tokens / part_tokens)), round(MAX_PARTS * divisor))
    groups = min(tokens / parts, part_tokens) / (rows * length)
    return StepShape(parts, max(int(groups), 1), rows, length)


def read_blocks(data: Word2VecData, starts: np.ndarray) -> np.ndarray:
    """About BLOCK_SIZE ids from each start. Only a line past MAX_BOUNDARY_OFFSET can be split."""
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


def cut_rows(
    values: np.ndarray, padding: int, shift: int, order: np.ndarray, shape: StepShape
) -> np.ndarray:
    """Cut a stream into rows, in the given order: (tokens,) -> (parts, groups, rows, length).

    Each row starts with the last token of the one before, so no token loses a direct neighbour.
    """
    stream = np.full(len(order) * (shape.length - 1) + 1, padding, np.int32)
    stream[shift : shift + len(values)] = values
    rows = sliding_window_view(stream, shape.length)[:: shape.length - 1]
    return rows[order].reshape(-1, *shape[1:])


def draw_noise(cumulative: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Equivalent to rng.choice, and three times as fast: sorted keys make the search cheap."""
    words = np.searchsorted(cumulative, np.sort(rng.random(count)) * cumulative[-1], side="right")
    return rng.permutation(words).astype(np.int32)


def generate_steps(
    data: Word2VecData, keep: np.ndarray, shape: StepShape, config: Config, epoch: int
) -> Iterator[tuple[list[Batch], float]]:
    """Yield the parts of each step of an epoch, with the fraction of the epoch that precedes it."""
    keep_by_id = np.append(keep, 0).astype(np.float32)[data["index"]]
    cumulative = np.cumsum(get_noise_distribution(data["counts"]))
    rng = np.random.default_rng([config.seed, epoch])
    starts = rng.permutation(np.arange(-rng.integers(BLOCK_SIZE), data["length"], BLOCK_SIZE))
    buffers = np.array_split(starts, -(-len(starts) // BUFFER_BLOCKS))

    def subsample(starts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        disk_ids = read_blocks(data, starts)
        kept = np.flatnonzero(rng.random(len(disk_ids), np.float32) < keep_by_id.take(disk_ids))
        lines = np.cumsum(disk_ids == LINE_END, dtype=np.int32).take(kept)
        return data["index"].take(disk_ids.take(kept)), lines

    def load_buffer(number: int) -> Batch:
        rng = np.random.default_rng([config.seed, epoch, number + 1])
        starts = buffers[number]  # a few at a time, which keeps the temporary arrays small
        chunks = [subsample(starts[i : i + 128], rng) for i in range(0, len(starts), 128)]
        ids = np.concatenate([ids for ids, _ in chunks])
        lines = np.concatenate([lines + (i << 20) for i, (_, lines) in enumerate(chunks)])
        shift = int(rng.integers(shape.length - 1))  # moves the cuts from epoch to epoch
        part_rows = shape.groups * shape.rows
        parts = max(-(-(shift + len(ids) - 1) // ((shape.length - 1) * part_rows)), 1)
        order = rng.permutation(parts * part_rows)
        noise_count = parts * shape.groups * NOISE_WORDS[config.model] * (config.loss == "negative")
        noise = draw_noise(cumulative, noise_count, rng).reshape(parts, shape.groups, -1)
        rows = cut_rows(ids, 0, shift, order, shape), cut_rows(lines, -1, shift, order, shape)
        return Batch(*rows, noise)

    def generate_parts() -> Iterator[tuple[Batch, float]]:
        for number, buffer in enumerate(parallel.map_ahead(load_buffer, range(len(buffers)))):
            for part, arrays in enumerate(zip(*buffer, strict=True)):
                yield Batch(*arrays), (number + part / len(buffer.ids)) / len(buffers)

    for step in itertools.batched(generate_parts(), shape.parts, strict=False):
        parts, (first, fraction) = [part for part, _ in step], step[0]
        padding = first._replace(lines=np.full_like(first.lines, -1))  # every step has one shape
        yield parts + [padding] * (shape.parts - len(parts)), fraction
