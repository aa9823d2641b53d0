"""Find collocations such as new_york by their normalized pointwise mutual information (NPMI).

Counting is exact, in little memory: each chunk's pairs and counts go to a temporary file, sorted by
the partition (first id + second id) % PARTITION_COUNT, and are then summed a partition at a time.
"""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
lazy from scipy import sparse

from word2vec_jax import parallel
from word2vec_jax.engine import id_file
from word2vec_jax.engine.types import Phrases
from word2vec_jax.engine.word_ids import WordIds
from word2vec_jax.errors import InputError
from word2vec_jax.schemas import StrPath

MIN_NPMI = 0.5
MIN_PAIR_COUNT = 5
PARTITION_COUNT = 256  # each takes a seek and an offset for each chunk


def count_pairs(file: IO[bytes], is_frequent: np.ndarray, spill_file: IO[bytes]) -> Iterator:
    """Yield the frequent pairs of each partition: their first ids, second ids and counts."""
    shape = PARTITION_COUNT, len(is_frequent), len(is_frequent)  # a key is an index into this
    boundaries = np.arange(PARTITION_COUNT + 1) * len(is_frequent) ** 2

    def count_chunk(ids: np.ndarray) -> np.ndarray:
        keys = np.ravel_multi_index((ids[:-1] + ids[1:], ids[:-1], ids[1:]), shape, mode="wrap")
        frequent = is_frequent.take(ids)
        return np.stack(np.unique(keys[frequent[:-1] & frequent[1:]], return_counts=True), axis=1)

    def read_partition(number: int) -> bytes:
        parts = []
        for chunk_offsets in offsets:
            spill_file.seek(chunk_offsets[number])
            parts.append(spill_file.read(chunk_offsets[number + 1] - chunk_offsets[number]))
        return b"".join(parts)

    def sum_partition(content: bytes) -> tuple[np.ndarray, ...]:
        keys, chunk_counts = np.frombuffer(content, np.int64).reshape(-1, 2).T
        keys, inverse = np.unique(keys, return_inverse=True)
        counts = np.bincount(inverse, chunk_counts)
        _, first, second = np.unravel_index(keys[counts >= MIN_PAIR_COUNT], shape)
        return first, second, counts[counts >= MIN_PAIR_COUNT]

    offsets: list[Any] = []  # for each chunk, where each partition starts in the file
    for rows in parallel.map_with_prefetch(count_chunk, id_file.read_ids(file, overlap=1)):
        offsets.append(spill_file.tell() + 16 * rows[:, 0].searchsorted(boundaries))
        spill_file.write(rows.tobytes())
    return parallel.map_with_prefetch(sum_partition, map(read_partition, range(PARTITION_COUNT)))


def find_phrases(file: IO[bytes], ids: WordIds, directory: StrPath | None) -> list[Any]:
    """The pairs of words to join. NPMI is 0 by chance, and 1 for words that always co-occur."""
    counts, words, pairs = id_file.count_ids(file, len(ids)), list(ids), list[Any]()
    total = counts.sum()  # counts[LINE_END] is 0, so no pair crosses a line end
    with id_file.create_scratch_file(directory) as spill_file:
        for a, b, pair_counts in count_pairs(file, counts >= MIN_PAIR_COUNT, spill_file):
            p = pair_counts / total
            npmi = np.log(p / (counts[a] / total) / (counts[b] / total)) / -np.log(p)
            pairs += zip(a[npmi > MIN_NPMI].tolist(), b[npmi > MIN_NPMI].tolist(), strict=True)
    return [(words[first], words[second]) for first, second in sorted(pairs)]


def select_leftmost(positions: np.ndarray) -> np.ndarray:
    """The matches to join: of overlapping ones, the first, the third, and so on."""
    run_starts = np.maximum.accumulate(positions * (np.diff(positions, prepend=-2) > 1))
    return positions[(positions - run_starts) % 2 == 0]


def join_ids(file: IO[bytes], word_ids: WordIds, pairs: Iterable[tuple[str, str]]) -> Iterator:
    """Yield the file's ids, with each of the pairs replaced by the id of its phrase."""
    words = [*(a, b, f"{a}_{b}") for a, b in pairs if a in word_ids and b in word_ids]
    first, second, joined = word_ids.look_up(words).reshape(-1, 3).T
    table = sparse.csr_array((joined, (first, second)), shape=(len(word_ids), len(word_ids)))

    def match_chunk(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ids.copy(), table[ids[:-1], ids[1:]]

    is_consumed = False  # whether this chunk's first id ended a phrase in the previous chunk
    for ids, joined in parallel.map_with_prefetch(match_chunk, id_file.read_ids(file, overlap=1)):
        positions = select_leftmost(np.flatnonzero(joined[is_consumed:]) + is_consumed)
        ids[positions] = joined[positions]
        is_kept = np.ones(len(ids), bool)
        is_kept[positions + 1], is_kept[0] = False, not is_consumed
        is_consumed = not is_kept[-1]
        yield ids[:-1][is_kept[:-1]]  # the file ends in a line end, which write_ids restores


@functools.lru_cache(4)
def parse_phrases(text: str) -> Phrases:
    """Parse the JSON in which a model stores its phrases. Callers share the result."""
    try:
        return [dict.fromkeys((str(a), str(b)) for a, b in pairs) for pairs in json.loads(text)]
    except TypeError, ValueError:
        raise InputError("phrases is not a JSON list of word pairs: retrain the model") from None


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
