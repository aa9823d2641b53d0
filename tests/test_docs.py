"""The manual's commands and examples work, and files of released formats still open."""

import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, SAMPLE, copy_project, edit_script, ignore_epoch

import dataprocessing
import embeddings
import explore
import word2vec

README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NUMBER = r"\d+\.\d+"


def find_blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def list_words(line):
    """Near ties may be printed in any order."""
    return sorted(re.sub(NUMBER + "|,", " ", line).split())


@pytest.fixture(autouse=True)
def use_the_shipped_sample(monkeypatch):
    """The manual describes the sample, whatever text is in data.txt."""
    monkeypatch.setattr(dataprocessing, "SAMPLE", SAMPLE)
    defaults = dataprocessing.prepare.__defaults__
    monkeypatch.setattr(dataprocessing.prepare, "__defaults__", (SAMPLE, *defaults[1:]))
    shutil.copy(SAMPLE, "data.txt")


def test_python_cbow_py_prints_every_line_that_the_readme_shows():
    copy_project()
    child = subprocess.run([sys.executable, "cbow.py"], capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")
    printed = iter(child.stdout.splitlines())  # each search continues where the last one ended
    for line in find_blocks(README, "text")[0].splitlines():
        if line != "...":
            found = next(other for other in printed if list_words(other) == list_words(line))
            numbers, expected = (np.float64(re.findall(NUMBER, text)) for text in (found, line))
            assert numbers == pytest.approx(expected, abs=0.02)


def test_the_readme_line_prints_a_gradient(capfd):
    [line] = re.findall(r"`(jax.debug.print.*?)`", README)
    update = "params = {name: params[name] - lr"
    edited = edit_script("cbow.py", {update: f"{line}\n    {update}"})
    edited.train(dataprocessing.prepare(), epochs=1, dim=2, batch_size=524, report=ignore_epoch)
    assert len(re.findall(NUMBER, capfd.readouterr().out)) == 2


def test_the_recipes_run():
    names = {}
    for recipe in find_blocks((ROOT / "docs/recipes.md").read_text(encoding="utf-8"), "python"):
        exec(recipe, names)
    assert names["final_loss"] < 3
    assert "SKU-012" in names["products"]["words"] and "great" in names["reviews"]["words"]
    assert names["predictions"].tolist() == ["animal", "food"]
    assert "sailed" in names["best_document"]
    assert (names["matrix"][1] == names["model"]["W1"][names["model"]["Word2Idx"]["dog"]]).all()
    assert not names["matrix"][2].any()
    assert names["changed_words"] == ["bank"]
    words = [*names["words"], "absent"]
    assert names["find_changed_words"](names["first"], names["first"], words, top=4) == []


def test_each_equivalent_of_a_gensim_call_runs():
    text = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    words, vectors = ["cat", "dog", "red"], np.float32([[3, 4], [4, 3], [-1, 0]])
    model = {"words": words, "vectors": vectors, "counts": [7, 2, 1], "tokenized": False}
    model["Word2Idx"] = {"cat": 0, "dog": 1, "red": 2}
    names = {"model": model, "space": explore.space_of(words, vectors)}
    names |= {"embeddings": embeddings, "explore": explore, "word2vec": word2vec}
    results = [eval(code, names) for code in re.findall(r"\| `([^`]*)` \|$", text, re.MULTILINE)]
    vector, count, is_known, nearest, ranking, cosine, sum_cosine, means, tokens, _, space = results
    assert (vector.tolist(), count, is_known, nearest[0][0]) == ([3, 4], 7, True, "dog")
    assert ranking == [("dog", pytest.approx(2.2 / 5**0.5))]
    assert [cosine, sum_cosine, *means.ravel()] == pytest.approx(
        [0.96, -(0.5**0.5), 3.5, 3.5, -1, 0]
    )
    assert (tokens, space["words"]) == (["the", "old", "cat"], words)


def test_the_readme_commands_run(run_command):
    lines = [line for block in find_blocks(README, "sh") for line in block.splitlines()]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("python ")]
    outputs = [
        run_command(importlib.import_module(script[:-3]), *rest) for script, *rest in commands
    ]
    assert len(outputs) == 9 and outputs[-1] == "bread\n"
    assert Path("map.png").exists() and Path("loss.png").exists()


def test_the_readme_example_ends_with_an_embedding():
    [example], names = find_blocks(README, "python"), {}
    exec(example, names)
    assert example.endswith('embedding = params["W1"][Word2Idx[word]]\n')
    assert names["embedding"].shape == (50,) and names["losses"][-1] < 2


def test_the_reference_example_runs():
    names = {}
    exec(find_blocks((ROOT / "docs/reference.md").read_text(encoding="utf-8"), "python")[0], names)
    assert (names["word"], names["result"]["covered"]) == ("bread", 3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_and_tests_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/*.py"))
    for link in re.findall(r'(?:\]\(|src=")([\w./-]+)', text):
        assert (page.parent / link).exists()
    for script in re.findall(r"`([\w/]+\.py)`", text):
        assert (ROOT / script).exists()
    for name in re.findall(r"`(test_\w+)`", text):
        assert f"def {name}(" in tests


@pytest.mark.parametrize("name", ["cbow", "skipgram", "word2vec-negative", "word2vec-hierarchical"])
def test_models_of_format_1_open_whole_and_predict(name):
    """Each was trained on lines of "a b" and "c d e", so that b occurs beside a."""
    path, trainer = ROOT / f"tests/format-1/{name}.npz", importlib.import_module(name.split("-")[0])
    model = trainer.load(path)
    assert trainer.predict(model, "a _ c" if name == "cbow" else "a")[0][0] == "b"
    assert set(np.load(path)) <= set(model)
    assert sorted(embeddings.load_vectors(path)[0]) == list("abcde")
