import unicodedata

import numpy as np
import pytest
from conftest import SAMPLE, write_file
from hypothesis import given
from hypothesis import strategies as st

import dataprocessing as dp
from word2vec_jax import limits
from word2vec_jax.text import line_handling


def test_the_sample_has_528_tokens_and_276_words():
    data = dp.prepare(SAMPLE)
    x_train, y_train = dp.training_arrays(data)
    assert data["counts"].sum() == 528
    assert type(x_train) is type(y_train) is np.ndarray
    assert x_train.shape == y_train.shape == (524, 276)


def test_a_tiny_corpus_gives_the_rows_computed_by_hand():
    data = dp.prepare(write_file("tiny.txt", "The cat saw the old dog."))
    x_train, y_train = dp.training_arrays(data)
    assert data["Word2Idx"] == {"cat": 0, "dog": 1, "old": 2, "saw": 3, "the": 4}
    assert x_train.tolist() == [[0.25, 0, 0.25, 0, 0.5], [0.25, 0.25, 0.25, 0.25, 0]]
    assert y_train.tolist() == [[0, 0, 0, 1, 0], [0, 0, 0, 0, 1]]


@pytest.mark.parametrize(
    "text, words",
    [
        ("Ago—never; we're 2nd_best!", "ago never we re 2nd best"),
        ("CAFE\u0301\u00a0Café", "café café"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("res\u00adervation jo\u2060in \u200emark\u200fed", "reservation join marked"),
        ("ﬁsh ＦＩＳＨ２ İyi I\u0307yi i\u0307yi", "fish fish2 iyi iyi iyi"),
        ("Acme™ 3½ m² น้ำ ㅋㅋ zero\u200bwidth", "acme 3½ m² น้ำ ㅋㅋ zero width"),
        ("Ёжик, мой", "ёжик мой"),
        ("اللُّغَة، العربية", "اللُّغَة العربية"),
        ("می\u200cخواهم x\u200c", "می\u200cخواهم x"),
    ],
)
def test_words_of_any_script_stay_whole_and_get_one_spelling(text, words):
    assert dp.words_of(text) == unicodedata.normalize("NFC", words).split()


def test_tokenized_text_is_only_split():
    assert dp.words_of("New_York isn't\tHERE.", tokenized=True) == ["New_York", "isn't", "HERE."]


@given(st.lists(st.integers(0, 5), min_size=7, max_size=30), st.integers(1, 3))
def test_rows_are_the_mean_of_plain_one_hots(ids, window):
    contexts, centers = dp.sliding_window(ids, window)
    x = dp.average(dp.one_hot(contexts, 6))
    expected = [
        np.eye(6)[ids[t - window : t] + ids[t + 1 : t + 1 + window]].mean(axis=0)
        for t in range(window, len(ids) - window)
    ]
    assert centers.tolist() == ids[window:-window]
    np.testing.assert_allclose(x.toarray(), expected, rtol=1e-6)


def test_rows_can_be_indexed_and_summed():
    x, y = dp.rows(dp.prepare(write_file("tiny.txt", "The cat saw the old dog.")), slice(None))
    assert x[0, 4] == 0.5 and x.sum(axis=1).tolist() == y.sum(axis=1).tolist() == [1, 1]
    assert y[1].toarray().tolist() == [0, 0, 0, 0, 1] and x.dtype == y.dtype == np.float32


def test_clean_removes_the_punctuation():
    assert dp.clean("The cat—saw the (old) dog.") == "the cat saw the old dog"


def test_min_count_drops_words_before_the_window_slides():
    data = dp.prepare(write_file("text.txt", "a x b a y b"), window=1, min_count=2)
    assert data["contexts"].tolist() == [[0, 0], [1, 1]]
    assert data["centers"].tolist() == [1, 0]


@pytest.mark.parametrize("index", [-1, 3, 1.5])
def test_an_index_outside_the_vocabulary_is_rejected(index):
    with pytest.raises(ValueError, match="from 0 to 2"):
        dp.one_hot([0, index], 3)


def test_whole_arrays_too_big_for_memory_are_rejected_but_batches_are_not():
    data = dp.prepare(write_file("text.txt", " ".join(map(str, range(30_000)))))
    with pytest.raises(ValueError, match="limit.*a batch at a time"):
        dp.training_arrays(data)
    assert dp.rows(data, slice(3))[0].toarray().shape == (3, 30_000)


def test_a_text_too_long_to_hold_points_to_word2vec(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_LENGTH", 100)
    with pytest.raises(ValueError, match="limit of 100 characters.*word2vec.py"):
        dp.prepare(SAMPLE)


def test_the_command_shows_sizes_and_pairs(run_command):
    lines = run_command(dp).splitlines()
    assert lines[:2] == ["V = 276, N = 524", "x_train: (524, 276), y_train: (524, 276)"]
    assert lines[2] == "(the old sailed home) -> captain"


@pytest.mark.parametrize("text", ["The cat saw the old dog.", ["The cat saw", "the old dog."]])
def test_text_in_memory_gives_the_data_of_a_file(text):
    expected = dp.prepare(write_file("tiny.txt", "The cat saw the old dog."), window=1)
    np.testing.assert_equal(dp.prepare_text(text, window=1), expected)


def test_a_long_string_is_tokenized_in_pieces_that_keep_words_whole(monkeypatch):
    monkeypatch.setattr(line_handling, "PIECE_LENGTH", 7)
    assert dp.prepare_text("alpha beta gamma " * 9)["counts"].tolist() == [9, 9, 9]


@pytest.mark.parametrize(
    "text", ["A fox ran up the hill.", ["A fox ran.", "It hid."], ["a", "fox"], [["a", "fox"]]]
)
def test_prepare_given_text_or_tokens_names_prepare_text(text):
    with pytest.raises((TypeError, ValueError), match="prepare_text"):
        dp.prepare(text)


def test_a_missing_file_with_a_space_in_its_name_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        dp.prepare("my book.txt")


def test_prepare_text_given_a_file_name_names_prepare():
    with pytest.raises(ValueError, match="file names.*dataprocessing.prepare$"):
        dp.prepare_text(write_file("book.txt", "one two three four five"))
