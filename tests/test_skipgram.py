from math import log

import jax
import numpy as np
import pytest
from conftest import SAMPLE, compute_finite_differences, ignore_epoch, write_file, write_model
from hypothesis import given
from hypothesis import strategies as st

import skipgram

SENTENCES = ["The cat saw the dog.", "Hello", "", "Dogs bark!"]


def make_random_params():
    return {name: array.astype(float) for name, array in skipgram.init_params(5, 3).items()}


def compute_reference_loss(params, center, context, xp=np):
    exps = xp.exp(params["W_prime"].T @ (params["W"].T @ np.eye(5)[center]))
    return -sum(xp.log(exps[o] / exps.sum()) for o in context)


def test_pairs_match_those_computed_by_hand():
    data = skipgram.generate_training_data(SENTENCES, window=2)
    words = list(data["Word2Idx"])
    pairs = [(words[c], " ".join(words[o] for o in os)) for c, os in skipgram.examples(data)]
    assert pairs == [
        ("the", "cat saw"),
        ("cat", "the saw the"),
        ("saw", "the cat the dog"),
        ("the", "cat saw dog"),
        ("dog", "saw the"),
        ("dogs", "bark"),
        ("bark", "dogs"),
    ]
    assert (len(words), data["T"], data["pairs"]) == (7, 7, 16)


@given(st.lists(st.integers(6, 30), min_size=1, max_size=4), st.integers(1, 5))
def test_a_sentence_of_n_words_has_2mn_minus_m_times_m_plus_1_pairs(lengths, m):
    data = skipgram.generate_training_data(["word " * n for n in lengths], window=m)
    assert data["pairs"] == sum(2 * m * n - m * (m + 1) for n in lengths)


def test_one_string_is_not_taken_for_a_list_of_sentences():
    with pytest.raises(TypeError, match="list of strings"):
        skipgram.generate_training_data("the cat saw the dog")


def test_h_is_w_transposed_times_the_one_hot():
    x = skipgram.word_to_one_hot("C", dict(zip("abcde", range(5), strict=True)))
    params = make_random_params()
    assert x.tolist() == [0, 0, 1, 0, 0]
    assert (skipgram.forward(params, 2)[0] == params["W"].T @ x).all()
    with pytest.raises(ValueError, match="from 0 to 4"):
        skipgram.forward(params, -1)
    with pytest.raises(ValueError, match="from 0 to 4"):
        skipgram.step(params, 0, [1, -1], alpha=0.1)


def test_weights_start_uniform_within_point_8():
    params = skipgram.init_params(5000)
    assert (params["W"].shape, params["W_prime"].shape) == ((5000, 20), (20, 5000))
    for array in params.values():
        quantiles = np.quantile(array, [0, 0.25, 0.5, 1])
        np.testing.assert_allclose(quantiles, [-0.8, -0.4, 0, 0.8], atol=0.02)


@pytest.mark.parametrize("context", [[3], [0, 4, 4, 1]])
def test_a_step_follows_the_gradient_by_finite_differences_and_by_jax(context):
    before, after = make_random_params(), make_random_params()
    loss = lambda: compute_reference_loss(before, 1, context)  # noqa: E731
    assert skipgram.step(after, 1, context, alpha=0.1) == pytest.approx(loss())
    by_jax = jax.grad(compute_reference_loss)(before, 1, context, jax.numpy)
    for name in before:
        gradient = (before[name] - after[name]) / 0.1
        np.testing.assert_allclose(
            gradient, compute_finite_differences(loss, before[name]), atol=1e-7
        )
        np.testing.assert_allclose(gradient, by_jax[name], atol=1e-5)


def test_backward_takes_h_and_returns_the_gradients():
    params, context = make_random_params(), [0, 4]
    h, _, y = skipgram.forward(params, 1)
    expected = jax.grad(compute_reference_loss)(params, 1, context, jax.numpy)
    dh, dW_prime = skipgram.backward(params, h, y, context)
    np.testing.assert_allclose(dh, expected["W"][1], atol=1e-5)
    np.testing.assert_allclose(dW_prime, expected["W_prime"], atol=1e-5)


@pytest.mark.parametrize("window, dim", [(10, 300), (30, 20), (100, 100)])
def test_the_default_rate_follows_the_window_and_the_dimension(window, dim):
    data = skipgram.generate_training_data([SAMPLE.read_text(encoding="utf-8")], window)
    _, losses = skipgram.train(data, epochs=6, dim=dim, report=ignore_epoch)
    assert losses[-1] < losses[0] and losses[-1] < data["pairs"] / data["T"] * log(276)


def test_a_loss_far_above_the_untrained_one_is_divergence():
    data = skipgram.generate_training_data([SAMPLE.read_text(encoding="utf-8")], window=10)
    with pytest.raises(ValueError, match="loss ended at.*lower --lr"):
        skipgram.train(data, epochs=1, dim=300, lr=0.05, report=ignore_epoch)


def test_training_goes_in_corpus_order_and_decays_alpha_after_each_epoch(monkeypatch):
    calls = []
    monkeypatch.setattr(skipgram, "step", lambda _, c, os, alpha: calls.append((c, alpha)) or c)
    data = skipgram.generate_training_data(["c a b"])
    _, losses = skipgram.train(data, epochs=4, lr=0.5, report=ignore_epoch)
    assert [center for center, _ in calls] == [2, 0, 1] * 4
    assert [alpha for _, alpha in calls[::3]] == pytest.approx([1 / 2, 1 / 2, 1 / 3, 1 / 5])
    assert losses == pytest.approx([(2 + 0 + 1) / 3] * 4)


def test_large_scores_do_not_overflow():
    params = {"W": np.ones((3, 1), "f4"), "W_prime": np.array([[5000, 5000, -5000]], "f4")}
    _, u, y = skipgram.forward(params, 0)
    assert y.tolist() == [0.5, 0.5, 0]
    assert skipgram.loss(u, y, [0, 2]) == pytest.approx(10_000 + 2 * log(2))


def test_prediction_keeps_ties():
    data = skipgram.generate_training_data(["a b c d"])
    params = {"W": np.ones((4, 1)), "W_prime": np.log([[1, 3, 3, 3]])}
    ranking = skipgram.predict(skipgram.model_of(data, params, []), "a", top=3)
    assert ranking == [(word, pytest.approx(0.3)) for word in "bcd"]


def test_the_defaults_lower_j_by_a_third_and_the_saved_model_predicts_neighbours(run_command):
    assert "Likeliest" in run_command(skipgram, "--save", "m.npz")
    losses = np.load("m.npz")["losses"]
    assert losses[-1] < losses[0] * 2 / 3
    lines = run_command(skipgram, "--load", "m.npz", "--predict", "Wise").splitlines()
    assert {line.split()[1] for line in lines[2:5]} == {"ask", "the", "about"}


def test_bad_input_is_rejected(run_failing):
    assert "captain" in run_failing(
        skipgram, "--predict", "captian", "--save", write_model("m.npz")
    )
    assert "each line" in run_failing(skipgram, write_file("list.txt", "one\nword\na\nline\n"))


@pytest.mark.parametrize(
    "window, dim, alpha", [(5, 20, 0.05), (2, 5, 0.05), (10, 20, 0.025), (10, 80, 0.0125)]
)
def test_the_default_rate_follows_the_documented_formula(window, dim, alpha):
    assert skipgram.choose_alpha(window, dim) == pytest.approx(alpha)


@pytest.mark.parametrize("T, V, epochs", [(500, 300, 50), (10**5, 10**4, 12), (10**7, 10**4, 2)])
def test_the_default_epochs_follow_the_documented_formula(T, V, epochs):
    assert skipgram.choose_epochs({"T": T, "Word2Idx": range(V)}) == epochs
