"""word2vec.read on each form of corpus, and phrase detection beside gensim's.

Usage: python -m benchmarks.reading CORPUS
"""

import bz2
import csv
import gzip
import json
import lzma
import sys
import tempfile
from compression import zstd
from functools import partial
from pathlib import Path
from typing import Any

import word2vec
from benchmarks import corpora, timing


def time_read(corpus: Any, **settings: Any) -> float:
    def read() -> None:
        with word2vec.read(corpus, **settings):
            pass

    return timing.time_call(read)


def measure_forms(text: str, directory: Path) -> dict[str, float]:
    path, lines = corpora.write_corpus(text, directory / "a.txt"), text.split("\n")
    content = text.encode()
    (directory / "a.gz").write_bytes(gzip.compress(content, 1))
    (directory / "a.bz2").write_bytes(bz2.compress(content, 1))
    (directory / "a.xz").write_bytes(lzma.compress(content, preset=0))
    (directory / "a.zst").write_bytes(zstd.compress(content))
    (directory / "a.jsonl").write_text("\n".join(json.dumps({"text": line}) for line in lines))
    for name, delimiter in (("a.csv", ","), ("a.tsv", "\t")):
        with open(directory / name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(lines)])
    (directory / "parts").mkdir()
    for start in range(0, len(lines), 100):
        (directory / f"parts/{start:09}").write_bytes(
            "\n".join(lines[start : start + 100]).encode()
        )

    read_plain, read_phrases = partial(time_read, path), partial(time_read, path, phrases=1)
    medians = timing.measure_medians({"Plain text": read_plain, "`--phrases 1`": read_phrases}, 3)
    results = {name: float(seconds) for name, seconds in medians.items()}
    results["gensim's phrases"] = timing.time_gensim(
        "phrases", directory / "a.tokens", directory / "b"
    )[0]
    for suffix in (".gz", ".bz2", ".xz", ".zst", ".jsonl", ".csv", ".tsv"):
        field = "text" if suffix.endswith("sv") else None
        results[f"`{suffix}`"] = time_read(path.with_suffix(suffix), field=field)
    results["A directory, 100 lines a file"] = time_read(directory / "parts")
    results["`--paragraphs`"] = time_read(path, paragraphs=True)
    results["Strings"] = time_read(lines)
    with open(directory / "a.tokens", encoding="utf-8") as file:
        results["Token lists"] = time_read(map(str.split, file))
    return results


def main(source: str) -> None:
    results = []
    for size in (10e6, 100e6):
        with tempfile.TemporaryDirectory() as directory:
            results.append(measure_forms(corpora.read_prefix(source, size), Path(directory)))
    timing.print_header("Form", "10 MB, s", "100 MB, s")
    for name in results[0]:
        timing.print_row(name, *(f"{result[name]:.2f}" for result in results))


if __name__ == "__main__":
    main(sys.argv[1])
