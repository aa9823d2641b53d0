"""Query word vectors: this project's, or those of word2vec, gensim, GloVe or fastText."""

import argparse
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse

import wordscores
from word2vec_jax import argument_checks, limits, models, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.errors import InputError
from word2vec_jax.formats import vector_files
from word2vec_jax.schemas import Ranking, Space, StrPath

type Query = str | np.ndarray | Sequence[str] | Sequence[float] | Sequence[np.ndarray]


def space_of(words: Iterable[str], vectors: Any, copy: bool = True) -> Space:
    """Prepare words and their (V, D) vectors for queries."""
    words, unit = list(words), np.array(vectors, np.float32, copy=copy or None)
    if unit.ndim != 2 or len(unit) != len(words) or not unit.size:
        raise InputError(f"{len(words)} words need one vector each, not the shape {unit.shape}")
    if copy and not limits.is_finite(unit):
        raise InputError("the vectors contain NaN or infinity: remove those words")
    return Space(
        words=words, Word2Idx=queries.build_index(words), unit=queries.normalize_rows(unit)
    )


def load(path: StrPath, encoding: str = "utf-8", limit: int | None = None) -> Space:
    return space_of(*models.load_vectors(path, encoding, limit), copy=False)


def sum_query(space: Space, query: Any) -> tuple[np.ndarray, list[int]]:
    """The sum of a query's vectors and of its words' unit vectors, and those words' indices."""
    dim = space["unit"].shape[1]
    total, indices = np.zeros(dim), []
    is_single = isinstance(query, str | dict) or not np.iterable(query)
    items: list[Any] = [query] if is_single else list(query)
    is_vector = bool(items) and np.ndim(items[0]) == 0 and np.asarray(items[0]).dtype.kind in "fiu"
    for item in [items] if is_vector else items:
        if isinstance(item, str):
            indices.append(queries.get_word_index(item, space["Word2Idx"]))
        elif (vector := np.asarray(item)).dtype.kind not in "fiu":
            raise TypeError("a query must be a word, a list of words, or a vector")
        elif vector.shape != (dim,) or not limits.is_finite(vector):
            raise InputError(f"a query vector needs {dim} finite numbers, in the shape ({dim},)")
        else:
            total += vector
    return total + space["unit"][indices].sum(axis=0), indices


def similar(space: Space, query: Query, top: int = 10, minus: Query = ()) -> Ranking:
    """The other words nearest to the sum of query less that of minus, with their cosines."""
    argument_checks.check_space(space)
    added, added_words = sum_query(space, query)
    subtracted, subtracted_words = sum_query(space, minus)
    if not (excluded := added_words + subtracted_words) and not (added - subtracted).any():
        raise InputError("the query is empty or zero: pass a word, a list of words, or a vector")
    direction = queries.normalize_rows(added - subtracted).astype(np.float32)
    cosines = space["unit"] @ direction
    cosines[excluded] = -np.inf
    return queries.select_top_k(space["words"], cosines, top)


def similarity(space: Space, first: str, second: str) -> float:
    """The cosine of the angle between two words' vectors."""
    i, j = queries.get_word_indices(space, [first, second])
    return float(space["unit"][i] @ space["unit"][j])


def analogy(space: Space, a: str, b: str, c: str, top: int = 10) -> Ranking:
    """a is to b as c is to what? The words nearest b + c - a, other than those three."""
    return similar(space, [b, c], top, minus=[a])


def odd_one_out(space: Space, words: Sequence[str]) -> str:
    """The word that lies farthest from the mean of them all."""
    indices = queries.get_word_indices(space, words)
    if len(indices) < 3:
        raise InputError("odd-one-out needs at least three words")
    unit = space["unit"][indices]
    return space["words"][indices[np.argmin(unit @ unit.mean(axis=0))]]


def average_vectors(space: Space, words: Iterable[str]) -> np.ndarray:
    """The vector (D,) of a sentence or document: the mean unit vector of its known words."""
    argument_checks.check_space(space)
    words = argument_checks.check_list(words, "the words")
    cache = queries.IndexCache(space["Word2Idx"])
    if not (indices := [cache[word] for word in words if cache[word] >= 0]):
        raise InputError(f"none of the words {words[:5]} is in the vocabulary: pass known words")
    return space["unit"][indices].mean(axis=0)


def embed_documents(space: Space, token_lists: Iterable[Iterable[str]]) -> np.ndarray:
    """average_vectors for each of n documents: (n, D). One with no known word gets zeros."""
    argument_checks.check_space(space)
    unit, indices = space["unit"], queries.IndexCache(space["Word2Idx"])
    blocks = [unit[:0]]
    for block in itertools.batched(token_lists, 10_000, strict=False):
        documents = [argument_checks.check_list(tokens, "each document") for tokens in block]
        ids = np.fromiter(map(indices.__getitem__, itertools.chain(*documents)), np.int32)
        known_before = np.append(0, np.cumsum(ids >= 0))
        starts = known_before[np.cumsum([0, *map(len, documents)])]
        entries = np.ones(starts[-1], np.float32), ids[ids >= 0], starts
        sums = sparse.csr_array(entries, shape=(len(documents), len(unit))) @ unit
        blocks.append(sums / np.maximum(np.diff(starts), 1)[:, None].astype(np.float32))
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
        return subparser

    add_question("similar", "the nearest words, by cosine", "WORD", "+", top=10).add_argument(
        "--minus", type=flags.decode_argument, nargs="+", default=[], help="words to subtract"
    )
    add_question("similarity", "the cosine of two words", "WORD", 2)
    add_question("analogy", "man is to king as woman is to what?", "WORD", 3, top=10)
    add_question("odd-one-out", "the word that fits least", "WORD", "+")
    help = "score analogy or word-pair files, among the most frequent words"
    add_question("score", help, "FILE", "+", top=wordscores.TOP)
    add_question("convert", "write the vectors in another format", "FILE", 1)
    args = parser.parse_args()
    limits.check_options(vars(args))
    return args


@command.wrap_main
def main() -> None:
    args = parse_args()
    operands = args.operands
    if args.question == "convert":
        vector_files.check_destination(operands[0], [args.vectors])
        words, vectors = models.load_vectors(args.vectors, args.encoding, args.limit)
        models.save(operands[0], {"words": words, "vectors": vectors})
        print(f"Wrote {len(words)} vectors of {vectors.shape[1]} numbers to {operands[0]}")
    elif args.question == "score":
        encoding = getattr(args, "score_encoding", "utf-8")
        paths = flags.expand_wildcards(operands)
        tasks = [wordscores.read_task(path, encoding) for path in paths]
        space = load(args.vectors, args.encoding, args.limit)
        for path, task in zip(paths, tasks, strict=True):
            print(wordscores.format_score(path, task, wordscores.score(space, task, args.top)))
    else:
        space = load(args.vectors, args.encoding, args.limit)
        if args.question == "similar":
            reports.print_ranking(similar(space, operands, args.top, args.minus))
        elif args.question == "analogy":
            reports.print_ranking(analogy(space, operands[0], operands[1], operands[2], args.top))
        elif args.question == "similarity":
            print(f"{similarity(space, *operands):.4f}")
        else:
            print(odd_one_out(space, operands))


if __name__ == "__main__":
    main()
