"""The measures of quality, on the score sets in gensim's wheel."""

import numpy as np

import explore
import wordscores
from benchmarks import peer
from word2vec_jax.schemas import Space, Task

PAIR_SETS = ("wordsim353.tsv", "simlex999.txt")
NAMES = ("Related", "Rare", "Analogies, all", "Analogies", "WordSim-353", "SimLex-999", "Mean")


def read_task(name: str) -> Task:
    return wordscores.read_task(peer.get_data_path(name))


def measure_neighbours(space: Space) -> list[float]:
    """The fraction of related pairs found among ten neighbours, and of rare words in those lists.

    A related pair is from the higher-rated half of a set, in either direction, with both words
    among the 20,000 most frequent. A rare word is from the less frequent half of the vocabulary.
    """
    ranks, pairs = space["Word2Idx"], []
    for name in PAIR_SETS:
        items = read_task(name)["items"]
        median = np.median([rating for _, _, rating in items])
        pairs += [(a.lower(), b.lower()) for a, b, rating in items if rating > median]
    pairs = [pair for pair in pairs if max(ranks.get(word, np.inf) for word in pair) < 20_000]
    pairs += [(second, first) for first, second in pairs]
    neighbours = {word: dict(explore.similar(space, word)) for word in dict(pairs)}
    found = [second in neighbours[first] for first, second in pairs]
    is_rare = [2 * ranks[word] >= len(ranks) for first, _ in pairs for word in neighbours[first]]
    return [float(np.mean(found)), float(np.mean(is_rare))]


def measure_quality(space: Space) -> list[float]:
    """The measures in NAMES. Analogy questions are those among the 30,000 most frequent words."""
    task, frequent = read_task("questions-words.txt"), set(space["words"][:30_000])
    items = [item for item in task["items"] if frequent.issuperset(map(str.lower, item))]
    task = Task(kind="analogies", items=items, sections=[""] * len(items))
    results = [wordscores.score(space, task, top) for top in (len(space["words"]), 30_000)]
    results += [wordscores.score(space, read_task(name)) for name in PAIR_SETS]
    scores = [result["score"] or 0 for result in results]
    return [*measure_neighbours(space), *scores, float(np.mean(scores[1:]))]
