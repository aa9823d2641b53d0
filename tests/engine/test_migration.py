"""Checkpoints and models that earlier releases saved."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import LOSSES, ROOT, write_file

import embeddings
import word2vec
from word2vec_jax.engine import checkpoints, migration
from word2vec_jax.engine.stepping import Stepper

FIXTURES = ROOT / "tests/format-1"
CORPUS = FIXTURES / "checkpoint-corpus.txt"  # it has words that are spelled differently today


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("interface", ["command", "library"])
def test_a_checkpoint_of_0_1_0_resumes_with_its_own_settings_and_words(
    loss, interface, run_command
):
    """Each contains 15 of 16 epochs."""
    fixture = FIXTURES / f"{loss}.npz.checkpoint"
    checkpoint = shutil.copy(fixture, "m.npz.checkpoint")
    if interface == "command":
        run_command(word2vec, CORPUS, "--resume", "--save", "m.npz")
    else:
        with word2vec.read(CORPUS, checkpoint=checkpoint) as data:
            embeddings.save("m.npz", word2vec.train(data, checkpoint, resume=True))
    expected, model = np.load(fixture), word2vec.load("m.npz")
    assert model["losses"][:15].tolist() == expected["losses"].tolist()
    assert model["losses"][15] == pytest.approx(expected["losses"][14], rel=0.05)
    assert (model["window"], model["loss"]) == (3, loss) and "ﬁsh" in model["words"]
    np.testing.assert_allclose(model["vectors"], expected["vectors"], atol=0.2)


def test_the_rate_of_0_1_0_is_halved_once_and_its_command_still_matches(monkeypatch):
    rates, run_step = [], Stepper.run_step
    monkeypatch.setattr(Stepper, "run_step", lambda *a: rates.append(a[2]) or run_step(*a))
    arrays = dict(np.load(FIXTURES / "negative.npz.checkpoint"))
    np.savez("c.npz", **arrays | {"losses": arrays["losses"][:14]})
    for finished_epochs in (14, 15):  # the second run reads the checkpoint that the first wrote
        rates.clear()
        with word2vec.read(CORPUS, checkpoint="c.npz") as data, pytest.raises(ZeroDivisionError):
            word2vec.train(data, "c.npz", resume=True, lr=0.6, report=lambda *_: 1 / 0)
        assert rates[0] == pytest.approx(0.3 * (1 - finished_epochs / 16) ** 0.5)


def test_reading_without_the_checkpoint_of_0_1_0_says_to_pass_it():
    checkpoint = shutil.copy(FIXTURES / "negative.npz.checkpoint", "c")
    with (
        word2vec.read(CORPUS, window=3, min_count=2) as data,
        pytest.raises(ValueError, match="pass checkpoint= to read"),
    ):
        word2vec.train(data, checkpoint, resume=True)


def test_a_checkpoint_of_0_2_0_ends_near_the_model_that_0_2_0_saved(run_command):
    text = CORPUS.read_text(encoding="utf-8").replace("a0", "New York")
    shutil.copy(FIXTURES / "phrases.npz.checkpoint", "m.npz.checkpoint")
    run_command(word2vec, write_file("text.txt", text), "--resume", "--save", "m.npz")
    model, expected = word2vec.load("m.npz"), word2vec.load(FIXTURES / "word2vec-phrases.npz")
    assert model.keys() >= expected.keys() and "new_york" in expected["words"]
    assert (model["words"], model["phrases"]) == (expected["words"], expected["phrases"])
    assert model["losses"] == pytest.approx(expected["losses"], rel=0.02)
    assert model["noise_exponent"] == 0.75
    np.testing.assert_allclose(model["vectors"], expected["vectors"], atol=0.1)
    assert word2vec.predict(expected, "New York _")[0][0][0] in "an"


def test_the_top_nodes_of_0_1_0_join_the_other_outputs():
    archive = {"outputs_moved": np.array([1.0, 1, 9]), "top_moved": np.array([7.0])}
    assert migration.migrate_array(archive, "outputs_moved").tolist() == [7, 1, 9]


def test_a_checkpoint_of_0_2_0_still_reads_tables_and_wrapped_lines_as_they_are():
    arrays = dict(np.load(FIXTURES / "phrases.npz.checkpoint"))
    np.savez("c.npz", **arrays | {"field": "", "phrases": 0, "min_count": 1})
    corpus = [write_file("a.csv", "id,text\nx,y"), write_file("b.jsonl", '{"text": "b c"}')]
    with word2vec.read(map(Path, corpus), checkpoint="c.npz") as data:
        assert list(data["Word2Idx"]) == ["id", "text", "x", "y", "b", "c"]
        assert data["settings"].paragraphs is False


def test_a_checkpoint_of_0_3_0_resumes_with_its_command_and_an_equivalent_decay(run_command):
    """It contains 15 of 16 epochs."""
    shutil.copy(FIXTURES / "wide-window.npz.checkpoint", "m.npz.checkpoint")
    assert checkpoints.load_checkpoint("m.npz.checkpoint").settings["weight_decay"] == 0.125
    run_command(
        word2vec, CORPUS, "--window", 11, "--weight-decay", 0.25, "--resume", "--save", "m.npz"
    )
    model, expected = word2vec.load("m.npz"), word2vec.load(FIXTURES / "word2vec-wide-window.npz")
    assert model["losses"] == pytest.approx(expected["losses"], rel=0.02)
    np.testing.assert_allclose(model["vectors"], expected["vectors"], atol=0.1)


def test_a_checkpoint_of_a_newer_revision_is_rejected_and_kept(run_failing):
    arrays = dict(np.load(FIXTURES / "wide-window.npz.checkpoint"))
    with open("m.npz.checkpoint", "wb") as file:
        np.savez(file, **arrays | {"revision": migration.REVISION + 1})
    assert "upgrade word2vec-jax" in run_failing(word2vec, CORPUS, "--resume", "--save", "m.npz")


def test_a_model_without_a_noise_exponent_predicts_with_three_quarters():
    model = word2vec.load(FIXTURES / "word2vec-negative.npz") | {
        "counts": np.array([81, 16, 1, 1, 1])
    }
    model["outputs"] = np.zeros_like(model["outputs"])
    assert word2vec.predict(model, "a")[0][1] == pytest.approx(27 / 38)
    assert word2vec.predict(model | {"noise_exponent": 0.5}, "a")[0][1] == pytest.approx(9 / 16)
