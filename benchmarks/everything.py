"""Every command and documented function, on a synthetic corpus and on one ten times its size.

Usage: python -m benchmarks.everything
"""

import contextlib
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import cbow
import dataprocessing
import embeddings
import explore
import skipgram
import visualize
import word2vec
import wordscores
from benchmarks import timing
from benchmarks.queries import QUESTIONS, make_random_model

COMMANDS = [
    "cbow.py --help",
    "explore.py --help",
    "dataprocessing.py {}/large.txt",
    "cbow.py {}/small.txt --epochs 1 --save {}/cbow.npz",
    "cbow.py {}/small.txt --epochs 1 --optimizer adam",
    "cbow.py {}/small.txt --epochs 1 --holdout 0.1",
    "skipgram.py {}/small.txt --epochs 1",
    "word2vec.py {}/large.txt --epochs 1 --save {}/model.npz",
    "word2vec.py {}/large.txt --epochs 1 --phrases 2 --save {}/phrases.npz",
    "word2vec.py {}/small.txt --epochs 1 --init-from {}/model.npz --save {}/more.npz",
    "explore.py {}/v.npz similar king woman --minus man",
    "explore.py {}/v.npz similar king --limit 2000",
    "explore.py {}/words.npz --subwords similar king",
    "word2vec.py --load {}/model.npz --predict w1",
    "visualize.py {}/v.npz --save {}/a.png",
    "visualize.py {}/v.npz --save {}/a.svg --method tsne --words king",
    "visualize.py {}/cbow.npz --save {}/a.pdf --loss",
]


def write_zipf(path: Path, tokens: int, V: int) -> None:
    """Lines of 20 words whose frequencies fall as 1 / rank."""
    weights = 1 / np.arange(1, V + 1)
    ids = np.random.default_rng(0).choice(V, (tokens // 20, 20), p=weights / weights.sum())
    np.savetxt(path, ids, "w%d")


def make_words(count: int) -> list[str]:
    """Stems with common endings, so that they share n-grams as real words do."""
    rng = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bcdfghlmnprstv" for vowel in "aeiou"]
    stems = map("".join, rng.choice(syllables, (count, 4)))
    words = (stem + ending for stem in stems for ending in ("", "s", "ing", "tion"))
    return list(dict.fromkeys(["king", *words]))[:count]


def read_corpus(corpus: Any, phrases: int = 0) -> None:
    with word2vec.read(corpus, phrases=phrases):
        pass


def interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def time_resume(corpus: Path, checkpoint: Path) -> float:
    """The seconds that a resumed run takes for the second of two epochs."""
    with word2vec.read(corpus) as data:
        train = partial(word2vec.train, data, checkpoint, epochs=2, report=lambda *_: None)
        with contextlib.suppress(KeyboardInterrupt):
            train(report=interrupt)
        return timing.time_call(partial(train, resume=True))


def measure(directory: Path, scale: int) -> dict[str, str]:
    write_zipf(directory / "small.txt", 10_000 * scale, V=2000)
    write_zipf(directory / "large.txt", 200_000 * scale, V=20_000)
    model = make_random_model(20_000 * scale, 100)
    embeddings.save(directory / "v.npz", model)
    embeddings.save(directory / "words.npz", model | {"words": make_words(len(model["words"]))})
    results_by_name = {}
    for command in COMMANDS:
        seconds, megabytes = timing.time_process(
            *(part.format(directory) for part in command.split())
        )
        results_by_name[command.replace("{}/", "")] = f"{seconds:.2f} s, {megabytes:.0f} MB"

    space, text = explore.load(directory / "v.npz"), (directory / "large.txt").read_text()
    small, trained = (
        dataprocessing.prepare(directory / "small.txt"),
        cbow.load(directory / "cbow.npz"),
    )
    subword_space = explore.add_subwords(explore.load(directory / "words.npz"))
    among = space["words"][:1000]
    documents = [line.split() for line in text.split("\n")]
    calls: dict[str, Callable[[], object]] = {
        "words_of(large)": lambda: dataprocessing.words_of(text),
        "prepare_text(large)": lambda: dataprocessing.prepare_text(text),
        "embed_documents(large)": lambda: explore.embed_documents(space, documents),
        "similar(unknown word)": lambda: explore.similar(subword_space, "bacodufeting"),
        "similar(among=1000 words)": lambda: explore.similar(space, "king", among=among),
        "training_arrays(small)": lambda: dataprocessing.training_arrays(small),
        "generate_training_data(large)": lambda: skipgram.generate_training_data(text.split("\n")),
        "word2vec.read(large)": lambda: read_corpus(directory / "large.txt"),
        "word2vec.read(large, phrases=1)": lambda: read_corpus(directory / "large.txt", 1),
        "average_vectors(100 words)": lambda: explore.average_vectors(space, space["words"][:100]),
        "cbow.predict": lambda: cbow.predict(trained, "w1 _ w2"),
        "similar": lambda: explore.similar(space, "king"),
        "analogy": lambda: explore.analogy(space, "man", "king", "woman"),
        "similarity": lambda: explore.similarity(space, "man", "king"),
        "odd_one_out": lambda: explore.odd_one_out(space, ["man", "king", "Oslo"]),
        "score": lambda: wordscores.score(space, wordscores.read_task(QUESTIONS)),
        "word_map(30 or 300 words)": lambda: visualize.word_map(space, top=30 * scale),
    }
    for suffix in (".npz", ".bin", ".txt", ".tsv"):
        calls[f"save({suffix})"] = partial(embeddings.save, directory / f"v{suffix}", model)
        if suffix != ".tsv":
            calls[f"load({suffix})"] = partial(explore.load, directory / f"v{suffix}")
    candidates = {name: partial(timing.time_call, call) for name, call in calls.items()}
    times = timing.measure_medians(candidates, rounds=3)
    times["train(large, resume=True)"] = np.array(
        time_resume(directory / "large.txt", directory / "c")
    )
    return results_by_name | {name: f"{seconds * 1000:,.2f} ms" for name, seconds in times.items()}


def main() -> None:
    results = []
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as directory:
            results.append(measure(Path(directory), scale))
    timing.print_header("Command or function", "Usual size", "Ten times")
    for name in results[0]:
        timing.print_row(f"`{name}`", *(result[name] for result in results))


if __name__ == "__main__":
    main()
