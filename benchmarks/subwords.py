"""word2vec.py followed by --subwords, beside fastText, as whole processes.

Usage: python -m benchmarks.subwords CORPUS MEGABYTES...
It needs fastText: benchmarks/install-gensim fasttext-community
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import embeddings
import explore
import wordscores
from benchmarks import corpora, measures, peer, timing
from word2vec_jax.schemas import Space
from word2vec_jax.text import spelling

HIDDEN_COUNT = 1000


def choose_aliases(counts: Counter[str]) -> dict[str, str]:
    """A Chinese character for each of some words of medium frequency that no score set contains."""
    tasks = map(measures.read_task, ("questions-words.txt", *measures.PAIR_SETS))
    scored = {str(word).lower() for task in tasks for item in task["items"] for word in item}
    words = [
        w for w, count in counts.items() if 20 <= count <= 200 and w.isalpha() and w not in scored
    ]
    characters = (c for c in map(chr, range(0x4E00, 0x9FFF)) if c not in counts)
    return dict(zip(random.Random(0).sample(words, HIDDEN_COUNT), characters, strict=False))


def measure_estimates(space: Space, aliases: dict[str, str], estimates: np.ndarray) -> list[float]:
    """The fraction of an alias's ten neighbours that the estimate shares, and its median rank."""
    overlaps, ranks = [], []
    for alias, estimate in zip(aliases.values(), estimates, strict=True):
        cosines = space["unit"] @ estimate
        ranks.append(np.sum(cosines >= cosines[space["Word2Idx"][alias]]))
        found = dict(explore.similar(space, estimate, 11)) if estimate.any() else {}
        found.pop(alias, None)
        overlaps.append(len(set(list(found)[:10]) & set(dict(explore.similar(space, alias)))) / 10)
    return [float(np.mean(overlaps)), float(np.median(ranks))]


def print_scores(name: str, seconds: float, space: Space, estimates: list[float]) -> None:
    sections = wordscores.score(space, measures.read_task("questions-words.txt"), 30_000)[
        "sections"
    ]
    accuracies = []
    for is_syntactic in (False, True):
        rows = [row for key, row in sections.items() if key.startswith("gram") == is_syntactic]
        correct, covered, _ = np.sum(rows, axis=0)
        accuracies.append(correct / covered)
    related, *_, wordsim, simlex, mean = measures.measure_quality(space)
    cells = (f"{value:.3f}" for value in (*accuracies, wordsim, simlex, mean, related))
    timing.print_row(name, f"{seconds:.1f}", *cells, *(f"{value:.4g}" for value in estimates))


def compare(text: str, label: str, directory: Path) -> None:
    """Both tools train on a text in which the hidden words go by their aliases."""
    lines = [spelling.split_words(line) for line in text.split("\n")]
    aliases = choose_aliases(Counter(word for line in lines for word in line))
    text = "\n".join(" ".join(aliases.get(word, word) for word in line) for line in lines)
    corpus, model, output = (directory / name for name in ("text.txt", "m.npz", "v.bin"))
    corpus.write_text(text, encoding="utf-8")

    seconds = timing.time_process("word2vec.py", corpus, "--save", model)[0]
    print_scores(f"{label}: ours", seconds, explore.load(model), [])
    seconds += timing.time_process("explore.py", model, "--subwords", "convert", output)[0]
    space = explore.load(output)
    vectors = explore.embed_documents(explore.add_subwords(explore.load(model)), zip(aliases))
    print_scores(
        f"{label}: with subwords", seconds, space, measure_estimates(space, aliases, vectors)
    )

    arguments = "benchmarks/fasttext_side.py", corpus, output, " ".join(aliases)
    seconds = timing.time_process(*arguments, python=peer.PYTHON)[0]
    words, vectors = embeddings.load_vectors(output)
    space = explore.space_of(words[:-HIDDEN_COUNT], vectors[:-HIDDEN_COUNT])
    results = measure_estimates(space, aliases, vectors[-HIDDEN_COUNT:])
    print_scores(f"{label}: fastText", seconds, space, results)


def main(source: str, *sizes: str) -> None:
    names = "Semantic", "Syntactic", "WordSim-353", "SimLex-999", "Mean", "Related"
    timing.print_header("Run", "Seconds", *names, "Hidden: neighbours", "Hidden: rank")
    for size in sizes:
        with tempfile.TemporaryDirectory() as directory:
            compare(corpora.read_prefix(source, float(size) * 1e6), f"{size} MB", Path(directory))


if __name__ == "__main__":
    main(*sys.argv[1:])
