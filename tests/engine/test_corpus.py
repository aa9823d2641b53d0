"""From a corpus to word2vec's batches: word ids, phrases, subsampling and noise."""

import io
import itertools
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import measure_peak, write_file
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import chisquare

import dataprocessing
import explore
import word2vec
from word2vec_jax import parallel
from word2vec_jax.engine import batching, id_file, phrases, planning, prediction, tuning, word_ids
from word2vec_jax.engine.types import Config, StepShape
from word2vec_jax.errors import InputError
from word2vec_jax.formats import compression
from word2vec_jax.text import line_handling, spelling

pytestmark = pytest.mark.filterwarnings("ignore:.*never have a neighbour")
FRAGMENTS = [*"aB é\u0301Σ.'_—\n\r\u00a0\u200c\x1c7क्İﬁ\u00ad™", "abcdefgh"]


def read_lines(source, **settings):
    """The kept words of each line, decoded from the file of ids."""
    with word2vec.read(source, **{"min_count": 1} | settings) as data:
        data["file"].seek(0)
        ids, words = np.frombuffer(data["file"].read(), np.int32), list(data["Word2Idx"])
    lines = [
        [words[i] for i in data["index"][part] if i >= 0]
        for part in np.split(ids, np.flatnonzero(ids == 0))
    ]
    assert (
        dict(zip(words, data["counts"], strict=True)) == +Counter(itertools.chain(*lines))
        or "init_from" in settings
    )
    return lines[1:-1]


@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=50).map("".join),
    st.booleans(),
    st.integers(1, 20),
)
@example("ΟΔΟΣ.Α abcdefghabcdefgh abcdefghabcdefghi abcdefghabcdefghj abcdefgh", False, 5)
def test_the_fast_reader_agrees_with_dataprocessing(text, tokenized, cache_bits):
    text = f"x {text}\n" * 8
    lines = text.replace("\r", "\n").split("\n")
    expected = [words for line in lines if (words := dataprocessing.words_of(line, tokenized))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            line_handling, "PIECE_LENGTH", 30
        )  # so that later pieces find the cache filled
        patch.setattr(compression, "CHUNK_SIZE", 30)
        patch.setattr(word_ids, "CACHE_BITS", cache_bits)
        assert read_lines(write_file("text.txt", text), tokenized=tokenized) == expected


@given(st.text(st.characters() | st.sampled_from("".join(FRAGMENTS))), st.booleans())
def test_word2vec_and_dataprocessing_split_any_text_alike(text, tokenized):
    assert spelling.split_words(text, tokenized) == dataprocessing.words_of(text, tokenized)


@given(st.text(st.characters() | st.sampled_from("".join(FRAGMENTS))))
def test_cleaned_words_are_not_taken_for_raw_tokens(text):
    for word in spelling.split_words(text):
        assert spelling.split_words(word) == [word]


def test_blank_tokens_and_line_ends_are_skipped():
    sentences = [line.split(" ") for line in ("a  b \n", "", "b a\r\n")]
    assert read_lines(sentences) == [["a", "b"], ["b", "a"]]


def test_read_takes_paths_strings_and_token_lists():
    paths = [Path(write_file("a.txt", "The owl")), Path(write_file("b.txt", "the moth"))]
    expected = [["the", "owl"], ["the", "moth"]]
    assert read_lines(paths) == read_lines(iter(["The owl!", "the moth"])) == expected
    tokens = [["SKU-012", "new_york", "a b"], [], ("Été", "été")]
    assert read_lines(iter(tokens)) == [tokens[0], list(tokens[2])]
    assert read_lines(["Été", ["Été"], "ÉTÉ"]) == [["été"], ["Été"], ["été"]]
    with word2vec.read(tokens, min_count=1) as data:
        assert data["tokenized"]


@pytest.mark.parametrize("sentences", [[[1, 2]], [b"a b"], [None], [["a\nb"]], []], ids=str)
def test_invalid_sentences_are_rejected(sentences):
    with pytest.raises((TypeError, ValueError), match="token|no words"):
        read_lines(sentences)


@pytest.mark.parametrize("sentence", ["a b c d e " * 10, list("abcde") * 10], ids=type)
def test_memory_does_not_grow_with_the_length_of_an_iterable(sentence, monkeypatch):
    monkeypatch.setattr(line_handling, "PIECE_LENGTH", 10_000)
    monkeypatch.setattr(id_file, "CHUNK_IDS", 10_000)

    def read(count):
        with word2vec.read(itertools.repeat(sentence, count)) as data:
            assert data["token_count"] == 50 * count

    assert measure_peak(lambda: read(40_000)) < measure_peak(lambda: read(4000)) + 3e6  # ids: 8 MB


def test_max_vocabulary_keeps_the_most_frequent_words():
    assert read_lines(["a b b c c c"], max_vocabulary=2) == [list("bbccc")]


def join_reference(lines):
    """One pass of phrase detection, written with counters and a loop."""
    counts = Counter(itertools.chain(*lines))
    pair_counts, total = (
        Counter(pair for line in lines for pair in itertools.pairwise(line)),
        counts.total(),
    )

    def is_phrase(a, b):
        p = pair_counts[a, b] / total
        return (
            pair_counts[a, b] >= 5
            and math.log(p / (counts[a] / total) / (counts[b] / total)) / -math.log(p)
            > phrases.MIN_NPMI
        )

    for line in lines:
        rest, joined = list(line), []
        while rest:
            size = 2 if len(rest) > 1 and is_phrase(*rest[:2]) else 1
            joined.append("_".join(rest[:size]))
            del rest[:size]
        yield joined


@given(st.integers(0, 1000), st.sampled_from([7, 64, 10_000]), st.integers(1, 2))
def test_phrases_match_a_loop_over_the_lines(seed, chunk_ids, passes):
    rng = np.random.default_rng(seed)
    units = ["p q", "r s t", "u u u u u", "p", "q", *"abcdefghij"]
    expected = lines = [" ".join(rng.choice(units, rng.integers(1, 6))).split() for _ in range(60)]
    for _ in range(passes):
        expected = list(join_reference(expected))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(id_file, "CHUNK_IDS", chunk_ids)
        patch.setattr(phrases, "PARTITION_COUNT", 5)
        assert read_lines(lines, phrases=passes) == expected != lines
    with word2vec.read(lines, min_count=1, phrases=passes) as data:
        assert [phrases.join_words(line, data["phrases"]) for line in lines] == expected


def test_a_saved_model_reads_new_text_with_its_phrases(run_command):
    rng = np.random.default_rng(0)
    lines = (
        f"w{rng.integers(50)} New York Times w{rng.integers(50)} x{n % 40}" for n in range(300)
    )
    flags = ["--model", "cbow", "--dim", 8, "--epochs", 1, "--phrases", 2, "--save", "m.npz"]
    run_command(word2vec, write_file("text.txt", "\n".join(lines)), *flags)
    model = word2vec.load("m.npz")
    assert "new_york_times" in model["words"] and "york" not in model["words"]
    assert explore.similar(explore.load("m.npz"), "New York Times")
    h = model["vectors"][model["Word2Idx"]["new_york_times"]]
    [(_, probability)] = word2vec.predict(model, "New York Times _", top=1)
    assert probability == pytest.approx(prediction.compute_probabilities(model, h).max())
    tokens = word2vec.tokenize_text(model, "In the New York Times.\nNew\nYork")
    assert tokens == ["in", "the", "new_york_times", "new", "york"]
    assert word2vec.tokenize_text(model | {"tokenized": True}, "A. new york") == ["A.", "new_york"]
    with pytest.raises(TypeError, match="string, not list"):
        word2vec.tokenize_text(model, tokens)
    text = ["the New York Times", "new", "york"]
    assert read_lines(text, init_from="m.npz") == [["the", "new_york_times"], ["new"], ["york"]]


def generate_steps(data, epoch=1, sample=0):
    config = Config("skipgram", "negative", 2, 8, 0.3, 5, sample, 0, 0, 0, 0.75)
    plan = planning.plan_run(data, config)._replace(shape=StepShape(2, 2, 4, 16, 48))
    parts, fractions = zip(*batching.generate_steps(plan, epoch), strict=True)
    return *map(np.stack, zip(*itertools.chain(*parts), strict=True)), fractions


@pytest.mark.parametrize("lengths", [[2], [2] * 3000, [1, 3, 40, 500] * 9, [6000]], ids=len)
def test_an_epoch_trains_every_token_and_no_pair_crosses_a_line_end(lengths, monkeypatch):
    monkeypatch.setattr(batching, "BUFFER_BLOCKS", 2)
    line_numbers = np.repeat(
        np.arange(len(lengths)), lengths
    )  # token t is the word "t", of index t
    sentences = np.split(np.arange(sum(lengths)).astype(str), np.cumsum(lengths))
    row_starts = []
    with word2vec.read(sentences, min_count=1) as data:
        for epoch in (1, 2):
            ids, lines, _, fractions = generate_steps(data, epoch)
            is_pair = (lines[..., :-1] == lines[..., 1:]) & (lines[..., 1:] >= 0)
            left, right = ids[..., :-1][is_pair], ids[..., 1:][is_pair]
            assert (right == left + 1).all() and (line_numbers[left] == line_numbers[right]).all()
            assert len(set(left)) == len(left)
            assert {*left, *right} == set(np.flatnonzero(np.array(lengths)[line_numbers] > 1))
            if max(lengths) <= batching.MAX_BOUNDARY_OFFSET:
                assert len(left) == sum(lengths) - len(lengths)
            assert fractions[0] == 0 and (np.diff([*fractions, 1]) > 0).all()
            row_starts.append(set(ids[..., 0].ravel()))
    assert len(line_numbers) == 2 or row_starts[0] != row_starts[1]


def test_subsampling_follows_its_formula():
    with word2vec.read(["a " * 90 + "b " * 9 + "c"] * 400) as data:
        keep = tuning.get_keep_probabilities(data["counts"], sample=0.009)
        ids, lines, *_ = generate_steps(data, sample=0.009)
    assert keep == pytest.approx([0.1 + 0.01, 0.1**0.5 + 0.1, 1])
    kept = ids[..., 1:][lines[..., 1:] >= 0]  # a row's first token is also the last of another
    np.testing.assert_allclose(np.bincount(kept), keep * [36_000, 3600, 400], rtol=0.05)


def test_noise_words_follow_the_counts_to_the_power_of_noise_exponent():
    with word2vec.read(["a " * 81 + "b " * 16 + "c"] * 300) as data:
        noise = generate_steps(data)[2][:-1]  # the last part may be padding
    for words in (noise, noise[:8]):
        expected = np.array([27, 8, 1]) / 36 * words.size
        assert chisquare(np.bincount(words.ravel()), expected).pvalue > 0.001


class Table:
    """Like a DataFrame, it iterates as the names of its columns."""

    columns = ("id", "text")

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize(
    "sentences, remedy",
    [
        (["a.txt", "b.txt"], "Path objects"),
        (iter(["a.txt"] * 500), "Path objects"),
        (Table(), "one column"),
        ({"text": ["a b"]}, "one column"),
        (["a b", float("nan")], "not nan.*dropna"),
    ],
    ids=range(5),
)
def test_an_invalid_corpus_argument_is_rejected_with_a_remedy(sentences, remedy):
    write_file("a.txt", "a b")
    write_file("b.txt", "a b")
    with pytest.raises((InputError, TypeError), match=remedy):
        read_lines(sentences)
    assert read_lines(["a.txt", "a b"]) == [["a", "txt"], ["a", "b"]]


def test_training_after_the_with_block_says_to_train_inside_it():
    with word2vec.read(["a b"], min_count=1) as data:
        pass
    with pytest.raises(InputError, match="inside"):
        word2vec.train(data)


@given(
    st.lists(st.integers(0, 50), min_size=1).filter(any), st.integers(0, 200), st.integers(0, 99)
)
def test_each_noise_word_is_drawn_within_one_of_its_expected_count(weights, count, seed):
    words = batching.draw_noise(np.cumsum(weights), count, np.random.default_rng(seed))
    expected = np.array(weights) / sum(weights) * count
    assert abs(np.bincount(words, minlength=len(weights)) - expected).max() < 1


@pytest.mark.parametrize("V", [2, 10_000])
def test_phrase_counting_keeps_few_of_the_pairs_in_memory(V, monkeypatch):
    monkeypatch.setattr(id_file, "CHUNK_IDS", 10_000)
    monkeypatch.setattr(parallel, "count_cores", lambda: 2)
    file = io.BytesIO(np.random.default_rng(0).integers(V, size=10**6, dtype=np.int32).tobytes())
    with id_file.create_scratch_file(None) as spill_file:
        peak = measure_peak(lambda: list(phrases.count_pairs(file, np.ones(V, bool), spill_file)))
    assert peak < 2e6  # the keys take 8 MB


def test_a_text_whose_words_all_become_phrases_is_not_empty():
    lines = [f"a{number} b{number}" for number in range(1500)] * 5
    with word2vec.read(lines, phrases=1) as data:
        assert set(data["Word2Idx"]) == {line.replace(" ", "_") for line in lines}
