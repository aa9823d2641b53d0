"""Query word vectors: this project's, or those of word2vec, gensim, GloVe or fastText."""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse

import wordscores
from word2vec_jax import argument_checks, limits, models, queries, subwords
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.errors import InputError
from word2vec_jax.formats import vector_files
from word2vec_jax.schemas import Ranking, Space, StrPath

type Query = str | np.ndarray | Sequence[str] | Sequence[float] | Sequence[np.ndarray]

SMOOTHING = 0.001  # a word of frequency f has the weight SMOOTHING / (SMOOTHING + f) in a document
RAREST_COUNT, DEFAULT_COUNT = 5, 50  # assumed of a file's last word, and of words in no order


def space_of(words: Iterable[str], vectors: Any, counts: Any = None, copy: bool = True) -> Space:
    """Prepare words and their (V, D) vectors for queries. Without counts, all count the same."""
    words, unit = list(words), np.array(vectors, np.float32, copy=copy or None)
    if unit.ndim != 2 or len(unit) != len(words) or not unit.size:
        raise InputError(f"{len(words)} words need one vector each, not the shape {unit.shape}")
    norms = queries.normalize_in_place(unit)
    if not limits.is_finite(norms):
        raise InputError("the vectors contain NaN or infinity: remove those words")
    counts = np.full(len(words), DEFAULT_COUNT) if counts is None else np.asarray(counts)
    if counts.shape != (len(words),) or counts.dtype.kind not in "fiu" or not counts.min() >= 0:
        raise InputError(f"counts must be {len(words)} numbers from 0 up, in word order")
    weights = SMOOTHING / (SMOOTHING + counts / (counts.sum() or 1))
    Word2Idx = queries.build_index(words)
    return Space(
        words=words, Word2Idx=Word2Idx, unit=unit, norms=norms, counts=counts, weights=weights
    )


def load(path: StrPath, encoding: str = "utf-8", limit: int | None = None) -> Space:
    """A file without counts lists frequent words first, so Zipf's law estimates them."""
    model = models.read_vectors(path, encoding, limit)
    V = len(model["words"])
    counts = model.get("counts", RAREST_COUNT * V / np.arange(1, V + 1))
    return space_of(model["words"], model["vectors"], counts, copy=False)


def add_subwords(space: Space) -> Space:
    """A new space, in which words share their character n-grams and unknown words get vectors."""
    argument_checks.check_space(space)
    if "subwords" in space:
        return space
    argument_checks.check_words(space["words"])
    vectors, fitted = subwords.fit_subwords(space)
    return space | {"unit": queries.normalize_rows(vectors), "subwords": fitted}


def sum_query(space: Space, query: Any) -> tuple[np.ndarray, list[str]]:
    """The sum of a query's vectors and of its words' unit vectors, and those words."""
    is_single = isinstance(query, str | dict) or not np.iterable(query)
    items: list[Any] = [query] if is_single else list(query)
    words, unit = queries.get_vectors(space, [item for item in items if isinstance(item, str)])
    total = unit.sum(axis=0, dtype=np.float64)
    is_vector = bool(items) and np.ndim(items[0]) == 0 and np.asarray(items[0]).dtype.kind in "fiu"
    for item in [items] if is_vector else (item for item in items if not isinstance(item, str)):
        if (vector := np.asarray(item)).dtype.kind not in "fiu":
            raise TypeError("a query must be a word, a list of words, or a vector")
        if vector.shape != total.shape or not limits.is_finite(vector):
            cause = f"a query vector needs {len(total)} finite numbers, in the shape {total.shape}"
            raise InputError(f"{cause}; if these are ids of words, convert each with str()")
        total += vector
    return total, words


def find_direction(space: Space, query: Query, minus: Query = ()) -> tuple[np.ndarray, list[str]]:
    """The unit vector of query less minus, and the words of both."""
    added, added_words = sum_query(space, query)
    subtracted, subtracted_words = sum_query(space, minus)
    if not ((words := added_words + subtracted_words) or np.size(query) or np.size(minus)):
        raise InputError("the query is empty: pass a word, a list of words, or a vector")
    return queries.normalize_rows(added - subtracted).astype(np.float32), words


def similar(
    space: Space, query: Query, top: int = 10, minus: Query = (), among: Iterable[str] | None = None
) -> Ranking:
    """The other words, or those in among, nearest to the sum of query less that of minus."""
    direction, query_words = find_direction(space, query, minus)
    if not (query_words or direction.any()):
        raise InputError("the query is zero, so no word is nearest: pass words or another vector")
    if among is None:
        words, Word2Idx, cosines = space["words"], space["Word2Idx"], space["unit"] @ direction
    else:
        words, unit = queries.get_vectors(space, among)
        distinct = dict(zip(words, unit @ direction, strict=True))
        words, cosines = list(distinct), np.array(list(distinct.values()))
        Word2Idx = queries.build_index(words)
    cosines[[Word2Idx[word] for word in query_words if word in Word2Idx]] = -np.inf
    return queries.select_top_k(words, cosines, top)


def similarity(space: Space, first: Query, second: Query) -> float:
    """The cosine of the angle between two words, sums of words, or vectors."""
    return float(find_direction(space, first)[0] @ find_direction(space, second)[0])


def analogy(space: Space, a: str, b: str, c: str, top: int = 10) -> Ranking:
    """a is to b as c is to what? The words nearest b + c - a, other than those three."""
    argument_checks.check_words([word for word in (a, b, c) if np.ndim(word) == 0])
    return similar(space, [b, c], top, minus=[a])


def odd_one_out(space: Space, words: Sequence[str]) -> str:
    """The word that lies farthest from the mean of them all."""
    words, unit = queries.get_vectors(space, words)
    if len(words) < 3:
        raise InputError("odd-one-out needs at least three words")
    return words[np.argmin(unit @ unit.mean(axis=0))]


def weigh_words(space: Space, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words' vectors at their trained lengths (n, D), and their weights in a document (n,)."""
    indices, unit, has_vector = queries.find_vectors(space, words, scan=False)
    norms, weights = space["norms"][indices], space["weights"][indices] * has_vector
    if (is_estimated := has_vector & (indices < 0)).any():  # these count as rare words
        norms[is_estimated], weights[is_estimated] = space["norms"].mean(), space["weights"].max()
    unit *= norms[:, None]
    return unit, weights.astype(np.float32)


def average_vectors(space: Space, words: Iterable[str]) -> np.ndarray:
    """The vector (D,) of a sentence or document: a mean in which frequent words weigh less."""
    argument_checks.check_space(space)
    words = argument_checks.check_list(words, "the words")
    vectors, weights = weigh_words(space, words)
    if not weights.any():
        raise InputError(f"none of the words {words[:5]} is in the vocabulary: pass known words")
    return weights / weights.sum() @ vectors


def embed_documents(space: Space, token_lists: Iterable[Iterable[str]]) -> np.ndarray:
    """average_vectors for each of n documents: (n, D). One with no known word gets zeros."""
    argument_checks.check_space(space)
    blocks = [space["unit"][:0]]
    for block in itertools.batched(token_lists, 20_000, strict=False):
        documents = [argument_checks.check_list(tokens, "each document") for tokens in block]
        columns: dict[str, int] = defaultdict(itertools.count().__next__)  # of the distinct words
        ids = np.fromiter(map(columns.__getitem__, itertools.chain(*documents)), np.int32)
        vectors, weights = weigh_words(space, list(columns))
        entries = weights[ids], ids, np.cumsum([0, *map(len, documents)])
        matrix = sparse.csr_array(entries, shape=(len(documents), len(columns)))
        totals = matrix.sum(axis=1)[:, None]
        blocks.append(matrix @ vectors / np.where(totals > 0, totals, 1))
    return np.concatenate(blocks)


def parse_args() -> argparse.Namespace:
    parser = flags.create_vectors_parser(__doc__)
    subparsers = parser.add_subparsers(dest="question", required=True, metavar="QUESTION")

    def add_question(name: str, help: str, metavar: str, nargs: Any, top: int = 0) -> Any:
        subparser = subparsers.add_parser(name, help=help, description=help)
        add, convert = subparser.add_argument, flags.decode_argument if metavar == "WORD" else str
        add("operands", type=convert, nargs=nargs, metavar=metavar)
        if top:
            add("--top", type=int, default=top, metavar="N", help="how many words")
        dest, files = ("score_encoding", "score") if name == "score" else ("encoding", "vector")
        unset = argparse.SUPPRESS  # keeps the value given before the question
        add("--encoding", dest=dest, default=unset, help=f"the encoding of the {files} file")
        add("--limit", type=int, default=unset, metavar="N", help="read only the first N words")
        add("--subwords", action="store_true", default=unset, help=flags.SUBWORDS_HELP)
        return subparser

    add = add_question("similar", "the nearest words, by cosine", "WORD", "+", top=10).add_argument
    add("--minus", type=flags.decode_argument, nargs="+", default=[], help="words to subtract")
    add("--among", type=flags.decode_argument, nargs="+", help="rank only these words")
    add_question("similarity", "the cosine of two words", "WORD", 2)
    add_question("analogy", "man is to king as woman is to what?", "WORD", 3, top=10)
    add_question("odd-one-out", "the word that fits least", "WORD", "+")
    help = "score analogy or word-pair files, among the most frequent words"
    add_question("score", help, "FILE", "+", top=wordscores.TOP)
    add_question("convert", "write the vectors in another format", "FILE", 1)
    args = parser.parse_args()
    limits.check_options(vars(args))
    return args


def open_space(args: argparse.Namespace) -> Space:
    space = load(args.vectors, args.encoding, args.limit)
    return add_subwords(space) if args.subwords else space


@command.wrap_main
def main() -> None:
    args = parse_args()
    operands = args.operands
    if args.question == "convert":
        vector_files.check_destination(operands[0], [args.vectors])
        if args.subwords:
            space = open_space(args)
            words, vectors = space["words"], space["unit"] * space["norms"][:, None]
        else:
            words, vectors = models.load_vectors(args.vectors, args.encoding, args.limit)
        models.save(operands[0], {"words": words, "vectors": vectors})
        print(f"Wrote {len(words)} vectors of {vectors.shape[1]} numbers to {operands[0]}")
    elif args.question == "score":
        encoding = getattr(args, "score_encoding", "utf-8")
        paths = flags.expand_wildcards(operands)
        tasks = [wordscores.read_task(path, encoding) for path in paths]
        space = open_space(args)
        for path, task in zip(paths, tasks, strict=True):
            print(wordscores.format_score(path, task, wordscores.score(space, task, args.top)))
    else:
        space = open_space(args)
        if args.question == "similar":
            reports.print_ranking(similar(space, operands, args.top, args.minus, args.among))
        elif args.question == "analogy":
            reports.print_ranking(analogy(space, operands[0], operands[1], operands[2], args.top))
        elif args.question == "similarity":
            print(f"{similarity(space, *operands):.4f}")
        else:
            print(odd_one_out(space, operands))


if __name__ == "__main__":
    main()
