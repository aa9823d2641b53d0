"""word2vec.py's quality beside gensim's, by corpus size, by setting, and on other kinds of corpus.

Usage: python -m benchmarks.quality CORPUS BOOK
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import explore
from benchmarks import corpora, measures, timing
from benchmarks.corpora import GENSIM_BEST

SIZES = (1, 10)  # MB; benchmarks.training takes the whole corpus
MEASURES = (0, 1, 2, 6)  # indices in measures.NAMES
VARIANTS = {"negative": (15, 50), "window": (2, 15), "dim": (25, 300)}  # on 10 MB


def compare_scores(name: str, corpus: Path, flags: str, settings: dict[str, Any]) -> None:
    """Related words found, rare neighbours, analogies among all words, and the mean score."""
    results = []
    for side in (flags, GENSIM_BEST | settings):
        corpora.train_vectors(corpus, side, seed=0)
        results.append(np.take(corpora.score_vectors(corpus), MEASURES))
    timing.print_row(name, *map("{:.3f} / {:.3f}".format, *results, strict=True))


def find_neighbours(corpus: Path, settings: Any, seed: int, ranks: slice) -> dict[str, set[str]]:
    corpora.train_vectors(corpus, settings, seed)
    space = explore.load(corpus.with_suffix(".bin"))
    return {word: set(dict(explore.similar(space, word))) for word in space["words"][ranks]}


def measure_overlap(corpus: Path, settings: Any) -> float:
    """The fraction of ten neighbours on which two seeds agree, for ranks 100 to 1,100."""
    first, second = (find_neighbours(corpus, settings, seed, slice(100, 1100)) for seed in (0, 1))
    return float(np.mean([len(first[word] & second[word]) / 10 for word in first]))


def measure_purity(corpus: Path, settings: Any) -> float:
    """The fraction of ten neighbours in a word's own category, which is its name up to the x."""
    neighbours = find_neighbours(corpus, settings, 0, slice(None))
    pairs = [(word, other) for word, others in neighbours.items() for other in others]
    return float(np.mean([word.split("x")[0] == other.split("x")[0] for word, other in pairs]))


def make_baskets() -> str:
    """20,000 lines of 2 to about 8 items. 70% of a line is from one of 100 categories of 30."""
    rng, lines = np.random.default_rng(0), []
    popularity = 1 / np.arange(1, 31) ** 0.8
    for size in 2 + rng.poisson(2, 20_000):
        categories = np.where(
            rng.random(size) < 0.7, rng.integers(100), rng.integers(100, size=size)
        )
        items = rng.choice(30, size, p=popularity / popularity.sum())
        lines.append(" ".join(map("{}x{}".format, categories, items, strict=True)))
    return "\n".join(lines)


def compare(name: str, measure: Callable, corpus: Path, flags: str, settings: dict) -> None:
    timing.print_row(name, f"{measure(corpus, flags):.3f}", f"{measure(corpus, settings):.3f}")


def main(source: str, book: str) -> None:
    timing.print_header("Ours / gensim's", *(measures.NAMES[index] for index in MEASURES))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "text.txt")
        for size in SIZES:
            corpora.write_corpus(corpora.read_prefix(source, size * 1e6), path)
            compare_scores(f"{size} MB", path, "", {})
            compare_scores(f"{size} MB, `--model cbow`", path, "--model cbow", {})
        for name, values in VARIANTS.items():
            for value in values:
                settings = {"vector_size" if name == "dim" else name: value}
                compare_scores(
                    f"{size} MB, `--{name} {value}`", path, f"--{name} {value}", settings
                )
        timing.print_header("Corpus and measure", "word2vec.py", "gensim, sg=1")
        corpora.write_corpus(corpora.read_prefix(book, -1), path)
        compare("Book: agreement of two seeds", measure_overlap, path, "", {"sg": 1})
        corpora.write_corpus(make_baskets(), path)
        compare("Baskets: neighbours in the category", measure_purity, path, "", {"sg": 1})


if __name__ == "__main__":
    main(*sys.argv[1:])
