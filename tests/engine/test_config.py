"""word2vec's defaults, and the order in which its settings are merged."""

from math import log

import numpy as np
import pytest
from conftest import ignore_epoch, write_topics

import embeddings
import word2vec
from word2vec_jax.engine import parameters, planning
from word2vec_jax.engine.types import Config, Plan, StepShape


def train_and_get_config(data, *arguments, **options):
    configs = []
    word2vec.train(data, *arguments, report=ignore_epoch, on_start=configs.append, **options)
    return configs[0]


@pytest.mark.parametrize(
    "counts, model, loss, window, lr, epochs, sample, weight_decay",
    [  # worked on paper from the table in docs/word2vec.md; only the last text loses tokens
        ([9] * 100, "skipgram", "negative", 5, 0.56, 100, 0, 0.4),
        ([10] * 10**4, "skipgram", "negative", 2, 0.56, 20, 7.906e-4, 0.1245),
        ([10] * 10**4, "skipgram", "hierarchical", 9, 0.3, 20, 5.376e-4, 0.1067),
        ([10] * 10**4, "cbow", "hierarchical", 5, 0.45, 20, 6.957e-4, 0.01778),
        ([10**5] * 10**5, "cbow", "negative", 5, 1.6, 3, 1e-5, 1.360e-3),
        ([10**6], "skipgram", "negative", 5, 0.56, 100, 2.5e-4, 0.4),
    ],
    ids=range(6),
)
def test_the_defaults_follow_the_documented_formulas(
    counts, model, loss, window, lr, epochs, sample, weight_decay
):
    data = {"window": window, "initial_model": None}
    data["counts"] = data["total_counts"] = np.array(counts)
    defaults = word2vec.choose_defaults(data, dict(model=model, loss=loss, negative=10, dim=100))
    expected = dict(lr=lr, epochs=epochs, sample=sample, weight_decay=weight_decay)
    assert defaults == pytest.approx(expected | {"offset": log(10) + 0.8}, rel=1e-3)


def test_a_repeated_line_barely_changes_the_number_of_epochs():
    lines = np.random.default_rng(0).integers(5000, size=(5000, 20)).astype(str).tolist()
    epochs = []
    for corpus in (lines, lines + [["all", "rights", "reserved"]] * 100_000):
        with word2vec.read(corpus) as data:
            epochs.append(word2vec.choose_defaults(data, word2vec.DEFAULTS)["epochs"])
    assert epochs[0] == 20 and epochs[1] >= 15


@pytest.mark.parametrize(
    "token_count, epochs, negative, expected",
    [
        (7 * 10**6, 2, 5, (32, 4, 8, 16, 48)),  # 16,384 tokens
        (7 * 10**6, 2, 20, (32, 8, 4, 16, 48)),  # half as many tokens share their noise
        (10_240, 100, 5, (2, 4, 8, 16, 48)),  # 10 steps an epoch
        (51_200, 2, 5, (1, 2, 8, 16, 48)),  # 400 steps a run
        (10**7, 2, 5, (64, 4, 8, 16, 48)),  # twice the size from 4 x 4 million tokens
        (2 * 10**7, 2, 5, (96, 4, 8, 16, 48)),  # three times from 9 x 4 million
        (10**10, 2, 5, (128, 4, 8, 16, 48)),
    ],
)
def test_the_step_shape_follows_the_documented_rules(token_count, epochs, negative, expected):
    config = Config("skipgram", "negative", epochs, 100, 0.3, negative, 0, 0, 0, 0, 0.68)
    assert planning.choose_step_shape(np.array([token_count]), 5, config) == expected


@pytest.mark.parametrize("token_count, parts", [(39e6, 16), (40e6, 32), (90e6, 48), (1e10, 64)])
def test_the_step_of_a_tree_grows_from_40_million_tokens(token_count, parts):
    config = Config("skipgram", "hierarchical", 1, 100, 0.3, 5, 0, 0, 0, 0, 0.68)
    assert planning.choose_step_shape(np.array([token_count]), 5, config).parts == parts


@pytest.mark.parametrize(
    "loss, parts, weight",
    [("negative", 8, 6), ("negative", 32, 6), ("negative", 48, 4), ("negative", 64, 3)]
    + [("negative", 128, 3), ("hierarchical", 16, 1), ("hierarchical", 64, 1)],
)
def test_the_first_accumulators_follow_the_documented_rule(loss, parts, weight):
    config = Config("skipgram", loss, 2, 100, 0.3, 5, 0, 0, 0, 0, 0.68)
    plan = Plan(None, None, None, StepShape(parts, 4, 8, 16, 48), None, None)
    table = parameters.init_table(np.array([0, 10]), np.array([2, 0]), config, plan)
    assert table.accumulators.tolist() == [1 + 15 * 2, 1 + weight * 100]


def test_arguments_override_the_checkpoint_which_overrides_the_initial_model():
    with word2vec.read(write_topics(), window=3) as data:
        embeddings.save("m.npz", word2vec.train(data, dim=8, negative=2, epochs=0))
    with word2vec.read("topics.txt", init_from="m.npz") as data:
        config = train_and_get_config(data, epochs=0)
        assert (data["window"], config.dim, config.negative, config.seed) == (3, 8, 2, 0)
    with word2vec.read("topics.txt", init_from="m.npz", window=2) as data:
        assert train_and_get_config(data, "c", negative=4, epochs=1).offset == log(4) + 0.8
    with word2vec.read("topics.txt", checkpoint="c") as data:
        config = train_and_get_config(data, "c", resume=True)
        assert (data["window"], config.dim, config.negative) == (2, 8, 4)
    with word2vec.read("topics.txt", checkpoint="c", window=1) as data:
        assert data["window"] == 1


def test_token_lists_do_not_change_the_settings():
    sentences = [["Été", "hiver"], "ÉTÉ, hiver"]
    with word2vec.read(sentences, min_count=1) as data:
        word2vec.train(data, "c", epochs=1, report=ignore_epoch)
        assert data["tokenized"] and not data["settings"].tokenized
    with word2vec.read(sentences, checkpoint="c") as data:
        assert word2vec.train(data, "c", resume=True)["words"] == ["hiver", "Été", "été"]


@pytest.mark.parametrize("name", ["epohcs", "offset", "normalize"])
def test_an_unknown_option_is_a_type_error(name):
    with pytest.raises(TypeError, match=name), word2vec.read(write_topics(), **{name: 1}):
        pass
    with word2vec.read(write_topics()) as data, pytest.raises(TypeError, match=name):
        word2vec.train(data, **{name: 1})


def test_init_from_takes_sample_and_decay_from_both_texts_and_at_most_five_epochs():
    counts = {"counts": np.full(10**4, 1), "total_counts": np.full(10**4, 10)}
    data = counts | {"window": 5, "initial_model": {"kind": "word2vec"}}
    defaults = word2vec.choose_defaults(data, word2vec.DEFAULTS)
    values = [defaults[name] for name in ("epochs", "sample", "weight_decay")]
    assert values == pytest.approx([5, 7.906e-4, 0.249], rel=1e-3)


def test_300_dimensions_get_fewer_noise_words_larger_groups_and_a_lower_rate():
    config = Config("skipgram", "negative", 2, 300, 0.3, 5, 0, 0, 0, 0, 0.68)
    assert planning.choose_step_shape(np.array([7 * 10**6]), 5, config) == (32, 2, 16, 16, 32)
    data = dict.fromkeys(["counts", "total_counts"], np.array([9])) | {"window": 5}
    settings = {**word2vec.DEFAULTS, "dim": 300}
    defaults = word2vec.choose_defaults(data | {"initial_model": None}, settings)
    assert defaults["lr"] == pytest.approx(0.56 / 1.5**0.5)


@pytest.mark.parametrize("loss, expected", [("negative", [1.3125, 0.4375]), ("hierarchical", [1])])
def test_only_negative_sampling_adds_noise_draws_to_the_output_uses(loss, expected):
    config = Config("skipgram", loss, 1, 100, 0.3, 10, 0, 0, 0, 0, 1.0)
    with word2vec.read([["a", "a", "a", "b"]] * 5) as data:
        plan = planning.plan_run(data, config)
    inputs, outputs = (counts / np.prod(plan.shape[:4]) for counts in plan.step_counts)
    assert inputs == pytest.approx([0.75, 0.25])
    assert outputs == pytest.approx(expected)  # with noise, 1 + 0.075 * 10 times the inputs


@pytest.mark.parametrize(
    "model, window, expected", [("skipgram", 2, 7), ("skipgram", 11, 25), ("cbow", 11, 7)]
)
def test_a_wide_window_raises_only_the_first_accumulators_of_skipgram(model, window, expected):
    config, ones = Config(model, "negative", 2, 4, 0.3, 5, 0, 0, 0, 0, 0.68), np.ones(1)
    data = {"window": window, "counts": ones, "total_counts": ones, "initial_model": None}
    plan = Plan(None, None, None, StepShape(1, 4, 8, 16, 48), None, [ones, ones])
    tables = parameters.init_tables(data, config, plan)
    assert [table.accumulators.item() for table in tables] == [expected, expected]
