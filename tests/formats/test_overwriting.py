"""A save replaces vectors, a model or an empty file, and nothing else."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import write_file, write_model
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import embeddings
import explore
import visualize
from word2vec_jax.text import sources

MODEL = {"words": ["cat", "dog"], "vectors": [[1, 2], [3, 4]]}
TEXTS = [
    "Call me at noon.\n",
    "Chapter 1\nChapter 2\n",
    "12 55 7\n3 8 91\n",
    "3 1\n4 1\n5 2\n",
    "12\t55\n3\t8\n",
    "the 0.05\nof 0.03\n",
    "tiger cat 7.35\nbook paper 7.46\n",
    "250.00 401.9 272.4\n428.0 584.9 276.2\n",
    "1 31 2.5\n1 1029 3.0\n2 10 4.0",
    "2024-01-01 12 3.5\n2024-01-02 14 2.5\n",
    "the 5000 0.05\nof 3000 0.03",
    "version 3 1.0",
    "origin 0.5 1.0\n",
    "oak 0.5 1.0\noak 0.7 1.5\n",
    "tiger cat 7.35 0.5\nbook paper 7.46 0.2\n",
    "17 2\n5 9 11\n8 3 4",
    "2 2\n5 9 11 6\n8 3 4",
    "17 2\n" + "5 9 11\n" * 30_000,
    "17 2\n" + "one long line " * 30_000,
    "cat 0.1 0.2\n" * 50 + "These are my notes on them.",
]


@pytest.mark.parametrize("name", ["a.txt", "a.vec", "a.npz", "a.tsv", "a.words.tsv"])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_a_save_keeps_any_other_content(name, text):
    write_file(name, text)
    with pytest.raises(ValueError, match=f"{name} exists and does not contain word vectors"):
        embeddings.save(name.replace(".words", ""), MODEL)
    assert os.listdir() == [name] and Path(name).read_bytes() == text.encode()


def test_convert_keeps_text_and_the_binary_files_of_other_programs(run_failing):
    np.savez("other.npz", vectors=np.eye(2))
    for name in (write_file("a.txt", TEXTS[0]), write_file("a.bin", bytes(99)), "other.npz"):
        assert "does not contain" in run_failing(explore, write_model("v.txt"), "convert", name)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "cat 0.1 -2\ndog 3 4e-05\n",
        "\ufeff1 2\r\ncat 1 2 \r\n",
        "2 2\nolive oil 0.1 0.2\ntea 1 2\n",
    ],
)
def test_a_save_replaces_an_empty_file_and_the_vectors_of_other_tools(content):
    embeddings.save(write_file("a.txt", content), MODEL)
    assert embeddings.load_vectors("a.txt")[0] == MODEL["words"]


@pytest.mark.parametrize("suffix", [".npz", ".txt", ".bin", ".tsv"])
@given(
    st.lists(st.text("a1.-é\x0c", min_size=1), min_size=3, max_size=3, unique=True),
    arrays(
        np.float32, st.tuples(st.just(3), st.integers(1, 3)), elements=st.floats(-9, 9, width=32)
    ),
)
def test_whatever_was_saved_can_be_replaced(suffix, words, vectors):
    embeddings.save("a" + suffix, {"words": words, "vectors": vectors})
    embeddings.save("a" + suffix, MODEL)
    embeddings.save("expected" + suffix, MODEL)
    assert Path("a" + suffix).read_bytes() == Path("expected" + suffix).read_bytes()


@pytest.mark.parametrize("suffix", [".txt", ".tsv"])
@pytest.mark.parametrize("shape", [(20_000, 1), (20_000, 3), (2, 8_000), (2, 20_000)])
def test_a_file_of_several_chunks_can_be_replaced(suffix, shape):
    vectors = np.random.default_rng(0).normal(size=shape)
    words = [f"{number}.5" for number in range(shape[0])]
    embeddings.save("a" + suffix, {"words": words, "vectors": vectors})
    embeddings.save("a" + suffix, MODEL)
    assert os.path.getsize("a" + suffix) < 100


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_plot_replaces_only_a_plot(suffix):
    for _ in range(2):
        visualize.save("a" + suffix, figure := visualize.loss_curve([2.0, 1.0]))
    with pytest.raises(ValueError, match="is not a plot"):
        visualize.save(write_file("b" + suffix, "<title>Matplotlib v3</title>"), figure)
    assert Path("b" + suffix).read_text() == "<title>Matplotlib v3</title>"


def test_only_vectors_are_rejected_as_a_corpus_and_plain_reads_them():
    for text in TEXTS:
        assert "".join(sources.read_pieces([write_file("a.txt", text)])).split() == text.split()
    with pytest.raises(ValueError, match="contains word vectors.*--plain"):
        sources.read_lines([write_model("v.txt")])
    assert "earlier 0.5" in sources.read_lines(["v.txt"], field="*")


def test_vectors_beside_records_are_rejected_as_a_corpus():
    corpus = [write_file("a.jsonl", '{"body": "a"}'), write_model("v.txt")]
    with pytest.raises(ValueError, match="v.txt: it contains word vectors"):
        sources.read_lines(corpus, field="body")


def test_labels_without_their_vectors_are_kept():
    os.remove(write_model("p.tsv"))
    with pytest.raises(ValueError, match="p.words.tsv exists.*labels of p.tsv"):
        embeddings.save("p.tsv", MODEL)
