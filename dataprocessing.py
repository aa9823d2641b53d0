"""Turn text into CBOW's training data, x_train and y_train, in six steps."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import regex
from numpy.typing import ArrayLike
lazy from nltk.tokenize import WhitespaceTokenizer  # lazy: loaded at first use
lazy from scipy import sparse

from word2vec_jax import limits
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.schemas import CbowData, Paths
from word2vec_jax.text import sources, spelling, vocabulary

SAMPLE = sources.SAMPLE  # the path of data.txt
WINDOW = 2  # context words on each side of the center word

# A word is a run of letters (L) and digits (N) of any script. Combining marks (M), and zero-width
# joiners inside it, belong to it: Hindi and Persian need them.
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[\u200c\u200d]+[\p{L}\p{N}\p{M}]+)*")


def clean(text: str) -> str:
    """Step 1. Remove the punctuation, and give each word one lowercase spelling."""
    text = spelling.normalize_forms(text)  # the ligature in "ﬁsh" becomes two letters
    text = " ".join(WORD.findall(text))  # whatever separates two words becomes one space
    return spelling.compose_accents(text.lower())


def tokenize(text: str) -> list[str]:
    """Step 2. Split the text into its words."""
    return WhitespaceTokenizer().tokenize(text)


def build_vocabulary(counts: Mapping[str, int], min_count: int = 1) -> dict[str, int]:
    """Step 3. Number the distinct words in sorted order: this is Word2Idx."""
    words = sorted(word for word, count in counts.items() if count >= min_count)
    return {word: index for index, word in enumerate(words)}


def sliding_window(ids: ArrayLike, window: int = WINDOW) -> tuple[np.ndarray, np.ndarray]:
    """Step 4. Pair each word with those around it: contexts (N, 2 * window) and centers (N,)."""
    windows = np.lib.stride_tricks.sliding_window_view(ids, 2 * window + 1)  # (N, 2 * window + 1)
    return np.delete(windows, window, axis=1), windows[:, window]


def one_hot(ids: ArrayLike, V: int) -> sparse.coo_array:
    """Step 5. Index i becomes row i of the V x V identity matrix: (...) -> (..., V)."""
    ids = np.asarray(ids)
    if ids.size and not (ids.dtype.kind in "iu" and 0 <= ids.min() <= ids.max() < V):
        raise ValueError(f"word indices must be integers from 0 to {V - 1}")
    identity = sparse.eye_array(V, dtype=np.float32, format="csr")  # its zeros are not stored
    return identity[ids.ravel()].tocoo().reshape(*ids.shape, V)


def average(one_hots: sparse.coo_array) -> sparse.csr_array:
    """Step 6. Average the C one-hots of each context: (N, C, V) -> (N, V)."""
    C = one_hots.shape[-2]
    return (sum(one_hots[..., c, :] for c in range(C)) / C).astype(np.float32)


def words_of(text: str, tokenized: bool = False) -> list[str]:
    """Steps 1 and 2, unless the text is tokenized already."""
    return text.split() if tokenized else tokenize(clean(text))


def prepare(
    corpus: Paths = SAMPLE,
    window: int = WINDOW,
    min_count: int = 1,
    tokenized: bool = False,
    encoding: str = "utf-8",
    encoding_errors: str = "strict",
    field: str | None = None,
) -> CbowData:
    """Steps 1 to 4: a corpus's Word2Idx, word counts, contexts and centers."""
    limits.check_settings(window=window, min_count=min_count)
    pieces = sources.read_pieces(corpus, encoding, encoding_errors, field)
    tokens = [word for piece in pieces for word in words_of(piece, tokenized)]
    counts = Counter(tokens)
    vocabulary.check_text(counts, min_count, window)

    Word2Idx = build_vocabulary(counts, min_count)
    ids = np.array([Word2Idx[word] for word in tokens if word in Word2Idx], np.int32)
    contexts, centers = sliding_window(ids, window)
    return CbowData(
        Word2Idx=Word2Idx,
        contexts=contexts,
        centers=centers,
        counts=np.bincount(ids),
        window=window,
        tokenized=tokenized,
        token_count=len(tokens),
    )


def rows(data: CbowData, examples: np.ndarray | slice) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Steps 5 and 6: the given rows of x_train and y_train, as sparse arrays (examples, V)."""
    V = len(data["Word2Idx"])
    contexts, centers = data["contexts"][examples], data["centers"][examples]
    return average(one_hot(contexts, V)), one_hot(centers, V).tocsr()


def training_arrays(data: CbowData) -> tuple[np.ndarray, np.ndarray]:
    """All of x_train and y_train, as ordinary arrays (N, V)."""
    N, V = len(data["centers"]), len(data["Word2Idx"])
    limits.check_size("x_train", (N, V), "take a batch at a time with rows(data, ...)")
    x_train, y_train = rows(data, slice(None))
    return x_train.toarray(), y_train.toarray()


@command.wrap_main
def main() -> None:
    args = flags.parse_corpus_args(__doc__, {}, text_options=prepare)
    data = prepare(args.corpus, **args.text_options)
    N, V = len(data["centers"]), len(data["Word2Idx"])
    print(f"V = {V}, N = {N}")
    print(f"x_train: {N, V}, y_train: {N, V}")
    reports.print_windows(data)


if __name__ == "__main__":
    main()
