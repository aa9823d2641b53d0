"""Where gensim is. It has no build for Python 3.14 or 3.15, so it lives in a venv of its own."""

from pathlib import Path

VENV = Path(__file__).resolve().parent.parent / ".venv-gensim"
PYTHON = VENV / "bin" / "python"
MISSING = "gensim is not set up: run benchmarks/install-gensim"


def get_data_path(name: str) -> str:
    """One of the score sets and sample files that come with gensim."""
    for directory in VENV.glob("lib/*/site-packages/gensim/test/test_data"):
        return str(directory / name)
    raise SystemExit(MISSING)
