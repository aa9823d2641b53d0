"""Find collocations such as new_york by their normalized pointwise mutual information (NPMI).

A pair of ids is one 64-bit key. Counting is exact, in little memory: each chunk's distinct keys go
to a temporary file in sorted order, and are then merged one range of keys at a time.
"""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np

from word2vec_jax import parallel
from word2vec_jax.engine.types import Phrases
from word2vec_jax.engine.word_ids import HASH_FACTOR, LINE_END
from word2vec_jax.errors import InputError

MIN_NPMI = 0.5
MIN_PAIR_COUNT = 5
MAX_RANGES = 256  # each takes a seek and an offset for each chunk
# HASH_FACTOR spreads the keys evenly over ranges. It is odd, and so invertible modulo 2**64.
INVERSE_HASH_FACTOR = np.uint64(pow(int(HASH_FACTOR), -1, 2**64))


def make_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first.astype(np.uint64) << np.uint64(32) | second.astype(np.uint64)) * HASH_FACTOR


def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod((keys * INVERSE_HASH_FACTOR).view(np.int64), 2**32)


def count_pairs(
    chunks: Iterable[np.ndarray], chunk_count: int, is_frequent: np.ndarray, spill_file: IO[bytes]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the keys and counts of adjacent frequent words. Chunks overlap by one id."""
    range_count = min(chunk_count, MAX_RANGES)
    boundaries = np.arange(range_count, dtype=np.uint64) * np.uint64((2**64 - 1) // range_count)

    def count_chunk(ids: np.ndarray) -> np.ndarray:
        frequent = is_frequent.take(ids)
        keys = make_keys(ids[:-1], ids[1:])[frequent[:-1] & frequent[1:]]
        keys, counts = np.unique(keys, return_counts=True)
        return np.stack([keys, counts.astype(np.uint64)], axis=1)

    def merge_range(content: bytes) -> tuple[np.ndarray, np.ndarray]:
        keys, counts = np.frombuffer(content, np.uint64).reshape(-1, 2).T
        keys, inverse = np.unique(keys, return_inverse=True)
        return keys, np.bincount(inverse, counts)

    def read_range(number: int) -> bytes:
        parts = []
        for chunk_offsets in offsets:
            spill_file.seek(chunk_offsets[number])
            parts.append(spill_file.read(chunk_offsets[number + 1] - chunk_offsets[number]))
        return b"".join(parts)

    offsets = []  # for each chunk, where each range of keys starts in the file
    for rows in parallel.map_with_prefetch(count_chunk, chunks):
        starts = np.append(np.searchsorted(rows[:, 0], boundaries), len(rows))
        offsets.append(spill_file.tell() + 16 * starts)
        spill_file.write(rows.tobytes())
    return parallel.map_with_prefetch(merge_range, map(read_range, range(range_count)))


def score_pairs(
    keys: np.ndarray, pair_counts: np.ndarray, counts: np.ndarray, total: int
) -> np.ndarray:
    """NPMI = log(p(a b) / (p(a) p(b))) / -log p(a b): 0 by chance, and 1 if never apart."""
    first, second = split_keys(keys)
    p_pair = pair_counts / total
    return np.log(p_pair / (counts[first] / total) / (counts[second] / total)) / -np.log(p_pair)


def find_phrases(
    chunks: Iterable[np.ndarray], chunk_count: int, counts: np.ndarray, spill_file: IO[bytes]
) -> Iterator[tuple[int, int]]:
    """Yield the pairs of ids to join. counts[LINE_END] is 0, so none crosses a line end."""
    total = int(counts.sum())
    for keys, pair_counts in count_pairs(chunks, chunk_count, counts >= MIN_PAIR_COUNT, spill_file):
        keys, pair_counts = (array[pair_counts >= MIN_PAIR_COUNT] for array in (keys, pair_counts))
        first, second = split_keys(keys[score_pairs(keys, pair_counts, counts, total) > MIN_NPMI])
        yield from zip(first.tolist(), second.tolist(), strict=True)


def select_leftmost(positions: np.ndarray) -> np.ndarray:
    """A mask of the matches to join: of overlapping ones, the first, the third, and so on."""
    run_starts = np.maximum.accumulate(positions * (np.diff(positions, prepend=-2) > 1))
    return (positions - run_starts) % 2 == 0


def join_ids(chunks: Iterable[np.ndarray], triples: np.ndarray) -> Iterator[np.ndarray]:
    """For each row (a, b, joined) of triples, replace a b by joined. Chunks overlap by one id."""
    keys = make_keys(triples[:, 0], triples[:, 1])
    order = np.argsort(keys)
    keys, joined_ids = keys[order], triples[order, 2]
    shift = np.uint64(64 - 24)
    may_match = np.zeros(1 << 24, bool)  # by a key's top bits; it spares most binary searches
    may_match[keys >> shift] = True

    def match_chunk(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chunk_keys = make_keys(ids[:-1], ids[1:])
        positions = np.flatnonzero(may_match.take((chunk_keys >> shift).view(np.int64)))
        rows = np.searchsorted(keys, chunk_keys[positions]).clip(max=len(keys) - 1)
        is_match = keys[rows] == chunk_keys[positions]
        return ids, positions[is_match], joined_ids[rows[is_match]]

    is_consumed = False  # whether this chunk's first id ended a phrase in the previous chunk
    for ids, positions, new_ids in parallel.map_with_prefetch(match_chunk, chunks):
        positions, new_ids = (array[positions >= is_consumed] for array in (positions, new_ids))
        selected, ids, is_kept = select_leftmost(positions), ids.copy(), np.ones(len(ids), bool)
        ids[positions[selected]] = new_ids[selected]
        is_kept[positions[selected] + 1], is_kept[0] = False, not is_consumed
        is_consumed = not is_kept[-1]
        yield ids[:-1][is_kept[:-1]]
    yield np.array([LINE_END], np.int32)  # the last id


@functools.lru_cache(4)
def parse_phrases(text: str) -> Phrases:
    """Parse the JSON in which a model stores its phrases. Callers share the result."""
    try:
        return [dict.fromkeys((str(a), str(b)) for a, b in pairs) for pairs in json.loads(text)]
    except TypeError, ValueError:
        raise InputError(
            "phrases is not a JSON list of word pairs: train the model again"
        ) from None


def get_phrases(model: Mapping[str, Any] | None) -> Phrases:
    return parse_phrases(str(model.get("phrases", "[]"))) if model else []


def join_words(words: list[str], phrases: Phrases) -> list[str]:
    """Join the phrases in one line, as join_ids does in a corpus."""
    for pairs in phrases:
        result, previous = list[str](), ""
        for word in words:
            if (previous, word) in pairs:
                result[-1], previous = f"{previous}_{word}", ""
            else:
                result.append(word)
                previous = word
        words = result
    return words
