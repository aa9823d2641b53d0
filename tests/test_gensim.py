"""Our files, answers and scores beside gensim's, which runs in a Python of its own."""

import json
import subprocess
from collections import Counter

import numpy as np
import pytest
from conftest import write_file

import embeddings
import explore
import word2vec
import wordscores
from benchmarks import peer
from word2vec_jax.engine import phrases

pytestmark = pytest.mark.skipif(not peer.VENV.exists(), reason=peer.MISSING)
CONTENTS = "kv.index_to_key, kv.vectors.tolist()"


def evaluate_in_gensim(path, expression, **options):
    """The value of an expression in which kv is the file as gensim loads it."""
    code = (
        "import json; from gensim.models import KeyedVectors; "
        f"kv = KeyedVectors.load_word2vec_format({path!r}, **{options!r}); "
        f"print(json.dumps([{expression}]))"
    )
    return json.loads(subprocess.check_output([peer.PYTHON, "-c", code]))


def load_as_lists(path):
    words, vectors = embeddings.load_vectors(path)
    return [words, vectors.tolist()]


@pytest.fixture
def space():
    """A noisy grid, with every word in two letter cases. gensim gets it as grid.bin."""
    rng = np.random.default_rng(0)
    words = [f"{prefix}{i}x{j}" for prefix in "wW" for i in range(50) for j in range(50)]
    grid = (rng.normal(size=(50, 1, 20)) + rng.normal(size=(50, 20))).reshape(-1, 20)
    vectors = np.float32(np.vstack([grid, grid]) + rng.normal(size=(5000, 20)) / 2)
    order = rng.permutation(5000)
    model = {"words": [words[i] for i in order], "vectors": vectors[order]}
    embeddings.save("grid.bin", model)
    return explore.space_of(**model)


@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_gensim_reads_ours_and_we_read_its(suffix):
    words = ["the", "café", "no\u00a0break", "next\u0085line", "#1", '"']
    vectors, binary = np.random.default_rng(0).standard_normal((6, 3), np.float32), suffix == ".bin"
    embeddings.save("ours" + suffix, {"words": words, "vectors": vectors})
    save = f"kv.save_word2vec_format('gensim{suffix}', binary={binary})"
    *expected, _ = evaluate_in_gensim("ours" + suffix, f"{CONTENTS}, {save}", binary=binary)
    assert expected == load_as_lists("gensim" + suffix) == [words, vectors.tolist()]


@pytest.mark.parametrize(
    "name, options",
    [
        ("word2vec_pre_kv_c", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("pang_lee_polarity_fasttext.vec", {"unicode_errors": "backslashreplace"}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*kept escaped")
def test_other_tools_files_load_as_in_gensim(name, options):
    assert load_as_lists(peer.get_data_path(name)) == evaluate_in_gensim(
        peer.get_data_path(name), CONTENTS, **options
    )


def test_queries_of_several_words_and_vectors_agree_with_gensim(space):
    words, vector = ["w1x1", "w1x2", "W3x1"], np.linspace(-1, 1, 20).tolist()
    array = f"kv.vectors[0] * 0 + {vector}"
    *rankings, mean = evaluate_in_gensim(
        "grid.bin",
        f"kv.most_similar({words}), kv.most_similar({words}, ['w9x9', 'w8x8']), "
        f"kv.most_similar([{array}]), kv.most_similar([{array}, 'w1x1'], ['w9x9']), "
        f"kv.get_mean_vector({words} + ['unknown'], pre_normalize=False).tolist()",
        binary=True,
    )
    arguments = [(words, []), (words, ["w9x9", "w8x8"]), (vector, []), ([vector, "w1x1"], "w9x9")]
    for (query, minus), expected in zip(arguments, rankings, strict=True):
        ranking = explore.similar(space, query, minus=minus)
        assert ranking == [(word, pytest.approx(cosine, abs=1e-5)) for word, cosine in expected]
    np.testing.assert_allclose(explore.average_vectors(space, [*words, "unknown"]), mean, atol=1e-6)


@pytest.mark.parametrize("threshold", [phrases.MIN_NPMI, 0.7])
def test_phrases_and_the_joined_text_agree_with_gensim(threshold, monkeypatch):
    monkeypatch.setattr(phrases, "MIN_NPMI", threshold)
    path = peer.get_data_path("lee_background.cor")
    code = (
        "import json; from gensim.models import Phrases; "
        f"lines = [line.split() for line in open({path!r})]; "
        f"model = Phrases(lines, threshold={phrases.MIN_NPMI}, scoring='npmi', delimiter=' '); "
        "print(json.dumps([model.export_phrases(), list(model[lines])]))"
    )
    expected, joined = json.loads(subprocess.check_output([peer.PYTHON, "-c", code]))
    assert len(expected) > 100
    with word2vec.read(path, min_count=1, tokenized=True, phrases=1) as data:
        assert {" ".join(pair) for pair in data["phrases"][0]} == set(expected)
        assert dict(zip(data["Word2Idx"], data["counts"], strict=True)) == Counter(
            word.replace(" ", "_") for line in joined for word in line
        )


def test_questions_agree_with_gensim(space):
    a, b, c, _ = words = ["w1x1", "w1x2", "w3x1", "w9x9"]
    expression = (
        f"kv.most_similar({a!r}), kv.most_similar({[b, c]}, {[a]}), kv.doesnt_match({words})"
    )
    *expected_rankings, odd = evaluate_in_gensim("grid.bin", expression, binary=True)
    rankings = explore.similar(space, a), explore.analogy(space, a, b, c)
    for ranking, expected in zip(rankings, expected_rankings, strict=True):
        assert ranking == [(word, pytest.approx(cosine, abs=1e-5)) for word, cosine in expected]
    assert explore.odd_one_out(space, words) == odd


@pytest.mark.parametrize("top", [3000, 300_000])
def test_scores_agree_with_gensim(space, top):
    grid = np.random.default_rng(1).integers(0, 52, (400, 4))
    lines = [f"w{i}x{j} W{i}x{m} w{k}X{j} w{k}x{m}\n" for i, j, k, m in grid]
    write_file("q.txt", "".join([": first\n", *lines[:150], ": second\n", *lines[150:]]))
    write_file("p.txt", "".join(f"w{i}x{j}\tW{i + 1}x{k}\t{m}\n" for i, j, k, m in grid))
    expression = (
        f"*kv.evaluate_word_analogies('q.txt', restrict_vocab={top}), "
        f"*kv.evaluate_word_pairs('p.txt', restrict_vocab={top})"
    )
    accuracy, sections, _, spearman, unknown = evaluate_in_gensim(
        "grid.bin", expression, binary=True
    )

    result = wordscores.score(space, wordscores.read_task("q.txt"), top)
    assert 0.1 < accuracy < 0.9 and result["score"] == pytest.approx(accuracy)
    for section, total in zip(sections, (150, 250), strict=False):
        correct, wrong = len(section["correct"]), len(section["incorrect"])
        assert result["sections"][section["section"]] == [correct, correct + wrong, total]

    result = wordscores.score(space, wordscores.read_task("p.txt"), top)
    assert result["score"] == pytest.approx(spearman[0], abs=1e-5)
    assert result["covered"] == round(400 * (1 - unknown / 100))


@pytest.mark.parametrize(
    "name, size", [("questions-words.txt", 19_544), ("wordsim353.tsv", 353), ("simlex999.txt", 999)]
)
def test_the_public_score_sets_are_read_whole(name, size):
    assert len(wordscores.read_task(peer.get_data_path(name))["items"]) == size
