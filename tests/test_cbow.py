"""cbow.py. Only the test of the README's example depends on the choice of ReLU."""

import re
from functools import partial
from math import log

import jax
import numpy as np
import optax
import pytest
from conftest import (
    SAMPLE,
    compute_finite_differences,
    ignore_epoch,
    run_without_package,
    write_file,
    write_model,
)

import cbow
import dataprocessing as dp
import embeddings
from word2vec_jax.errors import InputError

GROUPS = [
    "captain sailor merchant fisherman",
    "cat dog fox wolf",
    "bread soup rice porridge",
    "red blue green yellow",
    "monday tuesday friday sunday",
]


@pytest.fixture(scope="module")
def sample():
    return dp.prepare(SAMPLE)


@pytest.fixture(scope="module")
def trained(sample):
    return [cbow.train(sample, seed=seed, report=ignore_epoch) for seed in range(3)]


@pytest.fixture
def tiny():
    return dp.prepare(write_file("tiny.txt", "the cat saw the old dog and the dog saw the cat"))


def make_random_params(V, dim=3):
    rng = np.random.default_rng(1)
    shapes = {"W1": (V, dim), "b1": dim, "W2": (dim, V), "b2": V}
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}


def compute_numpy_loss(params, x, y):
    exps = np.exp(np.float64(jax.jit(cbow.forward)(params, x)[0]))
    return -(y * np.log(exps / exps.sum(axis=1, keepdims=True))).sum(axis=1).mean()


def compute_numerical_gradient(params, x, y):
    """Finite differences of cbow.loss as it is now, in float64."""
    with jax.enable_x64():
        loss = partial(jax.jit(cbow.loss), params, x, y)
        return {
            name: compute_finite_differences(lambda: float(loss()), params[name]) for name in params
        }


def assert_close(params, expected, tolerance=1e-5):
    for name in ("W1", "b1", "W2", "b2"):
        np.testing.assert_allclose(params[name], expected[name], atol=tolerance)


def test_parameters_have_the_documented_shapes():
    shapes = {name: array.shape for name, array in cbow.init_params(276).items()}
    assert shapes == {"W1": (276, 50), "b1": (50,), "W2": (50, 276), "b2": (276,)}


@pytest.mark.parametrize("seed", range(5))
def test_the_untrained_loss_is_log_v(sample, seed):
    loss = cbow.loss(cbow.init_params(276, seed=seed), *dp.training_arrays(sample))
    assert loss == pytest.approx(log(276), abs=0.001)


def test_forward_and_loss_match_the_readme_example_computed_by_hand():
    data = dp.prepare(write_file("tiny.txt", "The cat saw the old dog."))
    x, y = (rows[:1] for rows in dp.training_arrays(data))
    params = {
        "W1": np.array([[2, 0], [0, 0], [0, -4], [0, 0], [1, 1.0]]),
        "b1": np.zeros(2),
        "W2": np.array([[0, 0, 0, log(6), 0], [1, 1, 1, 1, 9]]),
        "b2": np.zeros(5),
    }
    note = "this is not the README's model, which is as expected if you have changed the model"
    expected = [[0.1, 0.1, 0.1, 0.6, 0.1]]
    np.testing.assert_allclose(cbow.forward(params, x)[1], expected, rtol=1e-6, err_msg=note)
    assert cbow.forward(params, x[0])[1][3] == pytest.approx(0.6)
    assert cbow.loss(params, x, y) == pytest.approx(-log(0.6), rel=1e-6)


def test_the_loss_stays_exact_when_a_probability_rounds_to_zero():
    params = cbow.init_params(2, dim=1) | {"W2": np.zeros((1, 2)), "b2": np.array([1000.0, 0])}
    assert cbow.loss(params, np.eye(2)[:1], np.eye(2)[1:]) == 1000


def test_gradients_match_finite_differences(tiny):
    params, (x, y) = make_random_params(6), dp.training_arrays(tiny)
    grads = jax.jit(jax.grad(cbow.loss))(params, x, y)
    assert_close(grads, compute_numerical_gradient(params, x, y))


def test_a_step_subtracts_lr_times_the_gradient(tiny):
    params, (x, y) = make_random_params(6), dp.training_arrays(tiny)
    grads = compute_numerical_gradient(params, x, y)
    updated, loss = cbow.step(params, x, y, 0.5)
    assert_close(updated, {name: params[name] - 0.5 * grads[name] for name in params})
    assert loss == pytest.approx(compute_numpy_loss(params, x, y), rel=1e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_every_call_of_train_uses_the_current_code(tiny, optimizer, monkeypatch):
    def record_losses():
        rows = []
        cbow.train(tiny, 2, optimizer=optimizer, holdout=0.2, report=lambda *row: rows.append(row))
        return np.array(rows)[:, 1:]

    assert abs(record_losses() - log(6)).max() > 1e-3
    monkeypatch.setattr(cbow, "forward", lambda params, x: (np.zeros((x.shape[0], 6)), None))
    np.testing.assert_allclose(record_losses(), log(6), rtol=1e-6)


def test_training_continues_from_params_and_leaves_them_usable(tiny):
    expected, expected_losses = cbow.train(tiny, 5, dim=3, report=ignore_epoch)  # one batch
    first, _ = cbow.train(tiny, 2, dim=3, report=ignore_epoch)
    for params in (jax.tree.map(np.array, first), jax.tree.map(jax.numpy.array, first)):
        result, losses = cbow.train(tiny, 3, report=ignore_epoch, params=params)
        assert losses == pytest.approx(expected_losses[2:], rel=1e-5)
        assert_close(result, expected)
        assert_close(params, first, 0)


def test_the_vectors_of_a_model_can_be_changed_without_changing_its_weights(tiny):
    params, losses = cbow.train(tiny, 1, report=ignore_epoch)
    cbow.model_of(tiny, params, losses)["vectors"][:] = 0
    assert params["W1"].any() and all(array.flags.writeable for array in params.values())


def test_params_of_another_vocabulary_or_kind_are_rejected(tiny):
    with pytest.raises(InputError, match="7 rows of W1 and the data has 6 words"):
        cbow.train(tiny, params=cbow.init_params(7))
    with pytest.raises(TypeError, match="dict of W1"):
        cbow.train(tiny, params=cbow.train(tiny, 0))


@pytest.mark.parametrize(
    "name, optimizer",
    [("sgd", optax.sgd(0.05)), ("adam", optax.adam(0.05)), ("rmsprop", optax.rmsprop(0.05))],
)
def test_a_batch_of_n_or_more_is_full_batch_descent(tiny, name, optimizer):
    expected, (x, y) = cbow.init_params(6, 3), dp.training_arrays(tiny)
    state, compute_gradient = optimizer.init(expected), jax.jit(jax.grad(cbow.loss))
    for _ in range(3):
        updates, state = jax.jit(optimizer.update)(compute_gradient(expected, x, y), state)
        expected = {name: expected[name] + np.array(updates[name]) for name in expected}
    params, _ = cbow.train(
        tiny, 3, dim=3, batch_size=999, optimizer=name, lr=0.05, report=ignore_epoch
    )
    assert_close(params, expected, 1e-4)


@pytest.mark.parametrize("batch_size, sizes", [(128, [105] * 4 + [104]), (2, [2] * 262)])
def test_training_is_plain_sgd_on_exactly_the_rows_of_x_train(
    sample, batch_size, sizes, monkeypatch
):
    batches, real_step = [], cbow.step

    def record_step(params, x, y, *rest):
        assert type(x) is type(y) is np.ndarray
        batches.append((x, y))
        return real_step(params, x, y, *rest)

    monkeypatch.setattr(cbow, "step", record_step)
    params, losses = cbow.train(sample, 2, batch_size=batch_size, lr=0.1, report=ignore_epoch)
    assert [len(x) for x, _ in batches] == sizes * 2
    seen = np.vstack([np.hstack(batch) for batch in batches]).tolist()
    rows = np.hstack(dp.training_arrays(sample)).tolist()
    assert sorted(seen[:524]) == sorted(seen[524:]) == sorted(rows)
    assert rows != seen[:524] != seen[524:]

    expected, totals = cbow.init_params(276), np.zeros(2)
    compute_gradient = jax.jit(jax.value_and_grad(cbow.loss))
    for number, (x, y) in enumerate(batches):
        loss, grads = jax.device_get(compute_gradient(expected, x, y))
        totals[number // len(sizes)] += len(x) * loss
        expected = {name: expected[name] - 0.1 * grads[name] for name in expected}
    assert losses == pytest.approx(totals / 524, rel=1e-5)
    assert_close(params, expected, 1e-4)


def test_held_out_rows_are_evaluated_and_not_trained_on(sample):
    reports = []
    params, losses = cbow.train(sample, 30, holdout=0.25, report=lambda *row: reports.append(row))
    start = sample | {name: sample[name][:393] for name in ("contexts", "centers")}
    assert_close(params, cbow.train(start, 30, report=ignore_epoch)[0], 0)
    x, y = (rows[393:] for rows in dp.training_arrays(sample))
    assert reports[-1] == pytest.approx(
        (30, losses[-1], compute_numpy_loss(params, x, y)), rel=1e-5
    )


def test_holdout_prints_both_losses(run_command):
    line = run_command(cbow, "--holdout", 0.2, "--epochs", 1).splitlines()[2]
    assert re.fullmatch(r"Epoch 1, Loss = 5\.6\d+, Holdout loss = 5\.\d+", line)


@pytest.mark.parametrize("batch_size", [1, 8])
def test_the_default_rate_follows_the_batch_size(sample, trained, batch_size):
    _, losses = cbow.train(sample, epochs=10, batch_size=batch_size, report=ignore_epoch)
    assert losses[-1] == pytest.approx(trained[0][1][9], abs=0.1)


def test_a_loss_far_above_log_v_is_divergence(sample):
    with pytest.raises(ValueError, match="loss ended at.*lower --lr"):
        cbow.train(sample, epochs=2, optimizer="adam", lr=3, report=ignore_epoch)


def test_an_index_out_of_range_is_rejected_before_training(tiny):
    with pytest.raises(ValueError, match="from 0 to 5"):
        cbow.train(tiny | {"centers": tiny["centers"] + 1})


def test_the_defaults_learn_the_sample(trained):
    for _, losses in trained:
        assert losses[0] == pytest.approx(log(276), abs=0.02)
        assert losses[-1] < 2


def test_every_word_is_closer_to_its_group_than_to_any_word_of_another(sample, trained):
    ids = [sample["Word2Idx"][word] for word in " ".join(GROUPS).split()]
    same = np.kron(np.eye(5), np.ones((4, 4))) > 0
    for params, _ in trained:
        unit = params["W1"][ids] / np.linalg.norm(params["W1"][ids], axis=1, keepdims=True)
        for cosines, is_in_group in zip(unit @ unit.T, same, strict=True):
            assert cosines[is_in_group].min() > cosines[~is_in_group].max()


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop"])
def test_each_optimizer_learns_at_its_default_rate(sample, optimizer):
    assert cbow.train(sample, epochs=150, optimizer=optimizer, report=ignore_epoch)[1][-1] < 2


def test_the_seed_decides_the_weights(sample, trained):
    params, losses = cbow.train(sample, epochs=9, seed=0, report=ignore_epoch)
    assert losses == trained[0][1][:9] != trained[1][1][:9]
    assert_close(params, cbow.train(sample, epochs=9, seed=0, report=ignore_epoch)[0], 0)


def test_a_saved_model_fills_a_blank_from_the_words_within_its_window(sample, trained, run_command):
    embeddings.save("m.npz", cbow.model_of(sample, *trained[0]))
    output = run_command(cbow, "--load", "m.npz", "--predict", "The old _ sailed home")
    assert output.splitlines()[2].split()[1] in GROUPS[0].split()
    model = cbow.load("m.npz")
    assert cbow.predict(model, "bread the old _, sailed home soup") == cbow.predict(
        model, "the old _ sailed home"
    )
    with pytest.warns(UserWarning, match="zebra"):
        ranking = cbow.predict(model, "the zebra _ sailed", top=276)
    assert ranking == cbow.predict(model, "the _ sailed", top=276)
    assert sum(probability for _, probability in ranking) == pytest.approx(1, abs=1e-5)


def test_a_phrase_is_encoded_as_the_mean_of_its_known_words(tiny):
    x = dp.training_arrays(tiny)[0][:1]
    assert np.array_equal(cbow.encode_phrase("The cat _ the old", tiny), x)
    expected = np.array([[0, 1, 0, 1, 0, 1]]) / 3  # and, cat, dog, old, saw, the
    np.testing.assert_allclose(cbow.encode_phrase("cat _ the old", tiny), expected, rtol=1e-6)


def test_an_unknown_optimizer_is_rejected(tiny):
    with pytest.raises(InputError, match="unknown --optimizer 'newton': use sgd, adam"):
        cbow.train(tiny, optimizer="newton")


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--predict", "the old captain"], "exactly one blank"),
        (["--predict", "_ old _"], "exactly one blank"),
        (["--predict", "zebra _ quagga"], "zebra, quagga"),
        (["--holdout", 1], "--holdout"),
        (["--holdout", 1e-9], "cannot split"),
        (["--batch-size", 0], "--batch-size"),
        (["--batch-size", 10**12], "10,000,000"),
        (["--optimizer", "newton"], "invalid choice"),
    ],
)
def test_bad_flags_are_rejected(run_failing, flags, cause):
    assert cause in run_failing(cbow, "--save", write_model("m.npz"), *flags)


def test_a_batch_too_big_for_memory_is_rejected(run_failing):
    corpus = write_file("text.txt", " ".join(map(str, range(20_000))))
    assert "lower --batch-size" in run_failing(cbow, corpus, "--batch-size", 20_000)


def test_a_missing_optax_gives_the_install_command():
    assert "pip install optax" in run_without_package("optax", "cbow.py", "--optimizer", "adam")


@pytest.mark.parametrize("N, V, epochs", [(500, 300, 300), (10**5, 10**4, 20), (10**7, 10**4, 1)])
def test_the_default_epochs_follow_the_documented_formula(N, V, epochs):
    assert cbow.choose_epochs({"centers": range(N), "Word2Idx": range(V)}) == epochs


@pytest.mark.parametrize(
    "optimizer, batch_size, lr",
    [("sgd", 512, 1), ("sgd", 32, 0.25), ("adam", 512, 0.003), ("rmsprop", 32, 0.0015)],
)
def test_the_default_rate_follows_the_documented_formula(optimizer, batch_size, lr):
    assert cbow.choose_lr(optimizer, batch_size) == pytest.approx(lr)


def test_train_uses_the_current_defaults(tiny, monkeypatch):
    expected = cbow.train(tiny, 2, dim=3, batch_size=4, report=ignore_epoch)[1]
    monkeypatch.setattr(cbow, "DIM", 3)
    monkeypatch.setattr(cbow, "BATCH_SIZE", 4)
    assert cbow.train(tiny, 2, report=ignore_epoch)[1] == expected
