"""Subword vectors, against a dense ridge regression and on planted stems and suffixes."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import measure_peak, write_file
from hypothesis import given
from hypothesis import strategies as st

import embeddings
import explore
import visualize
import wordscores
from word2vec_jax import subwords

STEMS = ["violin", "garden", "harbour", "machin", "scien", "motor", "novel", "union"]
SUFFIXES = ["", "ists", "ically", "isation", "lessness"]


def normalize(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def list_ngrams(word):
    return [f"<{word}>"[i : i + n] for n in range(4, 8) for i in range(len(word) + 3 - n)]


@pytest.fixture
def planted():
    """A word is its stem's vector plus its suffix's, with noise. violinists is left out."""
    words = [stem + suffix for stem in STEMS for suffix in SUFFIXES]
    stems, suffixes = np.split(np.eye(13, 40), [8])
    clean = (stems[:, None] + 0.7 * suffixes).reshape(40, 40)
    noisy = clean + np.random.default_rng(0).normal(0, 0.12, clean.shape)
    model = {"words": words[:1] + words[2:], "vectors": np.delete(noisy, 1, axis=0)}
    embeddings.save("v.txt", model)
    return explore.load("v.txt"), dict(zip(words, clean, strict=True))


@given(st.lists(st.text("abя", min_size=2, max_size=9), min_size=3, max_size=12, unique=True))
def test_known_and_unknown_words_match_a_dense_ridge_regression(words):
    counters = [Counter(list_ngrams(word)) for word in words]
    F = normalize(np.array([[c[ngram] for ngram in sum(counters, Counter())] for c in counters]))
    (f, F), (unknown, *known) = np.split(F, [1]), words
    rng = np.random.default_rng(len(words))
    vectors, counts = rng.normal(size=(len(known), 23)), rng.integers(1, 1000, len(known))
    mean, precisions = normalize(vectors).mean(axis=0), counts**0.3 / 3
    weighted = F.T * precisions  # the primal form, with a vector for each n-gram
    ngram_vectors = np.linalg.solve(
        weighted @ F + np.eye(F.shape[1]), weighted @ (normalize(vectors) - mean)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subwords, "ITERATION_COUNT", 100)
        space = explore.add_subwords(explore.space_of(known, vectors, counts))
    np.testing.assert_allclose(space["unit"], normalize(F @ ngram_vectors + mean), atol=1e-4)
    [estimate] = explore.embed_documents(space, [[unknown]])
    if (f @ F.T).any():
        [expected] = normalize(f @ ngram_vectors + mean)
        np.testing.assert_allclose(normalize(estimate), expected, atol=1e-4)
    else:
        assert not estimate.any()


def test_planted_stems_and_suffixes_are_recovered_from_noise(planted):
    space, clean = planted
    before = space["unit"].copy()
    improved = explore.add_subwords(space)
    errors = [
        np.mean([1 - explore.similarity(s, word, clean[word]) for word in space["words"]])
        for s in (space, improved)
    ]
    assert errors[1] < 0.9 * errors[0] and np.array_equal(space["unit"], before)
    assert (
        max(clean, key=lambda w: explore.similarity(improved, "Violinists", clean[w]))
        == "violinists"
    )


def test_an_unknown_word_has_a_vector_in_every_query(planted, run_command, run_failing):
    def ask(*arguments):
        return run_command(explore, "v.txt", "--subwords", *arguments).split()

    assert ask("similar", "violinistes")[1].startswith("violin")
    assert float(ask("similarity", "violinists", "violin")[0]) > 0.5
    assert ask("analogy", "gardenists", "garden", "violinists")[1] == "violin"
    assert ask("odd-one-out", "motor", "motorists", "violinists") == ["violinists"]
    assert ask("similar", "violin", "--among", "unions", "violins")[1] == "violins"
    write_file("p.txt", "violin violins 9\nviolin motors 1\nviolin qqqq 5")
    assert "1.0000 on 2 of 3 pairs" in " ".join(ask("score", "p.txt"))
    assert "no known n-gram" in run_failing(explore, "v.txt", "similar", "qqqq", "--subwords")
    run_command(visualize, "v.txt", "--subwords", "--words", "violinists", "--save", "map.svg")
    assert "violinists" in Path("map.svg").read_text(encoding="utf-8")


def test_a_document_skips_only_the_words_without_a_known_ngram(planted):
    space = explore.add_subwords(planted[0])
    both, first, second = explore.embed_documents(space, [["violins", "qq"], ["violins"], ["qq"]])
    assert both == pytest.approx(first) and not second.any()
    assert explore.average_vectors(space, ["violins"]) == pytest.approx(first)
    task = {"kind": "analogies", "items": [["motor", "motorists", "violin", "violinists"]]}
    assert wordscores.score(space, task | {"sections": [""]})["covered"] == 0


def test_convert_writes_the_improved_vectors_at_their_lengths(planted, run_command):
    run_command(explore, "v.txt", "--subwords", "convert", "new.bin")
    converted = explore.load("new.bin")
    np.testing.assert_allclose(
        converted["unit"], explore.add_subwords(planted[0])["unit"], atol=1e-6
    )
    np.testing.assert_allclose(converted["norms"], planted[0]["norms"], rtol=1e-6)


def test_item_ids_very_long_words_and_zero_vectors_keep_their_vectors():
    words = ["SKU-0012", "SKU-0013", "a", "violin" * 100_000, "violins", "violin", "violas"]
    vectors = np.random.default_rng(0).normal(size=(7, 4)) * [[1], [1], [1], [1], [0], [1], [1]]
    space = explore.space_of(words, vectors)
    np.testing.assert_allclose(
        explore.add_subwords(space)["unit"][:5], space["unit"][:5], atol=1e-6
    )
    assert measure_peak(lambda: explore.add_subwords(space)) < 1_000_000
    for count in (1, 2):  # no n-gram at all
        ids = explore.add_subwords(explore.space_of(words[:count], vectors[:count]))
        with pytest.raises(ValueError, match="no known n-gram"):
            explore.similar(ids, "SKU-0014")
