"""word2vec.py beside gensim, as whole processes: a table, and a plot of quality against seconds.

Usage: python -m benchmarks.training CORPUS PICTURE
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, ScalarFormatter

import visualize
from benchmarks import corpora, measures, timing
from benchmarks.corpora import GENSIM_BEST

GENSIM_TREE = GENSIM_BEST | {"hs": 1, "negative": 0}
# Each run's settings (a dict for gensim, flags for word2vec.py) and number of seeds.
RUNS: dict[str, tuple[Any, int]] = {
    "gensim, best": (GENSIM_BEST, 3),
    "ours, defaults": ("", 3),
    "ours, CBOW": ("--model cbow", 3),
    "ours, quick CBOW": ("--model cbow --dim 96 --epochs 2 --sample 3e-5 --lr 1.3", 3),
    "gensim, 300 dimensions": (GENSIM_BEST | {"vector_size": 300}, 1),
    "ours, 300 dimensions": ("--dim 300", 1),
    "gensim, CBOW tree": (GENSIM_TREE, 1),
    "ours, CBOW tree": ("--model cbow --loss hierarchical", 1),
    "ours, skip-gram tree": ("--loss hierarchical", 1),
}


def plot_points(points: dict[str, tuple[float, float]], picture: str) -> None:
    figure = Figure((7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for tool, marker in (("ours", "o"), ("gensim", "s")):
        tool_points = {name: point for name, point in points.items() if name.startswith(tool)}
        label = "word2vec.py" if tool == "ours" else tool
        axes.plot(*zip(*tool_points.values(), strict=True), marker, label=label)
        for name, point in tool_points.items():
            text = name.partition(", ")[2]
            axes.annotate(text, point, (0, 6), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="seconds, whole process", ylabel="mean of three scores")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=ScalarFormatter())
    axes.minorticks_off()
    axes.margins(0.13)
    axes.legend(loc="lower left")
    visualize.save(picture, figure)


def report_results(results: dict[str, list[list[float]]], picture: str) -> None:
    """The median cost and the mean scores of each run's seeds."""
    timing.print_header("Run", "Seeds", "Seconds", "Peak MB", *measures.NAMES)
    points: dict[str, tuple[float, float]] = {}
    for name, runs in results.items():
        (seconds, megabytes), means = np.median(runs, axis=0)[:2], np.mean(runs, axis=0)[2:]
        cells = (f"{score:.3f}" for score in means)
        timing.print_row(name, len(runs), f"{seconds:.1f}", f"{megabytes:.0f}", *cells)
        points[name] = seconds, means[-1]
    plot_points(points, picture)


def main(source: str, picture: str) -> None:
    results: dict[str, list[list[float]]] = {name: [] for name in RUNS}
    with tempfile.TemporaryDirectory() as directory:
        corpus = corpora.write_corpus(corpora.read_prefix(source, -1), Path(directory, "all.txt"))
        for seed in range(3):
            for name, (settings, seed_count) in RUNS.items():
                if seed < seed_count:
                    cost = corpora.train_vectors(corpus, settings, seed)
                    results[name].append(cost + corpora.score_vectors(corpus))
                    print(np.round(results[name][-1], 3), file=sys.stderr)
    report_results(results, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
