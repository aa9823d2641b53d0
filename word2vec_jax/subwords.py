"""Subword vectors, fitted after training by ridge regression on character n-grams.

A word's unit vector, less the mean of all, is taken as the sum of its n-grams' vectors plus noise
that falls with its count. With the n-gram counts F (V, G) and the diagonal noise N, the solution of
(F F^T + N) A = U gives the n-grams the vectors F^T A, and a known word the vector U - N A.
"""

import re
from collections.abc import Sequence

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse import linalg

from word2vec_jax import parallel, progress_bars
from word2vec_jax.schemas import Space, Subwords
from word2vec_jax.text import spelling

MIN_LENGTH, MAX_LENGTH = 4, 7  # characters in an n-gram of <word>
NOISE_SCALE, NOISE_EXPONENT = 3.0, 0.3  # N = NOISE_SCALE / count**NOISE_EXPONENT
HAS_NGRAMS = re.compile(r"\D{2,50}")  # a digit marks an id or a number, whose spelling says little
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # an n-gram's key is a polynomial in it, modulo 2**64
BLOCK_WIDTH = 20  # columns that are solved together, which bounds the memory
ITERATION_COUNT = 15  # enough for the scores; a tolerance would take more as V grows


def count_ngrams(words: Sequence[str]) -> tuple[np.ndarray, sparse.csr_array]:
    """The sorted keys (G,) of the words' n-grams, and F (n, G), whose rows have length 1 or 0."""
    texts = [f"<{spelling.normalize_word(w)}>" if HAS_NGRAMS.fullmatch(w) else "" for w in words]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
    rows = np.arange(len(texts), dtype=np.int32).repeat(list(map(len, texts)))  # of each character
    hashes, key_parts, row_parts = codes.astype(np.uint64), [], []
    for length in range(2, MAX_LENGTH + 1):
        hashes = hashes[:-1] * HASH_FACTOR + codes[length - 1 :]
        if length >= MIN_LENGTH:
            is_in_one_word = rows[: len(hashes)] == rows[length - 1 :]
            key_parts.append(hashes[is_in_one_word])
            row_parts.append(rows[: len(hashes)][is_in_one_word])
    keys, columns = np.unique(np.concatenate(key_parts), return_inverse=True)
    entries = np.ones(len(columns), np.float32), (np.concatenate(row_parts), np.int32(columns))
    F = sparse.csr_array(entries, shape=(len(words), len(keys)))
    F.data /= linalg.norm(F, axis=1).repeat(np.diff(F.indptr))
    return keys, F


def solve_ridge(F: sparse.csr_array, noise: np.ndarray, U: np.ndarray) -> None:
    """Overwrite U with A, by conjugate gradients."""
    is_shared = np.bincount(F.indices, minlength=F.shape[1]) > 1
    shared = F[:, is_shared]  # the n-gram of a single word only adds to the diagonal
    signatures = np.random.default_rng(0).random(len(U)) @ shared  # equal for equal columns
    _, columns, copy_counts = np.unique(signatures, return_index=True, return_counts=True)
    shared = (shared[:, columns] * np.sqrt(copy_counts, dtype=np.float32)).tocsr()  # same F F^T
    diagonal = (noise + 1 - shared.power(2).sum(axis=1))[:, None].astype(np.float32)

    def multiply(vector: np.ndarray) -> np.ndarray:
        block = vector.reshape(len(U), -1)
        return shared @ (shared.T @ block) + diagonal * block

    def solve_block(block: np.ndarray) -> None:
        operator = linalg.LinearOperator((block.size, block.size), multiply, dtype=np.float32)
        solution, _ = linalg.cg(operator, block.ravel(), rtol=1e-6, maxiter=ITERATION_COUNT)
        block[:] = solution.reshape(block.shape)

    blocks = [U[:, start : start + BLOCK_WIDTH] for start in range(0, U.shape[1], BLOCK_WIDTH)]
    results = parallel.map_with_prefetch(solve_block, blocks)
    list(progress_bars.show_progress(results, "Subwords", len(blocks)))


def fit_subwords(space: Space) -> tuple[np.ndarray, Subwords]:
    """Return the known words' new vectors (V, D), and what estimate_vectors needs."""
    keys, F = count_ngrams(space["words"])
    has_ngrams = (np.diff(F.indptr) > 0) & (space["norms"] > 0)  # other words keep their vectors
    noise = has_ngrams * NOISE_SCALE / np.maximum(space["counts"], 1) ** NOISE_EXPONENT
    mean = space["unit"].mean(axis=0, dtype=np.float64).astype(np.float32)
    A = space["unit"] - mean
    solve_ridge(F, noise, A)
    vectors = -noise.astype(np.float32)[:, None] * A
    vectors += space["unit"]
    return vectors, Subwords(keys=keys, words_by_ngram=F.T.tocsr(), A=A, mean=mean)


def estimate_vectors(subwords: Subwords, words: Sequence[str]) -> np.ndarray:
    """f F^T A + mean for each word's row f: (n, D). A word with no known n-gram gets zeros."""
    keys, f = count_ngrams(words)
    starts, ends = (np.searchsorted(subwords["keys"], keys, side) for side in ("left", "right"))
    f = f[:, starts < ends]
    ngram_vectors = subwords["words_by_ngram"][starts[starts < ends]] @ subwords["A"]
    return f @ ngram_vectors + subwords["mean"] * (np.diff(f.indptr) > 0)[:, None]
