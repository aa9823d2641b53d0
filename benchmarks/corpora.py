"""The corpora and scores that the word2vec benchmarks share."""

import json
import sys
from pathlib import Path
from typing import Any

import explore
from benchmarks import measures, timing
from word2vec_jax.text import spelling

GENSIM_BEST = {"sample": 1e-4, "alpha": 0.05}


def read_prefix(corpus: str, size: float) -> str:
    """The whole lines in the first size bytes."""
    with open(corpus, "rb") as file:
        return b"".join(file.readlines(int(size))).decode()


def write_corpus(text: str, path: Path) -> Path:
    """Write the raw text for word2vec.py, and beside it the tokens for gensim."""
    path.write_text(text, encoding="utf-8")
    lines = (" ".join(spelling.split_words(line)) for line in text.split("\n"))
    path.with_suffix(".tokens").write_text("\n".join(lines), encoding="utf-8")
    return path


def train_vectors(corpus: Path, settings: str | dict[str, Any], seed: int) -> list[float]:
    """Train to corpus's .bin with our flags or gensim's settings. Returns [seconds, peak MB]."""
    output = corpus.with_suffix(".bin")
    if isinstance(settings, str):
        flags = ["--save", output, "--seed", seed, *settings.split()]
        cost = timing.time_process("word2vec.py", corpus, *flags)
    else:
        arguments = corpus.with_suffix(".tokens"), output, json.dumps(settings | {"seed": seed})
        cost = timing.time_gensim("train", *arguments)
    print(f"{corpus.name} {settings} seed {seed}: {cost[0]:.1f} s", file=sys.stderr)
    return cost.tolist()


def score_vectors(corpus: Path) -> list[float]:
    return measures.measure_quality(explore.load(corpus.with_suffix(".bin")))
