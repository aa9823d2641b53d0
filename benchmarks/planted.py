"""word2vec.py's defaults on baskets with planted groups, beside plain co-occurrence counts.

A row gives the purity of each method and, after a slash, the mean cosine of unrelated items. The
cases in which the counts do not find the groups are left out.
Usage: python -m benchmarks.planted [SEED] [LINE_LENGTH...]
"""

import itertools
import sys
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

import explore
import word2vec
from benchmarks import timing
from word2vec_jax import limits

GROUP_SIZE, NEIGHBOUR_COUNT = 10, 5
MIN_COUNT_PURITY = 0.8  # from which the counts are said to find the groups
VOCABULARY_SIZES, LINE_LENGTHS = (20, 200, 1000, 5000), (2, 5, 20, 60)
RANDOM_FRACTIONS, USES_PER_ITEM = (0.1, 0.4, 0.7), (50, 500, 5000)
MAX_TOKENS = 2_000_000


class Case(NamedTuple):
    V: int
    line_length: int
    random_fraction: float  # of the items, which are drawn from all groups
    zipf_exponent: int  # an item's frequency is 1 / rank to this power
    token_count: int


def list_cases(rng: np.random.Generator, line_lengths: Iterable[int]) -> list[Case]:
    """Each vocabulary size, line length and random fraction, with the other two drawn at random."""
    grid = itertools.product(VOCABULARY_SIZES, line_lengths, RANDOM_FRACTIONS)
    return [
        Case(
            V,
            length,
            fraction,
            int(rng.integers(2)),
            min(V * int(rng.choice(USES_PER_ITEM)), MAX_TOKENS),
        )
        for V, length, fraction in grid
    ]


def generate_lines(case: Case, rng: np.random.Generator) -> np.ndarray:
    """(lines, line_length) items. Item i is in the group i // GROUP_SIZE."""
    weights = rng.permutation(np.arange(1.0, case.V + 1) ** -case.zipf_exponent)
    cumulative = np.append(0, weights.cumsum()) / weights.sum()
    shape = case.token_count // case.line_length, case.line_length
    bounds = cumulative[::GROUP_SIZE]
    groups = np.searchsorted(bounds, rng.random((shape[0], 1))) - 1
    is_random = rng.random(shape) < case.random_fraction
    low, high = np.where(is_random, 0, bounds[groups]), np.where(is_random, 1, bounds[groups + 1])
    return np.searchsorted(cumulative, rng.uniform(low, high)) - 1


def measure_purity(similarities: np.ndarray, items: np.ndarray) -> float:
    """The fraction of each item's nearest neighbours that are in its group."""
    np.fill_diagonal(similarities, -np.inf)
    neighbours = np.argpartition(-similarities, NEIGHBOUR_COUNT)[:, :NEIGHBOUR_COUNT]
    return float(np.mean(items[neighbours] // GROUP_SIZE == items[:, None] // GROUP_SIZE))


def measure_counts(lines: np.ndarray, items: np.ndarray, window: int) -> float:
    """The purity by co-occurrences within window, over the neighbour's count or its root."""
    V = lines.max() + 1
    pair_counts = np.zeros((V, V), np.float32)
    for distance in range(1, min(window + 1, lines.shape[1])):
        np.add.at(pair_counts, (lines[:, :-distance], lines[:, distance:]), np.float32(1))
    pair_counts = (pair_counts + pair_counts.T)[items][:, items]
    counts = np.bincount(lines.ravel())[items].astype(np.float32)
    return max(measure_purity(pair_counts / counts**power, items) for power in (0.5, 1))


def measure_model(data: Any, **options: Any) -> tuple[float, float]:
    """The purity, and the mean cosine between items of different groups."""
    model = word2vec.train(data, report=lambda *_: None, **options)
    items = np.array(model["words"], int)
    unit = explore.space_of(model["words"], model["vectors"])["unit"]
    cosines, groups = unit @ unit.T, items // GROUP_SIZE
    unrelated_cosine = float(cosines[groups[:, None] != groups].mean())
    return measure_purity(cosines, items), unrelated_cosine


def main(seed: str = "0", *line_lengths: str) -> None:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(int(seed))
    runs = [
        dict(model=m, loss=loss) for loss in limits.CHOICES["loss"] for m in limits.CHOICES["model"]
    ]
    names = [", ".join(run.values()) for run in runs]
    timing.print_header(*Case._fields, "Counts", "Counts, whole line", *names)
    ratios, cosines = [], []
    for case in list_cases(rng, map(int, line_lengths or LINE_LENGTHS)):
        lines = generate_lines(case, rng)
        with word2vec.read(line.astype(str).tolist() for line in lines) as data:
            items = np.array(list(data["Word2Idx"]), int)
            counts = [measure_counts(lines, items, window) for window in (5, case.line_length)]
            if max(counts) < MIN_COUNT_PURITY:
                continue
            results = np.array([measure_model(data, **run) for run in runs])
        cells = (f"{purity:.2f} / {cosine:.2f}" for purity, cosine in results)
        timing.print_row(*case, *(f"{purity:.2f}" for purity in counts), *cells)
        ratios.append(
            [results[:, 0] / p if p >= MIN_COUNT_PURITY else [np.nan] * 4 for p in counts]
        )
        cosines.append(results[:, 1])
    timing.print_header(f"Of {len(ratios)} cases", *names)
    timing.print_row("Lowest purity / counts", *np.nanmin(ratios, axis=0)[0].round(2))
    timing.print_row("Lowest purity / counts, whole line", *np.nanmin(ratios, axis=0)[1].round(2))
    timing.print_row("Highest unrelated cosine", *np.max(cosines, axis=0).round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
