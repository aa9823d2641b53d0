"""A student's edits of cbow.py and dataprocessing.py mean what they say, on a text of any size."""

import os
import re
import shutil
import subprocess
import sys
from math import log

import numpy as np
import pytest
from conftest import ROOT, SAMPLE, edit_script, ignore_epoch, write_file

import cbow
import dataprocessing

SPEC_LOSS = {
    "Z2, _ = forward": "_, probs = forward",
    "-jnp.sum(y * jax.nn.log_softmax(Z2)) / len(y)": "-jnp.mean(jnp.sum(y * jnp.log(probs), 1))",
    "x @ W1": "jnp.dot(x, W1)",
}
BACKWARD_PASS = {
    "batch_loss, grads = jax.value_and_grad(loss)(params, x, y)\n    params": """\
batch_loss = loss(params, x, y)
    A1 = jax.nn.relu(x @ params["W1"] + params["b1"])
    dZ2 = (forward(params, x)[1] - y) / len(y)
    dZ1 = dZ2 @ params["W2"].T * (A1 > 0)
    grads = {"W1": x.T @ dZ1, "b1": dZ1.sum(0), "W2": A1.T @ dZ2, "b2": dZ2.sum(0)}
    params"""
}
MOMENTUM = {
    "y: Array, lr: float) -> tuple[Params, Array]:": "y, lr, velocity, momentum):",
    "    params = {name: params[name] - lr * grads[name] for name in params}": """\
    velocity = {name: momentum * velocity[name] + grads[name] for name in params}
    params = {name: params[name] - lr * velocity[name] for name in params}
    return params, batch_loss, velocity""",
    "    state = None": "    velocity = jax.tree.map(np.zeros_like, params)\n    state = None",
    "params, batch_loss = step(params, x, y, lr)": (
        "params, batch_loss, velocity = step(params, x, y, lr, velocity, momentum)"
    ),
    "report: Report": "momentum=0, report: Report",
    "    args = flags.": '    add("--momentum", type=float, default=0)\n    args = flags.',
    "seed=args.seed,": "seed=args.seed, momentum=args.momentum,",
}
DROPOUT = {
    "def forward(params: Mapping, x: Array)": "def forward(params, x, key=None)",
    "    Z2 = A1 @": """\
    if key is not None:
        A1 = 2 * A1 * jax.random.bernoulli(key, 0.5, A1.shape)
    Z2 = A1 @""",
    "def loss(params: Params, x: Array, y: Array)": "def loss(params, x, y, key=None)",
    "Z2, _ = forward(params, x)": "Z2, _ = forward(params, x, key)",
    "y: Array, lr: float) -> tuple[Params, Array]:": "y, lr, key):",
    "(params, x, y)\n    params = {": "(params, x, y, key)\n    params = {",
    "= step(params, x, y, lr)": "= step(params, x, y, lr, jax.random.key(epoch * N + batch[0]))",
}
SWAPPED_ROWS = {"    y = one_hot(centers, V)": "    x, y = one_hot(centers, V), x"}
PAIRS = {
    "    x = average(": """\
    centers, contexts = contexts.ravel(), centers.repeat(contexts.shape[1])[:, None]
    x = average("""
}


@pytest.fixture(scope="module")
def book():
    """10,000 tokens of about 2,000 distinct words."""
    ids = np.random.default_rng(0).zipf(1.15, 10_000) % 2500
    return dataprocessing.prepare_text(" ".join(map(str, ids)))


def edit_dataprocessing(edits, monkeypatch):
    monkeypatch.setattr(cbow, "dataprocessing", edit_script("dataprocessing.py", edits))


@pytest.mark.parametrize("edits", [SPEC_LOSS, BACKWARD_PASS], ids=["loss", "backward-pass"])
def test_the_equations_can_be_typed_in(book, edits):
    expected, expected_losses = cbow.train(book, 1, dim=8, report=ignore_epoch)
    params, losses = edit_script("cbow.py", edits).train(book, 1, dim=8, report=ignore_epoch)
    assert losses == pytest.approx(expected_losses, rel=1e-5)
    for name in expected:
        np.testing.assert_allclose(params[name], expected[name], atol=1e-4)


@pytest.mark.parametrize("edits", [SWAPPED_ROWS, PAIRS], ids=["swapped", "pairs"])
def test_skipgram_reports_the_mean_loss_of_every_context_word(book, edits, monkeypatch):
    rng, V = np.random.default_rng(0), len(book["counts"])
    params = cbow.init_params(V, 4) | {"W1": rng.standard_normal((V, 4), np.float32)}
    scores = np.maximum(params["W1"], 0) @ params["W2"]  # of each center word
    log_probs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    expected = -log_probs[book["centers"][:, None], book["contexts"]].mean(dtype=float)
    edit_dataprocessing(edits, monkeypatch)
    _, [loss] = cbow.train(book, 1, lr=1e-20, params=params, report=ignore_epoch)
    assert loss == pytest.approx(expected, rel=1e-5)


def test_momentum_is_a_new_argument_of_step_and_a_new_flag(run_command):
    edited = edit_script("cbow.py", MOMENTUM)
    outputs = [
        run_command(module, "--epochs", 30, *flags)
        for module, flags in [(cbow, []), (edited, []), (edited, ["--momentum", 0.9])]
    ]
    original, zero, high = (float(re.findall(r"Loss = (.*)", text)[-1]) for text in outputs)
    assert zero == pytest.approx(original, abs=1e-3) and high < original - 1


def test_dropout_changes_the_steps_and_not_the_held_out_loss(book):
    options = {"epochs": 1, "lr": 1e-20, "holdout": 0.2}
    options["params"] = cbow.init_params(len(book["counts"]), 4) | {"b1": np.ones(4, np.float32)}
    reports = []
    for module in (cbow, edit_script("cbow.py", DROPOUT)):
        module.train(book, report=lambda *row: reports.append(row), **options)
    (_, loss, holdout_loss), (_, dropout_loss, dropout_holdout_loss) = reports
    assert dropout_loss > loss + 0.1 and dropout_holdout_loss == pytest.approx(holdout_loss)


def test_a_new_flag_goes_with_load(run_command):
    edits = {"    args = flags.": '    add("--top", type=int, default=5)\n    args = flags.'}
    edited = edit_script("cbow.py", edits | {"(model, phrase))": "(model, phrase, args.top))"})
    run_command(edited, "--epochs", 0, "--save", "m.npz")
    output = run_command(edited, "--load", "m.npz", "--predict", "the _", "--top", 2)
    assert len(output.strip().splitlines()) == 3


def test_a_new_flag_is_not_checked_as_a_flag_of_word2vec(run_command):
    edits = {"    args = flags.": '    add("--loss")\n    args = flags.'}
    assert "V = 276" in run_command(edit_script("cbow.py", edits), "--loss", "mse", "--epochs", 0)


def test_weights_by_position_reach_the_same_words_in_predict(monkeypatch):
    edits = {"sum(one_hots)": "sum(w * m for w, m in zip([0.2, 1.2, 1.8, 0.8], one_hots))"}
    edit_dataprocessing(edits, monkeypatch)
    data = dataprocessing.prepare_text("a b c d e")
    assert cbow.encode_phrase("a b _ d e", data)[0] == pytest.approx([0.05, 0.3, 0, 0.45, 0.2])
    assert cbow.encode_phrase("b _ d", data)[0] == pytest.approx([0, 0.4, 0, 0.6, 0])


def test_a_summed_loss_at_a_lower_rate_is_not_divergence():
    edited, data = edit_script("cbow.py", {" / len(y)": ""}), dataprocessing.prepare(SAMPLE)
    _, losses = edited.train(data, 30, lr=1 / 128, report=ignore_epoch)
    assert losses[0] == pytest.approx(524 / 5 * log(276), rel=0.01) and losses[-1] < losses[0]
    with pytest.raises(ValueError, match="diverged"):
        edited.train(data, 2, optimizer="adam", lr=3, report=ignore_epoch)


def test_the_gradient_tests_pass_with_another_activation():
    source = (ROOT / "cbow.py").read_text(encoding="utf-8")
    write_file("cbow.py", source.replace("jax.nn.relu", "jnp.tanh"))
    names = "finite_differences or subtracts or readme_example"
    command = [sys.executable, "-m", "pytest", "-n0", "-o", "pythonpath=", "-p", "no:cacheprovider"]
    command += [ROOT / "tests/test_cbow.py", "-k", names]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}  # after the current directory
    output = subprocess.run(command, capture_output=True, text=True, env=environment).stdout
    assert "1 failed, 2 passed" in output and "if you have changed the model" in output


def test_copies_of_the_two_files_train_on_the_data_txt_beside_them():
    os.mkdir("copy")
    for name in ("cbow.py", "dataprocessing.py"):
        shutil.copy(ROOT / name, "copy")
    write_file("copy/data.txt", "one two three four five six")
    command = [sys.executable, "copy/cbow.py", "--epochs", "0"]
    output = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert output.startswith("V = 6, N = 2,")


@pytest.mark.parametrize(
    "script, original, mistake",
    [
        ("cbow.py", "A1 @ W2 + b2", "A1 @ W2 + b1"),
        ("cbow.py", "- lr * grads[name]", "- lr * grads"),
        ("cbow.py", "log_softmax(Z2))", "log_softmax(Z2, axis=2))"),
        ("cbow.py", "    Z2, _ = forward", "    import jaxx\n    Z2, _ = forward"),
        ("skipgram.py", ".T @ h", " @ h"),
        ("dataprocessing.py", "window, axis=1)", "window, axis=2)"),
    ],
)
def test_a_mistake_in_an_edited_script_keeps_its_traceback(script, original, mistake, run_command):
    with pytest.raises((TypeError, ValueError, IndexError, ImportError)) as raised:
        run_command(edit_script(script, {original: mistake}))
    assert script in [str(entry.path) for entry in raised.traceback]
