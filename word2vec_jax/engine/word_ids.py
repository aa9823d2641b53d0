"""Convert text to word ids, which number the words from 1 in the order of their first use.

Threads split pieces of text and look the tokens up in a NumPy hash table. Only the tokens that miss
it reach Python, in the order of the text, so the ids do not depend on the number of threads.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from word2vec_jax import argument_checks, limits, parallel
from word2vec_jax.errors import InputError

LINE_END = 0  # its id; in text it is a NUL, which no word contains
CACHE_BITS = 20
KEY_BYTES = 16  # a token of up to this size is its own key, as two 64-bit integers
BYTE_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio


class WordIds(defaultdict[str, int]):
    def __init__(self) -> None:
        super().__init__(itertools.count(1).__next__, {"\0": LINE_END})
        self.has_token_lists = False  # whether some words came from tokens that were not cleaned

    def look_up(self, words: Iterable[str]) -> np.ndarray:
        ids = np.fromiter(map(self.__getitem__, words), np.int32)
        if len(self) > limits.MAX_VOCABULARY_SIZE:
            raise InputError(
                f"the text exceeds the limit of {limits.MAX_VOCABULARY_SIZE:,} distinct words: "
                "remove identifiers and other noise, or use a part of it"
            )
        return ids


class Lookup(NamedTuple):
    ids: np.ndarray  # of all tokens; arbitrary for the misses
    is_miss: np.ndarray
    tokens: list[str]  # the misses
    keys: np.ndarray  # (3, misses): each one's two halves, and its slot or 0 if it is too long


class Tokenizer:
    """A token is what lies between spaces and ASCII separators. It contains any number of words."""

    def __init__(self, word_ids: WordIds, split_words: Callable[[str], list[str]]) -> None:
        self.word_ids, self.split_words = word_ids, functools.lru_cache(1 << 17)(split_words)
        cleaned = "".join("".join(split_words(chr(code))) or " " for code in range(1, 128))
        self.ascii_table = b"\0" + cleaned.encode() + bytes(range(128, 256))
        self.low, self.high = (np.zeros(1 << CACHE_BITS, np.uint64) for _ in range(2))
        self.ids = np.zeros(1 << CACHE_BITS, np.int32)  # slot 0 is LINE_END's

    def search_cache(self, text: str) -> Lookup:
        content = text.encode(errors="replace").replace(b"\n", b" \0 ").translate(self.ascii_table)
        content = b" " + content + b" " * KEY_BYTES
        characters = np.frombuffer(content, np.uint8)
        is_space = characters == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, sizes = edges[::2].copy(), edges[1::2] - edges[::2]
        eight_bytes = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))
        low = eight_bytes[starts] & BYTE_MASKS.take(sizes, mode="clip")
        high = eight_bytes[starts + 8] & BYTE_MASKS.take(sizes - 8, mode="clip")
        hashes = (low + high * HASH_FACTOR) * HASH_FACTOR >> np.uint64(64 - CACHE_BITS)
        slots = hashes.view(np.int64) * (sizes <= KEY_BYTES)
        is_miss = (self.low.take(slots) != low) | (self.high.take(slots) != high)
        misses = np.flatnonzero(is_miss)
        spans = sizes[misses] + 1  # with the space that follows
        positions = (starts[misses] - spans.cumsum() + spans).repeat(spans) + np.arange(spans.sum())
        tokens = characters.take(positions).tobytes().decode().split(" ")[:-1]
        keys = np.stack([low[misses], high[misses], slots[misses].view(np.uint64)])
        return Lookup(self.ids.take(slots), is_miss, tokens, keys)

    def resolve_misses(self, lookup: Lookup) -> np.ndarray:
        """Return the ids of all words, and cache the tokens that are one word."""
        words = [
            (token,) if token.isascii() else self.split_words(token) for token in lookup.tokens
        ]
        new_ids = self.word_ids.look_up(itertools.chain.from_iterable(words))
        counts = np.fromiter(map(len, words), np.intp)

        low, high, slots = lookup.keys
        empty_indices = np.flatnonzero((counts == 1) & (slots > 0) & (self.low[slots] == 0))
        slots, first_positions = np.unique(slots[empty_indices], return_index=True)
        empty_indices = empty_indices[first_positions]
        # A slot is written once, and low is last: search_cache reads it first, on other threads.
        self.ids[slots] = new_ids[counts.cumsum()[empty_indices] - 1]
        self.high[slots], self.low[slots] = high[empty_indices], low[empty_indices]

        repeats = np.ones(len(lookup.ids), np.intp)
        repeats[lookup.is_miss] = counts
        ids = lookup.ids.repeat(repeats)
        ids[lookup.is_miss.repeat(repeats)] = new_ids
        return ids

    def encode(self, pieces: Iterable[str]) -> Iterator[np.ndarray]:
        return map(self.resolve_misses, parallel.map_with_prefetch(self.search_cache, pieces))


def encode_token_lists(word_ids: WordIds, sentences: Iterable[Iterable]) -> Iterator[np.ndarray]:
    """Use each token as it is, but for the blanks and line ends that split(" ") leaves."""
    word_ids.has_token_lists = True
    tokens = itertools.chain.from_iterable((*sentence, "\0") for sentence in sentences)
    for chunk in itertools.batched(tokens, 100_000, strict=False):
        known_count = len(word_ids)
        try:
            ids = word_ids.look_up(
                map(str.strip, filter(str.strip, chunk), itertools.repeat("\r\n"))
            )
        except TypeError:
            argument_checks.check_words(chunk)
            raise
        for word in itertools.islice(reversed(word_ids), len(word_ids) - known_count):
            if not limits.is_writable_word(word):
                raise InputError(f"the token {word[:50]!r} is too long or has a line end: split it")
        yield ids
