"""Convert text to word ids, which number the words from 1 in the order of their first use.

Threads split pieces of text and look the tokens up in a NumPy hash table. Only the tokens that miss
it reach Python, in the order of the text, so the ids do not depend on the number of threads.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from word2vec_jax import argument_checks, limits, parallel
from word2vec_jax.errors import InputError

type Lookup = tuple[np.ndarray, np.ndarray, str, np.ndarray, np.ndarray]

LINE_END = 0  # its id; in text it is a NUL, which no word contains
EMPTY = -1  # the id in an unused slot of the cache
CACHE_BITS = 20
KEY_BYTES = 16  # a token of up to this size is its own key, as two 64-bit integers
KEY_MASKS = (255 * np.tri(KEY_BYTES + 1, KEY_BYTES, -1, np.uint8)).view(np.uint64)  # for each size
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio


class WordIds(defaultdict[str, int]):
    def __init__(self) -> None:
        super().__init__(itertools.count(1).__next__, {"\0": LINE_END})
        self.has_token_lists = False  # whether some words came from tokens that were not cleaned

    def look_up(self, words: Iterable[str]) -> np.ndarray:
        ids = np.fromiter(map(self.__getitem__, words), np.int32)
        remedy = "remove identifiers and other noise, or use a part of the text"
        limits.check_limit("the vocabulary", len(self), limits.MAX_VOCABULARY_SIZE, "words", remedy)
        return ids


class Tokenizer:
    """A token is what lies between spaces and ASCII separators. It contains any number of words."""

    def __init__(self, word_ids: WordIds, split_words: Callable[[str], list[str]]) -> None:
        self.word_ids, self.split_words = word_ids, functools.lru_cache(1 << 17)(split_words)
        cleaned = "".join("".join(split_words(chr(code))) or " " for code in range(1, 128))
        self.ascii_table = b"\0" + cleaned.encode() + bytes(range(128, 256))
        self.keys = np.zeros((1 << CACHE_BITS, 2), np.uint64)
        self.ids = np.full(1 << CACHE_BITS, EMPTY, np.int32)
        self.ids[0] = LINE_END  # whose key is zero

    def search_cache(self, text: str) -> Lookup:
        """Return the hits' ids, and the misses' positions, text, keys and slots (0 if too long)."""
        content = f" {text}{' ' * KEY_BYTES}".encode(errors="replace").replace(b"\n", b" \0 ")
        codes = np.frombuffer(content.translate(self.ascii_table), np.uint8)
        is_space = codes == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1])
        starts, sizes = edges[::2] + 1, edges[1::2] - edges[::2]
        windows = np.ndarray(len(codes) - KEY_BYTES, f"V{KEY_BYTES}", codes, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys &= KEY_MASKS.take(sizes, axis=0, mode="clip")
        hashes = (keys[:, 0] + keys[:, 1] * HASH_FACTOR) * HASH_FACTOR >> np.uint64(64 - CACHE_BITS)
        slots = hashes.view(np.int64) * (sizes <= KEY_BYTES)
        ids = self.ids.take(slots)
        is_equal = self.keys.take(slots, axis=0) == keys
        is_hit = (ids != EMPTY) & is_equal[:, 0] & is_equal[:, 1]
        misses = np.flatnonzero(~is_hit)
        miss_sizes = sizes[misses] + 1  # with the space after each
        shifts = (starts[misses] + miss_sizes - miss_sizes.cumsum()).repeat(miss_sizes)
        miss_text = codes[np.arange(len(shifts)) + shifts].tobytes().decode()  # their concatenation
        return ids[is_hit], misses, miss_text, keys[misses], slots[misses]

    def resolve_misses(self, lookup: Lookup) -> np.ndarray:
        """Return the ids of all words, and cache the tokens that are one word."""
        hit_ids, misses, miss_text, keys, slots = lookup
        tokens, counts = miss_text.split(" "), np.ones(len(misses), np.intp)
        for index in np.flatnonzero(~np.fromiter(map(str.isascii, tokens), bool)).tolist():
            words = self.split_words(tokens[index])
            tokens[index], counts[index] = " ".join(words), len(words)
        new_ids = self.word_ids.look_up(" ".join(tokens).split())
        cacheable = np.flatnonzero((counts == 1) & (self.ids[slots] == EMPTY))
        slots, first_positions = np.unique(slots[cacheable], return_index=True)
        # A slot is written once, and its id last: search_cache reads that first, on other threads.
        self.keys[slots] = keys[cacheable[first_positions]]
        self.ids[slots] = new_ids[counts.cumsum()[cacheable[first_positions]] - 1]
        return np.insert(hit_ids, (misses - np.arange(len(misses))).repeat(counts), new_ids)

    def encode(self, pieces: Iterator[str]) -> Iterator[np.ndarray]:
        """Prefetching starts after the first piece, since an empty cache misses every token."""
        for group in (itertools.islice(pieces, 1), pieces):
            lookups = parallel.map_with_prefetch(self.search_cache, group)
            yield from map(self.resolve_misses, lookups)


def encode_token_lists(word_ids: WordIds, sentences: Iterable[Iterable]) -> Iterator[np.ndarray]:
    """Use each token as it is, but for the blanks and line ends that split(" ") leaves."""
    word_ids.has_token_lists = True
    tokens = itertools.chain.from_iterable((*sentence, "\0") for sentence in sentences)
    for chunk in itertools.batched(tokens, 100_000, strict=False):
        known_count = len(word_ids)
        words = map(str.strip, filter(str.strip, chunk), itertools.repeat("\r\n"))
        try:
            ids = word_ids.look_up(words)
        except TypeError:
            argument_checks.check_words(chunk)
            raise
        for word in itertools.islice(reversed(word_ids), len(word_ids) - known_count):
            if not limits.is_writable_word(word):
                raise InputError(f"the token {word[:50]!r} is too long or has a line end: split it")
        yield ids
