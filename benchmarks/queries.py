"""explore.py beside gensim, as whole processes, on random vectors of two sizes.

Usage: python -m benchmarks.queries
"""

import gzip
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import embeddings
import wordscores
from benchmarks import timing
from benchmarks.peer import get_data_path

QUESTIONS = get_data_path("questions-words.txt")


def get_timeout(ours: float) -> float:
    """The seconds after which gensim is stopped."""
    return max(7 * ours, 20)


def make_random_model(V: int, dim: int) -> dict[str, Any]:
    """The words of the questions, so that all are covered, then synthetic ones."""
    question_words = sorted(
        {word for item in wordscores.read_task(QUESTIONS)["items"] for word in item}
    )
    words = question_words + [f"word{index}" for index in range(V - len(question_words))]
    return {"words": words, "vectors": np.random.default_rng(0).standard_normal((V, dim), "f4")}


def compare(task: str, path: str, argument: str, rounds: int) -> np.ndarray:
    """The medians of our seconds, our peak megabytes and gensim's seconds."""
    gensim_path = path.replace(".npz", ".bin")  # gensim's quickest format that is not pickle
    results = []
    for _ in range(rounds):
        seconds, peak = timing.time_process("explore.py", path, task, argument)
        gensim, _ = timing.time_gensim(task, gensim_path, argument, timeout=get_timeout(seconds))
        results.append((seconds, peak, gensim))
    return np.median(results, axis=0)


def compare_limit() -> None:
    """The first 200,000 of a million compressed vectors, and one query."""
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/v.bin"
        embeddings.save(path, make_random_model(1_000_000, 300))
        with open(path, "rb") as source, gzip.open(path + ".gz", "wb", compresslevel=1) as file:
            shutil.copyfileobj(source, file)
        arguments = path + ".gz", "similar", "king", "--limit", 200_000
        candidates = {
            "ours": lambda: timing.time_process("explore.py", *arguments),
            "gensim": lambda: timing.time_gensim(
                "similar", path + ".gz", "king", '{"limit": 200000}'
            ),
        }
        (ours, peak), (gensim, _) = timing.measure_medians(candidates, rounds=3).values()
    cells = f"{ours:.2f}", f"{gensim:.2f}", f"{gensim / ours:.1f}x", f"{peak / 240:.1f}"
    timing.print_row("1,000,000 x 300", "similar, .bin.gz, --limit 200000", *cells)


def main() -> None:
    timing.print_header("Vectors", "Task", "Ours, s", "gensim, s", "Ratio", "Our peak / matrix")
    for V, dim in ((70_000, 100), (400_000, 300)):
        model = make_random_model(V, dim)
        with tempfile.TemporaryDirectory() as directory:
            for suffix in (".npz", ".bin", ".txt")[: 2 if V > 1e5 else 3]:
                embeddings.save(Path(directory, "v" + suffix), model)
            tasks = [("similar", suffix, "king") for suffix in (".npz", ".bin", ".txt")]
            for task, suffix, argument in [*tasks, ("score", ".bin", QUESTIONS)]:
                if V > 1e5 and (task == "score" or suffix == ".txt"):
                    continue  # gensim takes minutes
                ours, peak, gensim = compare(task, f"{directory}/v{suffix}", argument, 3)
                over = "over " if gensim >= get_timeout(ours) else ""
                cells = f"{ours:.2f}", f"{over}{gensim:.2f}", f"{over}{gensim / ours:.1f}x"
                memory = f"{peak * 1e6 / model['vectors'].nbytes:.1f}"
                timing.print_row(f"{V:,} x {dim}", f"{task}, {suffix}", *cells, memory)
    compare_limit()


if __name__ == "__main__":
    main()
