"""Find collocations such as new_york by their normalized pointwise mutual information (NPMI).

Counting is exact, in little memory: the pairs are partitioned into temporary files by a hash of
their ids, and each file is then counted alone.
"""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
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
PARTITION_COUNT = 128  # macOS allows a process 256 open files


def count_pairs(file: IO[bytes], is_frequent: np.ndarray, directory: StrPath | None) -> Iterator:
    """Yield the frequent pairs of each partition: their first ids, second ids and counts."""
    shape = PARTITION_COUNT, len(is_frequent), len(is_frequent)  # a key is an index into this
    boundaries = np.arange(1, PARTITION_COUNT) * len(is_frequent) ** 2

    def split_chunk(ids: np.ndarray) -> list[np.ndarray]:
        keys = np.ravel_multi_index((ids[:-1] + ids[1:], ids[:-1], ids[1:]), shape, mode="wrap")
        frequent = is_frequent.take(ids)
        keys = np.sort(keys[frequent[:-1] & frequent[1:]])
        return np.split(keys, keys.searchsorted(boundaries))

    def count_partition(partition: IO[bytes]) -> tuple[np.ndarray, ...]:
        partition.seek(0)
        keys, counts = np.unique(np.frombuffer(partition.read(), np.int64), return_counts=True)
        _, first, second = np.unravel_index(keys[counts >= MIN_PAIR_COUNT], shape)
        return first, second, counts[counts >= MIN_PAIR_COUNT]

    with ExitStack() as stack:
        files = [stack.enter_context(id_file.create_file(directory)) for _ in range(shape[0])]
        for parts in parallel.map_with_prefetch(split_chunk, id_file.read_ids(file, overlap=1)):
            for partition, keys in zip(files, parts, strict=True):
                partition.write(keys.data)
        yield from parallel.map_with_prefetch(count_partition, files)


def find_phrases(file: IO[bytes], ids: WordIds, directory: StrPath | None) -> dict[Any, float]:
    """Each pair of words to join, with its NPMI: 0 by chance, and 1 if they always co-occur."""
    counts, words, scores = id_file.count_ids(file, len(ids)), list(ids), []
    total = counts.sum()  # counts[LINE_END] is 0, so no pair crosses a line end
    for first, second, pair_counts in count_pairs(file, counts >= MIN_PAIR_COUNT, directory):
        p = pair_counts / total
        npmi = np.log(p / (counts[first] / total) / (counts[second] / total)) / -np.log(p)
        scores += np.rec.fromarrays([first, second, npmi])[npmi > MIN_NPMI].tolist()
    return {(words[first], words[second]): npmi for first, second, npmi in sorted(scores)}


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
        ids[positions], is_kept = joined[positions], np.ones(len(ids), bool)
        is_kept[positions + 1], is_kept[0] = False, not is_consumed
        is_consumed = not is_kept[-1]
        yield ids[:-1][is_kept[:-1]]  # the file ends in a line end, which write_ids restores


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
