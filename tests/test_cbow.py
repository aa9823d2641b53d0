import re
from math import log

import jax
import numpy as np
import optax
import pytest
from conftest import (
    SAMPLE,
    compute_finite_differences,
    edit_script,
    ignore_epoch,
    run_without_package,
    write_file,
)

import cbow
import dataprocessing as dp
import embeddings
from word2vec_jax.errors import InputError
from word2vec_jax.teaching import batches, evaluation, optimizers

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
    return [cbow.train(sample, seed=seed, report=ignore_epoch) for seed in range(5)]


@pytest.fixture
def tiny():
    return dp.prepare(write_file("tiny.txt", "the cat saw the old dog and the dog saw the cat"))


def make_random_params(V, dim=3):
    rng = np.random.default_rng(1)
    shapes = {"W1": (V, dim), "b1": dim, "W2": (dim, V), "b2": V}
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}


def compute_numpy_loss(p, x, y):
    exps = np.exp(np.maximum(x @ p["W1"] + p["b1"], 0) @ p["W2"] + p["b2"])
    return -(y * np.log(exps / exps.sum(axis=1, keepdims=True))).sum(axis=1).mean()


def compute_numpy_gradient(p, x, y):
    A1 = np.maximum(x @ p["W1"] + p["b1"], 0)
    exps = np.exp(A1 @ p["W2"] + p["b2"])
    dZ2 = (exps / exps.sum(axis=1, keepdims=True) - y) / len(x)
    dZ1 = dZ2 @ p["W2"].T * (A1 > 0)
    return {"W1": x.T @ dZ1, "b1": dZ1.sum(axis=0), "W2": A1.T @ dZ2, "b2": dZ2.sum(axis=0)}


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
    np.testing.assert_allclose(cbow.forward(params, x)[1], [[0.1, 0.1, 0.1, 0.6, 0.1]], rtol=1e-6)
    single = dp.average(dp.one_hot([4, 0, 4, 2], 5)).toarray()
    assert cbow.forward(params, single)[1][3] == pytest.approx(0.6)
    assert cbow.loss(params, x, y) == pytest.approx(-log(0.6), rel=1e-6)


def test_the_loss_stays_exact_when_a_probability_rounds_to_zero():
    params = cbow.init_params(2, dim=1) | {"W2": np.zeros((1, 2)), "b2": np.array([1000.0, 0])}
    assert cbow.loss(params, np.eye(2)[:1], np.eye(2)[1:]) == 1000


def test_gradients_match_finite_differences(tiny):
    params, (x, y) = make_random_params(6), dp.training_arrays(tiny)
    grads = jax.jit(jax.grad(cbow.loss))(params, x, y)
    loss = lambda: compute_numpy_loss(params, x, y)  # noqa: E731
    assert_close(grads, {name: compute_finite_differences(loss, params[name]) for name in params})


def test_one_update_matches_plain_numpy(tiny):
    params, (x, y) = make_random_params(6), dp.training_arrays(tiny)
    grads = compute_numpy_gradient(params, x, y)
    updated, _ = cbow.step(params, x, y, 0.5)
    assert_close(updated, {name: params[name] - 0.5 * grads[name] for name in params})


def test_training_runs_with_float32_matrix_products(tiny):
    precisions = []
    cbow.train(
        tiny, 1, report=lambda *_: precisions.append(jax.config.jax_default_matmul_precision)
    )
    assert precisions == ["float32"]


SPEC_LOSS = {
    "Z2, _ = forward": "_, probs = forward",
    "-(y * jax.nn.log_softmax(Z2)).sum() / len(y)": (
        "-jax.numpy.mean(jax.numpy.sum(y * jax.numpy.log(probs), axis=1))"
    ),
}
BACKWARD_PASS = {
    "batch_loss, grads = jax.value_and_grad(loss)(params, x, y)": """batch_loss = loss(params, x, y)
    A1 = jax.nn.relu(x @ params["W1"] + params["b1"])
    dZ2 = (forward(params, x)[1] - y) / len(y)
    dZ1 = dZ2 @ params["W2"].T * (A1 > 0)
    grads = {"W1": x.T @ dZ1, "b1": dZ1.sum(0), "W2": A1.T @ dZ2, "b2": dZ2.sum(0)}"""
}


@pytest.mark.parametrize(
    "edits, max_dense_size",
    [
        (SPEC_LOSS | {"x @ W1": "jax.numpy.dot(x, W1)"}, 10**7),
        (SPEC_LOSS, 0),
        (BACKWARD_PASS, 10**7),
        (BACKWARD_PASS, 0),
        ({"append((batch_loss,": "append((float(batch_loss),"}, 0),
    ],
)
def test_the_equations_can_be_typed_in_on_any_corpus(sample, edits, max_dense_size, monkeypatch):
    expected_params, expected_losses = cbow.train(sample, epochs=20, report=ignore_epoch)
    monkeypatch.setattr(batches, "MAX_DENSE_SIZE", max_dense_size)
    params, losses = edit_script("cbow.py", edits).train(sample, epochs=20, report=ignore_epoch)
    assert losses == pytest.approx(expected_losses, rel=1e-5)
    assert_close(params, expected_params, 1e-4)


@pytest.mark.parametrize("optimizer, max_dense_size", [("sgd", 10**7), ("sgd", 0), ("adam", 0)])
def test_every_call_of_train_uses_the_current_code(tiny, optimizer, max_dense_size, monkeypatch):
    def record_losses():
        rows = []
        cbow.train(tiny, 2, optimizer=optimizer, holdout=0.2, report=lambda *row: rows.append(row))
        return np.array(rows)[:, 1:]

    monkeypatch.setattr(batches, "MAX_DENSE_SIZE", max_dense_size)
    assert record_losses().min() > 1
    monkeypatch.setattr(cbow, "forward", lambda params, x: (np.zeros((x.shape[0], 6)), None))
    np.testing.assert_allclose(record_losses(), log(6), rtol=1e-6)


@pytest.mark.parametrize("max_dense_size", [10**7, 0])
def test_training_continues_from_params_and_leaves_them_usable(tiny, max_dense_size, monkeypatch):
    monkeypatch.setattr(batches, "MAX_DENSE_SIZE", max_dense_size)
    expected, expected_losses = cbow.train(tiny, 5, dim=3, report=ignore_epoch)  # one batch
    first, _ = cbow.train(tiny, 2, dim=3, report=ignore_epoch)
    for params in (jax.tree.map(np.array, first), jax.tree.map(jax.numpy.array, first)):
        result, losses = cbow.train(tiny, 3, report=ignore_epoch, params=params)
        cbow.step(params, *dp.training_arrays(tiny), 1.0)
        assert losses == pytest.approx(expected_losses[2:], rel=1e-5)
        assert_close(result, expected)
        assert_close(params, first, 0)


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
    state = optimizer.init(expected)
    for _ in range(3):
        updates, state = optimizer.update(compute_numpy_gradient(expected, x, y), state)
        expected = jax.device_get(optax.apply_updates(expected, updates))
    params, _ = cbow.train(
        tiny, 3, dim=3, batch_size=999, optimizer=name, lr=0.05, report=ignore_epoch
    )
    assert_close(params, expected, 1e-4)


@pytest.mark.parametrize("batch_size, max_dense_size", [(10, 10**7), (128, 10**7), (128, 0)])
def test_training_is_plain_sgd_on_exactly_the_rows_of_x_train(
    sample, batch_size, max_dense_size, monkeypatch
):
    seen, real_step = [], cbow.step

    def record_step(params, x, y, lr):
        assert isinstance(x, np.ndarray) == (max_dense_size > 0)
        rows = jax.numpy.hstack([x if max_dense_size else x.todense(), y])
        jax.debug.callback(lambda rows: seen.extend(rows.tolist()), rows, ordered=True)
        return real_step(params, x, y, lr)

    monkeypatch.setattr(cbow, "step", record_step)
    monkeypatch.setattr(batches, "MAX_DENSE_SIZE", max_dense_size)
    params, losses = cbow.train(
        sample, epochs=2, batch_size=batch_size, lr=0.3, report=ignore_epoch
    )
    rows = np.hstack(dp.training_arrays(sample)).tolist()
    assert sorted(seen[:524]) == sorted(seen[524:]) == sorted(rows)
    assert rows != seen[:524] != seen[524:]

    expected, totals = cbow.init_params(276), np.zeros(2)
    for epoch, shuffled in enumerate(np.reshape(seen, (2, 524, -1))):
        for start in range(0, 524, batch_size):
            x, y = np.hsplit(shuffled[start : start + batch_size], 2)
            totals[epoch] += len(x) * compute_numpy_loss(expected, x, y)
            grads, rate = compute_numpy_gradient(expected, x, y), 0.3 * len(x) / batch_size
            expected = {name: expected[name] - rate * grads[name] for name in expected}
    assert losses == pytest.approx(totals / 524, rel=1e-5)
    assert_close(params, expected, 1e-4)


@pytest.mark.parametrize("max_dense_size", [10**7, 0])
def test_held_out_rows_are_evaluated_and_not_trained_on(sample, max_dense_size, monkeypatch):
    monkeypatch.setattr(batches, "MAX_DENSE_SIZE", max_dense_size)
    monkeypatch.setattr(evaluation, "BATCH_SIZE", 100)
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
    _, losses = cbow.train(sample, epochs=30, batch_size=batch_size, report=ignore_epoch)
    assert losses[-1] == pytest.approx(trained[0][1][29], abs=0.1)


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
    again, _ = cbow.train(sample, seed=0, report=ignore_epoch)
    assert_close(again, trained[0][0], 0)
    assert not np.allclose(again["W1"], trained[1][0]["W1"])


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
    assert cause in run_failing(cbow, "--save", write_file("m.npz", "earlier"), *flags)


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
    assert optimizers.choose_lr(optimizer, batch_size) == pytest.approx(lr)


def test_train_uses_the_current_defaults(tiny, monkeypatch):
    expected = cbow.train(tiny, 2, dim=3, batch_size=4, report=ignore_epoch)[1]
    monkeypatch.setattr(cbow, "DIM", 3)
    monkeypatch.setattr(cbow, "BATCH_SIZE", 4)
    assert cbow.train(tiny, 2, report=ignore_epoch)[1] == expected
