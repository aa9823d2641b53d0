"""Document vectors against people's ratings of the 50 Lee documents, which gensim's wheel has.

Usage: python -m benchmarks.documents MODEL.npz
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import embeddings
import explore
from benchmarks import peer, timing
from word2vec_jax import queries
from word2vec_jax.text import spelling


def read_documents(name: str) -> list[list[str]]:
    text = Path(peer.get_data_path(name)).read_text(encoding="latin-1")
    return [spelling.split_words(line) for line in text.strip().split("\n")]


def main(model: str) -> None:
    documents, background = read_documents("lee.cor"), read_documents("lee_background.cor")
    space = explore.load(model)
    with tempfile.TemporaryDirectory() as directory:
        embeddings.save(path := f"{directory}/v.bin", embeddings.load_model(model))
        command = [peer.PYTHON, timing.ROOT / "benchmarks/gensim_side.py", "mean", path]
        output = subprocess.check_output([*map(str, command), json.dumps(documents)])
        ranked_space = explore.load(path)
    vectorizer = TfidfVectorizer(analyzer=list).fit(documents + background)
    candidates = {
        "Ours, by counts": explore.embed_documents(space, documents),
        "Ours, by ranks": explore.embed_documents(ranked_space, documents),
        "Ours, with subwords": explore.embed_documents(explore.add_subwords(space), documents),
        "gensim's `get_mean_vector`": np.array(json.loads(output)),
        "TF-IDF": vectorizer.transform(documents).toarray(),
    }
    pairs = np.triu_indices(len(documents), 1)
    ratings = np.loadtxt(peer.get_data_path("similarities0-1.txt"))[pairs]
    timing.print_header("Document vector", "Pearson", "Spearman")
    for name, vectors in candidates.items():
        unit = queries.normalize_rows(vectors)
        cosines = (unit @ unit.T)[pairs]
        correlations = np.corrcoef(cosines, ratings)[0, 1], spearmanr(cosines, ratings)[0]
        timing.print_row(name, *(f"{value:.3f}" for value in correlations))


if __name__ == "__main__":
    main(sys.argv[1])
