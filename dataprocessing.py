"""Turn text into CBOW's training data, x_train and y_train, in six steps."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import regex
from numpy.typing import ArrayLike
lazy from nltk.tokenize import WhitespaceTokenizer  # lazy: loaded at first use
lazy from scipy import sparse

from word2vec_jax import argument_checks, limits
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.schemas import CbowData, Paths
from word2vec_jax.text import sources, spelling, vocabulary

SAMPLE = sources.find_sample(__file__)  # data.txt, beside this file
WINDOW = 2  # context words on each side of the center word
MIN_COUNT = 1  # words that occur fewer times are dropped
ALL = slice(None)  # the index [:]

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


def build_vocabulary(counts: Mapping[str, int], min_count: int = MIN_COUNT) -> dict[str, int]:
    """Step 3. Number the distinct words in sorted order: this is Word2Idx."""
    words = sorted(word for word, count in counts.items() if count >= min_count)
    return {word: index for index, word in enumerate(words)}


def sliding_window(ids: ArrayLike, window: int = WINDOW) -> tuple[np.ndarray, np.ndarray]:
    """Step 4. Pair each word with those around it: contexts (N, 2 * window) and centers (N,)."""
    windows = np.lib.stride_tricks.sliding_window_view(ids, 2 * window + 1)  # (N, 2 * window + 1)
    return np.delete(windows, window, axis=1), windows[:, window]


def one_hot(ids: ArrayLike, V: int) -> sparse.csr_array:
    """Step 5. Index i becomes row i of the V x V identity matrix: (N,) -> (N, V).

    Contexts (N, C) give a list of C such matrices, one for each position in the context.
    """
    ids = np.asarray(ids)
    if ids.ndim == 2:
        return [one_hot(column, V) for column in ids.T]
    argument_checks.check_indices(ids, V)
    identity = sparse.eye_array(V, dtype=np.float32, format="csr")  # its zeros are not stored
    return identity[ids]


def average(one_hots: list[sparse.csr_array]) -> sparse.csr_array:
    """Step 6. Average the context's C positions, left to right: C matrices (N, V) -> (N, V)."""
    C = len(one_hots)
    total: sparse.csr_array = sum(one_hots)
    return (total / C).astype(np.float32)


def words_of(text: str, tokenized: bool = False) -> list[str]:
    """Steps 1 and 2, unless the text is tokenized already."""
    return text.split() if tokenized else tokenize(clean(text))


def prepare_text(
    text: str | Iterable[str],
    window: int = WINDOW,
    min_count: int = MIN_COUNT,
    tokenized: bool = False,
) -> CbowData:
    """Steps 1 to 4, for a string or a list of strings: Word2Idx, counts, contexts and centers."""
    limits.check_settings(window=window, min_count=min_count)
    tokens = []
    for piece in sources.split_pieces(text):  # NLTK times out on a very long string
        tokens += words_of(piece, tokenized)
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


def prepare(
    corpus: Paths = SAMPLE,
    window: int = WINDOW,
    min_count: int = MIN_COUNT,
    tokenized: bool = False,
    encoding: str = "utf-8",
    encoding_errors: str = "strict",
    field: str | None = None,
) -> CbowData:
    """prepare_text, for the text in one or more files."""
    paths = argument_checks.check_paths(corpus)
    text = sources.read_pieces(paths, encoding, encoding_errors, field)
    return prepare_text(text, window, min_count, tokenized)


def rows(
    data: CbowData, examples: np.ndarray | slice = ALL
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Steps 5 and 6: x_train and y_train (N, V), or some of their rows, as sparse arrays."""
    V = len(data["Word2Idx"])
    contexts, centers = data["contexts"][examples], data["centers"][examples]
    x = average(one_hot(contexts, V))
    y = one_hot(centers, V)
    return x, y


def training_arrays(data: CbowData) -> tuple[np.ndarray, np.ndarray]:
    """All of x_train and y_train, as ordinary arrays (N, V)."""
    N, V = len(data["centers"]), len(data["Word2Idx"])
    limits.check_size("x_train", (N, V), "take a batch at a time with rows(data, ...)")
    x_train, y_train = rows(data)
    return x_train.toarray(), y_train.toarray()


@command.wrap_main
def main() -> None:
    parser = flags.create_corpus_parser(__doc__, SAMPLE)
    parser.add_argument("--window", type=int, default=WINDOW, help="context words on each side")
    parser.add_argument("--min-count", type=int, default=MIN_COUNT, help="drop rarer words")
    args = flags.parse_corpus_args(parser)

    data = prepare(args.corpus, args.window, args.min_count, args.tokenized, **args.file_options)
    x_train, y_train = rows(data)
    N, V = x_train.shape
    print(f"V = {V}, N = {N}")
    print(f"x_train: {x_train.shape}, y_train: {y_train.shape}")
    reports.print_windows(data)


if __name__ == "__main__":
    main()
