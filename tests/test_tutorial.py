"""The tutorial, and a student's edits, in a real Jupyter kernel."""

import re

import numpy as np
import pytest
from conftest import ROOT, copy_project

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

NUMBER = r"\d+\.\d+"


def run_notebook(notebook):
    copy_project()
    return nbclient.NotebookClient(notebook, timeout=120, kernel_name="python3").execute()


def get_text(cell):
    return "".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)


def test_the_tutorial_gives_its_stored_outputs_and_the_results_that_its_exercises_expect():
    stored, executed = (nbformat.read(ROOT / "docs/tutorial.ipynb", 4) for _ in range(2))
    run_notebook(executed)
    texts, picture_count = [], 0
    for cell, expected_cell in zip(executed.cells, stored.cells, strict=True):
        if cell.cell_type == "code":
            text, expected = get_text(cell), get_text(expected_cell)
            assert set(re.findall("[A-Za-z]+", text)) == set(re.findall("[A-Za-z]+", expected))
            numbers, expected_numbers = (re.findall(NUMBER, t) for t in (text, expected))
            assert np.float64(numbers) == pytest.approx(np.float64(expected_numbers), abs=0.1)
            picture_count += sum("image/png" in output.get("data", {}) for output in cell.outputs)
            texts.append(text)
    assert picture_count == 3 and "False" not in texts
    [exercises] = (cell.source for cell in stored.cells if cell.source.startswith("## Exercises"))
    for exercise, solution in zip(re.split(r"\n\d\. ", exercises)[1:], texts[-7:], strict=True):
        claims = np.float64(re.findall(rf"about ({NUMBER})", exercise))
        results = np.float64(re.findall(rf"({NUMBER})$", solution, re.MULTILINE))
        assert solution == "True" or claims == pytest.approx(results[-len(claims) :], abs=0.1)


def test_an_edit_under_autoreload_changes_the_next_run():
    train = "print(cbow.train(dataprocessing.prepare(), 30, report=lambda *_: None)[1][-1])"
    edit = (
        "import os, pathlib; path = pathlib.Path('cbow.py')\n"
        "path.write_text(path.read_text().replace({!r}, {!r}))\n"
        "os.utime(path, (os.stat(path).st_mtime + {},) * 2)"
    )
    sources = [
        "%load_ext autoreload\n%autoreload 2\nimport cbow, dataprocessing",
        train,
        edit.format("jax.nn.relu", "jax.nn.tanh", 10),
        train,
        edit.format("- lr * grads", "- 0 * grads", 20),
        train,
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    relu, tanh, frozen = (float(get_text(cell)) for cell in run_notebook(notebook).cells[1::2])
    assert abs(relu - tanh) > 1e-4 and frozen == pytest.approx(np.log(276), abs=0.001)
