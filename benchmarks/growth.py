"""word2vec.py on a corpus and on ten copies of it, with the same vocabulary.

Usage: python -m benchmarks.growth CORPUS
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import timing


def main(corpus: str) -> None:
    timing.print_header("Text", "Seconds without training", "Seconds with one epoch", "Peak MB")
    text = Path(corpus).read_bytes() + b"\n"
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as directory:
            with Path(directory, "text.txt").open("wb") as file:
                file.writelines([text] * copies)
            flags = [file.name, "--min-count", 5 * copies, "--save", Path(directory, "v.bin")]
            none, one = (timing.time_process("word2vec.py", *flags, "--epochs", n) for n in (0, 1))
        timing.print_row(
            f"{copies * len(text) / 1e6:,.0f} MB", *(f"{x:.1f}" for x in (none[0], *one))
        )


if __name__ == "__main__":
    main(sys.argv[1])
