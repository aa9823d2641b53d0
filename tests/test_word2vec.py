"""word2vec.py as a whole: what it learns, on any device, and --init-from."""

import gc
import itertools
import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from conftest import LOSSES, MODELS, ROOT, SAMPLE, ignore_epoch, write_file, write_topics

import embeddings
import explore
import word2vec
from benchmarks import planted
from word2vec_jax import limits, parallel
from word2vec_jax.engine import batching, planning, tuning
from word2vec_jax.errors import InputError

combinations = pytest.mark.parametrize("model, loss", list(itertools.product(MODELS, LOSSES)))


def train(corpus, min_count=5, init_from=None, **settings):
    with word2vec.read(corpus, min_count=min_count, init_from=init_from) as data:
        return word2vec.train(data, report=ignore_epoch, **settings)


def measure_purity(model, top=9):
    """The fraction of neighbours whose name, less its last character, is that of the word."""
    space = explore.space_of(model["words"], model["vectors"])
    pairs = [
        (word, other) for word in space["words"] for other, _ in explore.similar(space, word, top)
    ]
    return np.mean([word[:-1] == other[:-1] for word, other in pairs])


@combinations
@pytest.mark.usefixtures("use_each_task_count")
def test_planted_topics_are_learned_saved_and_predicted(model, loss, run_command, monkeypatch):
    monkeypatch.setattr(tuning, "TOP_NODES", 4)  # so that both parts of the tree are used
    flags = ["--model", model, "--loss", loss, "--dim", 16, "--epochs", 20, "--save", "m.npz"]
    run_command(word2vec, write_topics(), *flags)
    space, losses = explore.load("m.npz"), np.load("m.npz")["losses"]
    assert losses[-1] < 0.8 * losses[0]
    for word in space["words"]:
        assert {other[0] for other, _ in explore.similar(space, word, top=9)} == {word[0]}
    query = "C3" if model == "skipgram" else "c1 c2 _ c3"
    lines = run_command(word2vec, "--load", "m.npz", "--predict", query).splitlines()[2:]
    assert [line.split()[1][0] for line in lines] == ["c"] * 5
    ranking = word2vec.predict(word2vec.load("m.npz"), query, top=40)
    assert sum(p for _, p in ranking) == pytest.approx(1)
    assert sum(p for _, p in ranking[:10]) > 0.7  # a uniform prediction gives 0.25
    assert sorted(os.listdir()) == ["m.npz", "topics.txt"]


def compute_untrained_loss(negative, V):
    positive_probability = 1 / (1 + negative * (V / 10) ** 0.1)  # at a dot product of 0
    return -np.log(positive_probability) - negative * np.log(1 - positive_probability)


@pytest.mark.parametrize("negative", [1, 5, 50])
def test_the_loss_of_a_model_that_cannot_move_is_that_of_the_offset(negative):
    model = train(write_topics(), epochs=2, lr=1e-20, dim=16, negative=negative)
    assert model["losses"] == pytest.approx([compute_untrained_loss(negative, 40)] * 2, rel=1e-5)


@pytest.mark.parametrize(
    "case, model, loss",
    [
        ((200, 4, 0.3, 0, 10_000), "skipgram", "negative"),
        ((200, 6, 0.7, 0, 100_000), "skipgram", "negative"),
        ((200, 6, 0.7, 0, 100_000), "cbow", "negative"),
        ((20, 20, 0.7, 1, 10_000), "skipgram", "negative"),
        ((50, 20, 0.7, 0, 10_000), "skipgram", "hierarchical"),
        ((50, 20, 0.7, 0, 10_000), "cbow", "hierarchical"),
    ],
    ids=str,
)
def test_the_defaults_find_the_groups_that_counts_find(case, model, loss):
    lines = planted.generate_lines(planted.Case(*case), np.random.default_rng(0))
    with word2vec.read(lines.astype(str).tolist()) as data:
        expected = planted.measure_counts(lines, np.array(list(data["Word2Idx"]), int), window=5)
        purity, unrelated_cosine = planted.measure_model(data, model=model, loss=loss)
    assert expected > 0.8 and purity > 0.9 * expected and unrelated_cosine < 0.6


def generate_walks(line_count):
    """Random walks over three groups of ten words, which seldom leave a group."""
    rng = np.random.default_rng(0)
    groups = (rng.random((line_count, 40)) < 0.05).cumsum(axis=1) + np.arange(line_count)[:, None]
    return (10 + groups % 3 * 10 + rng.integers(10, size=groups.shape)).astype(str).tolist()


@pytest.mark.parametrize(
    "settings", [{}, {"negative": 50}, {"model": "cbow"}, {"dim": 300}], ids=str
)
def test_a_tiny_vocabulary_never_exceeds_the_untrained_loss(settings):
    walks = generate_walks(5000)
    untrained = train(walks, epochs=1, lr=1e-20, **settings)["losses"][0]
    model = train(walks, epochs=2, **settings)
    assert max(model["losses"]) < untrained and measure_purity(model) == 1


@pytest.mark.parametrize("window, negative", [(5, 50), (30, 5)])
def test_large_steps_over_a_tiny_vocabulary_never_exceed_the_untrained_loss(
    window, negative, monkeypatch
):
    monkeypatch.setattr(tuning, "MIN_RUN_STEPS", 30)  # of 40,000 tokens each
    monkeypatch.setitem(tuning.GROWTH_TOKENS, "negative", 1)
    with word2vec.read(generate_walks(10_000), window=window) as data:
        options = dict(sample=0, epochs=3, negative=negative)
        model = word2vec.train(data, report=ignore_epoch, **options)
    assert (
        max(model["losses"]) < compute_untrained_loss(negative, 30) and measure_purity(model) == 1
    )


def test_two_words_are_enough_to_train():
    losses = train(write_file("text.txt", "a b"), min_count=1, dim=16)["losses"]
    assert len(losses) == 100 and losses[-1] < losses[0]


@combinations
def test_the_gpu_step_trains_the_same_model_as_the_cpu_step(model, loss, monkeypatch):
    settings = {"model": model, "loss": loss, "epochs": 2, "dim": 16}
    expected = train(write_topics(), **settings)
    monkeypatch.setattr(parallel, "is_gpu", lambda: True)
    result = train("topics.txt", **settings)
    assert result["losses"] == pytest.approx(expected["losses"], rel=1e-4)
    np.testing.assert_allclose(result["vectors"], expected["vectors"], atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "core_counts"),
    [
        ("--dim 16", [1, 6, 64]),
        ("--dim 1", [1, 64]),
        ("--dim 16 --model cbow --loss hierarchical", [1, 3]),
    ],
)
def test_neither_the_core_count_nor_jax_enable_x64_changes_the_result(flags, core_counts):
    ids = np.random.default_rng(0).zipf(1.1, (15_000, 20)) % 5000
    corpus = write_file("text.txt", "\n".join(" ".join(row) for row in ids.astype(str)))
    code = (  # the steps have their full size, and a low task_count is an error
        "import os, word2vec; word2vec.tuning.MIN_RUN_STEPS = 1\n"
        "Stepper = word2vec.stepping.Stepper; run_step = Stepper.run_step\n"
        "def check_step(stepper, parts, lr):\n"
        "    assert stepper.task_count > min(os.process_cpu_count(), 8) * 0.7\n"
        "    return run_step(stepper, parts, lr)\n"
        "Stepper.run_step = check_step; word2vec.main()"
    )
    flags = [corpus, *f"{flags} --sample 0 --epochs 2 --save m.npz".split()]
    results = []
    for core_count, x64 in zip(map(str, core_counts), itertools.cycle("01")):
        variables = {"PYTHON_CPU_COUNT": core_count, "NPROC": core_count, "JAX_ENABLE_X64": x64}
        environment = os.environ | variables | {"PYTHONPATH": str(ROOT)}
        subprocess.run([sys.executable, "-c", code, *flags], env=environment, check=True)
        results.append(Path("m.npz").read_bytes())
    assert len(set(results)) == 1


def test_init_from_keeps_the_known_words_and_learns_the_new_ones(run_command):
    run_command(word2vec, write_topics(), "--dim", 16, "--window", 3, "--save", "initial.npz")
    source = Path("initial.npz").read_bytes()
    write_topics("new.txt", 300, topics="aef")
    output = run_command(word2vec, "new.txt", "--init-from", "initial.npz", "--save", "model.npz")
    assert "New words: 20" in output
    assert {line.split()[0][0] for line in output.splitlines()[-3:]} <= {"e", "f"}
    initial_model, model = word2vec.load("initial.npz"), word2vec.load("model.npz")
    assert Path("initial.npz").read_bytes() == source
    assert model["words"][:40] == initial_model["words"] and len(model["words"]) == 60
    assert (model["window"], model["counts"].sum()) == (3, 8 * 900)
    before, after = (
        explore.space_of(m["words"], m["vectors"])["unit"] for m in (initial_model, model)
    )
    assert (before * after[:40]).sum(axis=1).min() > 0.9 and measure_purity(model) == 1


@pytest.mark.parametrize("model_name", MODELS)
def test_init_from_learns_a_new_word_from_a_few_sentences(model_name):
    rng = np.random.default_rng(0)
    lines = [[f"{n % 200}-{i}" for i in rng.integers(10, size=8)] for n in range(20_000)]
    embeddings.save("initial.npz", train(lines, model=model_name, dim=32, epochs=5))
    sentences = [[*line[:4], "new", *line[4:]] for line in lines[:4000:200]]
    model = train(sentences, init_from="initial.npz")
    ranking = explore.similar(explore.space_of(model["words"], model["vectors"]), "new", top=5)
    assert all(word.startswith("0-") and cosine > 0.7 for word, cosine in ranking)


@pytest.mark.parametrize(
    "tokens, text, expected",
    [
        ("the captain sails", "The Captain, sails", "the captain sails"),
        ("SKU-1 SKU-2 mug", "SKU-2 mug SKU-1", "SKU-2 mug SKU-1"),
        ("11 12 13", "13 11 12", "13 11 12"),
    ],
)
def test_new_text_is_split_in_the_way_that_fits_a_model_of_token_lists(tokens, text, expected):
    embeddings.save("m.npz", train([tokens.split()] * 5, epochs=0))
    assert word2vec.tokenize_text(word2vec.load("m.npz"), text) == expected.split()
    assert train([text] * 5, init_from="m.npz", epochs=0)["words"] == tokens.split()


def test_punctuation_phrases_and_a_few_odd_tokens_do_not_make_token_lists_raw():
    lists = [["new", "york", f"w{n % 20}", ","] for n in range(200)] + [
        ["<UNK>", f"w{n}"] for n in range(5)
    ]
    with word2vec.read(lists, phrases=1) as data:
        assert {"new_york", "<UNK>"} < data["Word2Idx"].keys() and not data["tokenized"]


def test_item_ids_can_be_added_to_a_model_of_plain_numbers():
    embeddings.save("m.npz", train([["11", "12"]] * 5, epochs=0))
    with word2vec.read(["11 A-1"] * 5, tokenized=True, init_from="m.npz") as data:
        assert data["tokenized"] and list(data["Word2Idx"]) == ["11", "12", "A-1"]


def test_a_trained_model_has_writable_arrays():
    model = train(write_topics(), dim=4, epochs=1)
    assert model["vectors"].flags.writeable and model["outputs"].flags.writeable


def test_a_model_of_format_1_can_be_trained_further():
    path = ROOT / "tests/format-1/word2vec-negative.npz"
    model = train([["c", "d", "x"]] * 200, init_from=path)
    assert model["words"] == [*word2vec.load(path)["words"], "x"]
    index = model["Word2Idx"]["a"]  # which the new text lacks
    assert np.array_equal(model["vectors"][index], word2vec.load(path)["vectors"][index])
    probabilities = dict(word2vec.predict(model, "a", top=6))
    assert max("abcde", key=probabilities.get) == "b" and model["offset"] == 0


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--dim 8", "--dim cannot change"),
        ("--model cbow", "--model cannot change"),
        ("--loss negative", "--loss cannot change"),
        ("--max-vocabulary 39", "keeps its 40 words"),
        ("", "cannot take 10 new words: pass --max-vocabulary 40"),
    ],
)
def test_init_from_rejects_what_cannot_change(flags, cause, run_failing):
    embeddings.save("initial.npz", train(write_topics(), loss="hierarchical", epochs=0))
    arguments = [
        write_topics("new.txt", topics="ae"),
        "--init-from",
        "initial.npz",
        "--save",
        "model.npz",
    ]
    assert cause in run_failing(word2vec, *arguments, *flags.split())


def test_init_from_keeps_the_tree_of_a_hierarchical_model():
    initial_model = train(write_topics(), loss="hierarchical", dim=16, epochs=2)
    embeddings.save("initial.npz", initial_model)
    model = train(write_topics("new.txt", topics="ba"), init_from="initial.npz", epochs=2)
    assert np.array_equal(model["children"], initial_model["children"])
    assert model["losses"][0] < initial_model["losses"][0]


def test_words_too_long_for_an_npz_are_rejected_before_training(run_failing, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORDS_LENGTH", 10)
    monkeypatch.setattr(planning, "plan_run", None)
    assert "limit of 10 characters" in run_failing(word2vec, SAMPLE, "--save", "m.npz")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("", "pass --save"),
        ("--save m.npz --negative 0", "--negative"),
        ("--save m.npz --sample -1", "--sample"),
        ("--save m.npz --sample nan", "--sample"),
        ("--save m.npz --min-count 1 --sample 1e-30", "--sample"),
        ("--save m.npz --weight-decay -1", "--weight-decay"),
        ("--save m.npz --phrases 9", "--phrases"),
        ("--save m.npz --max-vocabulary 1", "--max-vocabulary"),
        ("--save m.npz --init-from missing.npz", "missing.npz"),
        ("--save m.npz --predict zebra", "zebra"),
        ("--save m.npz --model cbow --predict the", "blank"),
    ],
)
def test_bad_flags_are_rejected(run_failing, arguments, cause):
    assert cause in run_failing(word2vec, SAMPLE, *arguments.split())


@pytest.mark.parametrize("flags", [[], ["--init-from", "m.npz"], ["--resume"]])
def test_a_forgotten_corpus_does_not_replace_a_model(flags, run_failing):
    embeddings.save("m.npz", train(write_topics(), epochs=0))
    assert "no corpus" in run_failing(word2vec, *flags, "--save", "m.npz")


@pytest.mark.usefixtures("use_each_task_count")
def test_the_programs_of_earlier_runs_are_freed():
    counts = []
    for word_count in range(2, 8):
        train([list("abcdefgh")[:word_count]] * 200, dim=4, epochs=20, sample=0)
        gc.collect()
        counts.append(len(jax.devices()[0].client.live_executables()))
    assert counts[-1] <= counts[-2]


def test_an_epoch_that_subsampling_empties_keeps_the_loss(monkeypatch):
    generate_steps = batching.generate_steps
    monkeypatch.setattr(
        batching, "generate_steps", lambda *a: generate_steps(*a) if a[1] == 2 else []
    )
    first, second, third = train(write_topics(), dim=4, epochs=3)["losses"]
    assert first == pytest.approx(compute_untrained_loss(5, 40)) and first > second == third
    with pytest.raises(InputError, match="no training pairs"):
        train("topics.txt", dim=4, epochs=1)


@pytest.mark.parametrize("negative", [5, 50])
def test_a_wide_window_over_few_words_does_not_diverge(negative):
    rng = np.random.default_rng(0)
    lines = [[f"{n % 5}{i}" for i in rng.integers(10, size=300)] for n in range(300)]
    with word2vec.read(lines, window=100) as data:
        options = dict(sample=0, epochs=5, dim=32, negative=negative)
        model = word2vec.train(data, report=ignore_epoch, **options)
    assert model["losses"][-1] < np.log(1 + negative * 5**0.1)  # below the untrained loss
    assert measure_purity(model) > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_epoch_losses_stay_below_the_untrained_loss_with_100_noise_words(model):
    weights = 1 / np.arange(1, 20_001)
    ids = np.random.default_rng(0).choice(20_000, (20_000, 20), p=weights / weights.sum())
    result = train(ids.astype(str).tolist(), model=model, negative=100, epochs=2, sample=0)
    assert max(result["losses"]) < compute_untrained_loss(100, len(result["words"]))


def test_a_corpus_without_pairs_is_rejected_before_training(run_failing, monkeypatch):
    monkeypatch.setattr(batching, "generate_steps", None)
    corpus = write_file("text.txt", "one\ntwo\n" * 9)
    assert "no training pairs" in run_failing(word2vec, corpus, "--save", "m.npz")


@pytest.mark.parametrize("trainer", ["cbow", "skipgram", "word2vec"])
def test_a_users_own_embeddings_py_is_not_imported(trainer):
    write_file("embeddings.py", "raise SystemExit('imported')")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", f"import {trainer}"], env=environment, check=True)


def test_an_epoch_without_examples_reports_a_python_float():
    with word2vec.read(["a b c d"] * 3, min_count=1) as data:
        model = word2vec.train(data, report=ignore_epoch, epochs=4, sample=0.01, seed=1)
    assert {type(loss) for loss in model["losses"]} == {float}
