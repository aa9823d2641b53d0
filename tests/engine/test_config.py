"""word2vec's defaults, and the order in which its settings are merged."""

from math import log

import numpy as np
import pytest
from conftest import ignore_epoch, write_topics

import embeddings
import word2vec
from word2vec_jax.engine import planning, tuning
from word2vec_jax.engine.types import Config


def train_and_get_config(data, *arguments, **options):
    configs = []
    word2vec.train(data, *arguments, report=ignore_epoch, on_start=configs.append, **options)
    return configs[0]


def choose_defaults(counts, total_counts=None, line_length=20, **settings):
    data = {"counts": np.array(counts), "initial_model": total_counts}
    data["total_counts"] = np.array(total_counts or counts)
    data["mean_line_length"] = line_length
    return tuning.choose_defaults(data, word2vec.DEFAULTS | settings)


@pytest.mark.parametrize(
    "counts, settings, expected",
    [  # lr, epochs, sample, weight_decay and offset, worked on paper from docs/word2vec.md
        ([100] * 100, {}, [0.56, 100, 2e-3, 0.1961, 1.840]),
        ([100] * 100, {"line_length": 2}, [0.56, 100, 2e-3, 0.4384, 1.840]),
        ([100] * 100, {"line_length": 5}, [0.56, 100, 2e-3, 0.2192, 1.840]),
        ([4] * 10**4, {"negative": 10}, [0.56, 50, 1e-3, 0.9615, 2.993]),
        ([4] * 10**4, {"epochs": 2, "dim": 300}, [0.4572, 2, 1.225e-3, 0.5, 2.300]),
        ([4] * 10**4, {"model": "cbow", "loss": "hierarchical"}, [0.45, 50, 1e-3, 0.55, 0]),
        ([10**4] * 10**6, {"model": "cbow"}, [1.6, 3, 2e-6, 3e-3, 2.761]),
    ],
    ids=range(7),
)
def test_the_defaults_follow_the_documented_formulas(counts, settings, expected):
    defaults = choose_defaults(counts, **settings)
    names = "lr", "epochs", "sample", "weight_decay", "offset"
    assert [defaults[name] for name in names] == pytest.approx(expected, rel=1e-3)


def test_the_same_tokens_in_lines_of_two_get_root_five_times_the_weight_decay():
    tokens, decays = np.random.default_rng(0).integers(20, size=6000).astype(str), []
    for line_length in (2, 30):
        lines = tokens.reshape(-1, line_length).tolist()
        lines = [[*line, f"rare{n}"] for n, line in enumerate(lines)]  # dropped words do not count
        with word2vec.read(lines + [[f"alone{n}"] for n in range(5000)]) as data:
            decays.append(train_and_get_config(data, epochs=1, dim=4).weight_decay)
    assert decays[0] == pytest.approx(5**0.5 * decays[1])


def test_a_repeated_line_barely_changes_the_number_of_epochs():
    lines = np.random.default_rng(0).integers(5000, size=(5000, 20)).astype(str).tolist()
    epochs = []
    for corpus in (lines, lines + [["all", "rights", "reserved"]] * 100_000):
        with word2vec.read(corpus) as data:
            epochs.append(tuning.choose_defaults(data, word2vec.DEFAULTS)["epochs"])
    assert epochs[0] == 20 and epochs[1] >= 15


@pytest.mark.parametrize(
    "token_count, dim, negative, expected",
    [
        (7e6, 100, 5, (32, 4, 8, 16, 48)),  # 16,384 tokens
        (7e6, 100, 20, (32, 8, 4, 16, 48)),  # half as many tokens share their noise
        (7e6, 300, 5, (32, 2, 16, 16, 32)),  # twice as many share fewer noise words
        (51_200, 100, 5, (1, 2, 8, 16, 48)),  # 400 steps a run
        (1e7, 100, 5, (64, 4, 8, 16, 48)),  # twice the size from 4 x 4 million tokens
        (1e10, 100, 5, (128, 4, 8, 16, 48)),
    ],
)
def test_the_step_shape_follows_the_documented_rules(token_count, dim, negative, expected):
    config = Config("skipgram", "negative", 2, dim, 0.3, negative, 0, 0, 0, 0, 0.68)
    assert tuning.choose_step_shape(token_count, 5, config) == expected


def test_arguments_override_the_checkpoint_which_overrides_the_initial_model():
    with word2vec.read(write_topics(), window=3) as data:
        embeddings.save("m.npz", word2vec.train(data, dim=8, negative=2, epochs=0))
    with word2vec.read("topics.txt", init_from="m.npz") as data:
        config = train_and_get_config(data, epochs=0)
        assert (data["window"], config.dim, config.negative, config.seed) == (3, 8, 2, 0)
    with word2vec.read("topics.txt", init_from="m.npz", window=2) as data:
        offset = train_and_get_config(data, "c", negative=4, epochs=1).offset
        assert offset == pytest.approx(log(4) + 0.1 * log(4))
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
    defaults = choose_defaults([1] * 10**4, total_counts=[100] * 10**4)
    values = [defaults[name] for name in ("epochs", "sample", "weight_decay")]
    assert values == pytest.approx([5, 2e-4, 1 / 7], rel=1e-3)


@pytest.mark.parametrize("loss, expected", [("negative", [1.3125, 0.4375]), ("hierarchical", [1])])
def test_only_negative_sampling_adds_noise_draws_to_the_output_uses(loss, expected):
    config = Config("skipgram", loss, 1, 100, 0.3, 10, 0, 0, 0, 0, 1.0)
    with word2vec.read([["a", "a", "a", "b"]] * 5) as data:
        plan = planning.plan_run(data, config)
    inputs, outputs = (counts / np.prod(plan.shape[:4]) for counts in plan.step_counts)
    assert inputs == pytest.approx([0.75, 0.25])
    assert outputs == pytest.approx(expected)  # with noise, 1 + 0.075 * 10 times the inputs
