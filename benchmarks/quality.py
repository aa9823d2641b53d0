"""word2vec.py's quality beside gensim's, by corpus size and by setting, and between two seeds.

Usage: python -m benchmarks.quality CORPUS BOOK
"""

import sys
import tempfile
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
        overlaps = (f"{measure_overlap(path, settings):.3f}" for settings in ("", {"sg": 1}))
        timing.print_row("Book: agreement of two seeds", *overlaps)


if __name__ == "__main__":
    main(*sys.argv[1:])
