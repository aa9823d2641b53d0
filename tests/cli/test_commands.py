"""What the three trainers have in common, as commands."""

import errno
import gzip
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    ASCII_LOCALE,
    ROOT,
    SAMPLE,
    build_command,
    is_earlier_model,
    requires_posix,
    run_process,
    run_with_file_size_limit,
    write_file,
    write_model,
)

import cbow
import dataprocessing
import embeddings
import skipgram
import word2vec
from word2vec_jax import limits
from word2vec_jax.cli import command, reports

trainers = pytest.mark.parametrize("trainer", [cbow, skipgram, word2vec], ids=lambda m: m.__name__)
SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
TEXT = "one two three four five\n" * 5
ERROR_CASES = {
    "missing.txt": "check the name",
    ".": "being read",
    "text.txt --field text": "no field 'text'",
    "empty.txt": "no words",
    "short.txt --min-count 1": "--min-count",
    "latin.txt": "--encoding",
    "long.txt": "1,000,000 characters",
    "text.txt --encoding klingon": "unknown --encoding",
    "text.txt --encoding punycode": "unknown --encoding",
    "text.txt --encoding idna": "unknown --encoding",
    "text.txt --min-count 6": "lower --min-count",
    "text.txt --min-count 0": "--min-count",
    "text.txt --window 0": "--window",
    "text.txt --window 1000000": "1 to 100",
    "text.txt --dim -1": "--dim",
    "text.txt --dim 1000000000": "4,096",
    "text.txt --epochs -1": "--epochs",
    "text.txt --epochs 1.5": "--epochs",
    "text.txt --lr 0": "--lr",
    "text.txt --lr nan": "--lr",
    "text.txt --lr inf": "--lr",
    "text.txt --lr 1e30 --epochs 9": "lower --lr",
    "text.txt --seed -1": "--seed",
    "text.txt --save text.txt": "being read",
    "text.txt --save link.txt": "being read",
    "--save short.txt text.txt": "short.txt exists and does not contain word vectors",
    "text.txt --save corrupt.npz": "does not contain word vectors",
    "text.txt vectors.txt": "vectors.txt: it contains word vectors",
    "text.txt --save nowhere/m.npz": "no directory",
    "text.txt --save directory.npz": "not a regular file",
    "text.txt --save m.pickle": ".npz",
    "text.txt --load m.npz": "omit the corpus",
    "--load m.npz --epochs 2": "omit --epochs",
    "--load corrupt.npz": "corrupt",
    "--load text.txt": "not a whole model",
}


@trainers
@pytest.mark.parametrize("arguments", ERROR_CASES)
def test_bad_input_gets_one_line_and_changes_no_file(trainer, arguments, run_failing):
    write_file("text.txt", TEXT)
    write_file("empty.txt", " ...\n")
    write_file("short.txt", "word")
    write_file("latin.txt", "café au lait".encode("latin-1"))
    write_file("long.txt", "a" * 1_000_001)
    write_model("vectors.txt")
    os.link("text.txt", "link.txt")
    os.mkdir("directory.npz")
    write_file("corrupt.npz", "text")
    line = run_failing(trainer, "--save", write_model("m.npz"), *arguments.split())
    assert ERROR_CASES[arguments] in line


@trainers
def test_a_trainer_saves_the_same_vectors_in_every_format(trainer, run_command):
    for name in ("m.npz", "m.TXT", "m.vec", "m.bin", "m.tsv") * 2:
        run_command(trainer, write_file("text.txt", TEXT), "--epochs", 1, "--save", name)
    words, vectors = embeddings.load_vectors("m.npz")
    assert sorted(words) == sorted(set(TEXT.split()))
    for name in ("m.TXT", "m.vec", "m.bin"):
        assert embeddings.load_vectors(name)[0] == words
        assert (embeddings.load_vectors(name)[1] == vectors).all()
    assert (np.loadtxt("m.tsv", np.float32) == vectors).all()
    assert Path("m.words.tsv").read_text().split() == words
    assert len(os.listdir()) == 7


@trainers
def test_every_trainer_shows_neighbours(trainer, run_command):
    output = run_command(trainer, SAMPLE, "--epochs", 0, "--save", "m.npz")
    assert re.search(r"Nearest words, by cosine:\n  \w+: \w+ -?[01]\.\d\d,", output)


@trainers
def test_zero_epochs_saves_a_model_that_only_its_own_trainer_loads(
    trainer, run_command, run_failing
):
    assert "Epoch" not in run_command(trainer, SAMPLE, "--epochs", 0, "--save", "m.npz")
    assert np.load("m.npz")["losses"].shape == (0,)
    assert "Epoch" not in run_command(trainer, "--load", "m.npz", "--save", "copy.npz")
    for name, array in np.load("m.npz").items():
        assert np.array_equal(np.load("copy.npz")[name], array)
    assert len(trainer.load("copy.npz")["words"]) == (7 if trainer is word2vec else 276)
    other = skipgram if trainer is cbow else cbow
    assert f"a model of {trainer.__name__}.py" in run_failing(other, "--load", "m.npz")


@requires_posix
def test_a_pipe_and_an_ascii_locale_change_nothing(run_command):
    text, flags = "ёжик café мой друг\n" * 3, ["--epochs", 2, "--predict", "Ёжик"]
    piped = run_process("skipgram.py", "/dev/stdin", *flags, input=text.encode(), env=ASCII_LOCALE)
    assert piped.stdout.decode() == run_command(skipgram, write_file("text.txt", text), *flags)


@requires_posix
@pytest.mark.parametrize("how", ["Ctrl-C", "head"])
def test_stopping_a_trainer_is_silent_and_loses_nothing(how):
    line = build_command("skipgram.py", SAMPLE, "--epochs", 100_000, "--save", write_model("m.npz"))
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as child:
        assert any(line.startswith(b"Epoch 1,") for line in child.stdout)  # training is under way
        child.send_signal(signal.SIGINT) if how == "Ctrl-C" else child.stdout.close()
        assert child.stderr.read() == b""
        assert child.wait() == (-signal.SIGINT if how == "Ctrl-C" else 141)
    assert os.listdir() == ["m.npz"] and is_earlier_model("m.npz")


SAVE_AND_WAIT = """
import signal, sys
from word2vec_jax.formats import atomic_write
from word2vec_jax.cli import command

@command.wrap_main
def main():
    with atomic_write.open_atomic("m.txt") as file:
        file.write(b"child 1")
        print("writing")
        sys.stdin.read()

for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # a parent may ignore them
    signal.signal(getattr(signal, name, signal.SIGINT), signal.SIG_DFL)
main()
"""


@pytest.fixture
def saving_process():
    """A command that is in the middle of writing m.txt, until its input is closed."""
    write_model("m.txt")
    with subprocess.Popen(
        [sys.executable, "-c", SAVE_AND_WAIT],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        assert child.stdout.readline().strip() == b"writing" and len(os.listdir()) > 1
        yield child


@requires_posix
@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_during_a_save_removes_the_temporary_files(saving_process, number):
    saving_process.send_signal(number)
    assert (saving_process.wait(), saving_process.stderr.read()) == (-number, b"")
    assert os.listdir() == ["m.txt"] and is_earlier_model("m.txt")


def test_a_save_keeps_the_temporary_file_of_a_live_process(saving_process):
    embeddings.save("m.txt", {"words": ["parent"], "vectors": [[1]]})
    saving_process.stdin.close()
    assert saving_process.wait() == 0
    assert os.listdir() == ["m.txt"] and Path("m.txt").read_text() == "child 1"


def test_a_later_save_removes_the_temporary_file_of_a_killed_process(saving_process):
    saving_process.kill()
    saving_process.wait()
    [temporary_path] = Path().glob(".w2v-*")
    os.utime(temporary_path, (time.time() - 3601,) * 2)
    embeddings.save("m.txt", {"words": ["parent"], "vectors": [[1]]})
    assert os.listdir() == ["m.txt"]


def test_a_command_restores_the_signal_handlers(run_command):
    before = [signal.getsignal(number) for number in SIGNALS]
    run_command(skipgram, "--epochs", 0)
    assert [signal.getsignal(number) for number in SIGNALS] == before


def test_a_misspelled_setting_is_an_error():
    with pytest.raises(KeyError, match="windw"):
        limits.check_settings(windw=0)


@trainers
def test_a_trainer_reports_the_tokens_read_and_kept(trainer, run_command):
    corpus = write_file("text.txt", TEXT + " ".join(map(str, range(30))))
    with pytest.MonkeyPatch.context() as patch:
        notes = []
        patch.setattr(command, "print_diagnostic", lambda kind, message: notes.append(message))
        output = run_command(trainer, corpus, "--min-count", 5, "--epochs", 0, "--save", "m.npz")
    assert "Tokens: 55 read, 25 kept" in output.splitlines()
    assert len(notes) == 1 and "lower --min-count" in notes[0]


@trainers
def test_text_without_spaces_is_named_as_the_cause(trainer, run_failing):
    corpus = write_file("text.txt", "他们昨天在图书馆看书，我们今天在家里做饭。\n")
    assert "split it into words" in run_failing(
        trainer, corpus, "--min-count", 5, "--save", "m.npz"
    )


@trainers
def test_files_directories_compression_and_records_give_the_same_model(trainer, run_command):
    lines = SAMPLE.read_text(encoding="utf-8").splitlines()
    os.makedirs("parts/b")
    write_file("parts/.hidden", "not read")
    write_file("parts/a.txt", "\n".join(lines[:20]))
    write_file("parts/b/1.TXT.GZ", gzip.compress("\n".join(lines[20:40]).encode()))
    write_file("parts/c.jsonl", "\n".join(json.dumps({"text": line}) for line in lines[40:]))
    models = []
    for corpus in ([SAMPLE], ["parts"], ["parts/a.txt", "parts/b", "parts/c.jsonl"]):
        run_command(trainer, *corpus, "--min-count", 1, "--epochs", 2, "--save", "m.bin")
        models.append(Path("m.bin").read_bytes())
    assert len(set(models)) == 1


@pytest.mark.parametrize("trainer", [skipgram, word2vec], ids=lambda m: m.__name__)
def test_a_wrapped_text_gives_the_model_of_the_unwrapped_one(trainer, monkeypatch, run_command):
    notes = []
    monkeypatch.setattr(command, "print_diagnostic", lambda kind, message: notes.append(message))
    words = SAMPLE.read_text(encoding="utf-8").split()
    paragraphs = [" ".join(words[start : start + 90]) + "." for start in range(0, len(words), 90)]
    write_file("unwrapped.txt", "\n".join(paragraphs))
    write_file("wrapped.txt", "\n \n".join(map(textwrap.fill, paragraphs)))
    flags = ["--min-count", 1, "--epochs", 1, "--save"]
    run_command(trainer, "unwrapped.txt", *flags, "expected.bin")
    run_command(trainer, "wrapped.txt", "--paragraphs", *flags, "joined.bin")
    run_command(trainer, "wrapped.txt", "--no-paragraphs", *flags, "split.bin")
    assert not any("paragraphs" in note for note in notes)
    run_command(trainer, "wrapped.txt", *flags, "default.bin")
    assert sum("--no-paragraphs" in note for note in notes) == 1
    models = {path.stem: path.read_bytes() for path in Path().glob("*.bin")}
    assert models["expected"] == models["joined"] == models["default"] != models["split"]


def test_a_disk_that_fills_during_a_save_leaves_the_earlier_file():
    flags = [SAMPLE, "--epochs", 0, "--save", write_model("m.bin")]
    child = run_with_file_size_limit(2000, "skipgram.py", *flags)
    [line] = child.stderr.decode().splitlines()
    assert child.returncode == 1 and line.startswith(f"error: m.bin: cannot write in {os.getcwd()}")
    assert os.listdir() == ["m.bin"] and is_earlier_model("m.bin")


@pytest.mark.skipif(os.name != "nt", reason="only Windows cannot replace an open file")
def test_a_destination_that_is_open_is_reported_before_training(run_failing, monkeypatch):
    monkeypatch.setattr(skipgram, "train", lambda *_: pytest.fail("training started"))
    with open(write_model("m.bin")):
        assert "m.bin is open in another program" in run_failing(skipgram, "--save", "m.bin")


def test_wildcards_are_expanded_unless_they_name_a_file(run_command, run_failing):
    os.mkdir("books")
    for name, text in {"b.txt": "c d", "a.txt": "a b", "[a].txt": "e f", "c.md": "g h"}.items():
        write_file(f"books/{name}", text + " x y z")
    output = run_command(dataprocessing, os.path.join("books", "*.txt"))
    assert output.startswith("V = 9,") and "(e f y z) -> x\n(f x z a) -> y" in output
    assert "(e f y z)" in run_command(dataprocessing, "books/[a].txt")
    assert "no file matches" in run_failing(dataprocessing, "books/*.pdf")


@pytest.mark.parametrize(
    "modules, forbidden",
    [
        ("explore, visualize, embeddings", {"jax", "nltk", "scipy"}),
        ("skipgram", {"jax"}),
        ("word2vec", {"jax", "dataprocessing"}),
    ],
)
def test_scripts_import_only_what_they_need_and_do_no_work(modules, forbidden):
    code = (
        "import signal, sys; handler = signal.getsignal(signal.SIGINT); "
        f"import {modules}; assert signal.getsignal(signal.SIGINT) is handler; print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code, "--help"], cwd=ROOT, text=True)
    assert len(output.splitlines()) == 1 and not forbidden & set(output.split())


def test_the_package_imports_no_script():
    scripts = "|".join(path.stem for path in ROOT.glob("[a-z]*.py"))
    for path in ROOT.glob("word2vec_jax/**/*.py"):
        source = path.read_text(encoding="utf-8")
        assert not re.search(rf"^\s*(lazy )?(import|from) ({scripts})\b", source, re.MULTILINE)


def test_the_summary_shows_the_most_frequent_word_of_each_group_of_content_words():
    groups = ["1998 1999 2001", "would could should", "ship boat sloop", "ahab stubb flask"]
    words = [*" ".join(groups).split(), "whale", "oil", "fish", "shark"]
    vectors = np.eye(6)[[0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 4, 4]]
    model = {"words": words, "vectors": vectors, "counts": np.arange(16, 0, -1)}
    assert [words[i] for i in reports.select_example_words(model)] == ["ship", "ahab", "whale"]
    model["words"] = [*map(str, range(15)), "null"]
    assert reports.select_example_words(model) == [0, 3, 6]


@trainers
def test_a_table_without_a_header_is_read_only_as_plain_text(trainer, run_command, run_failing):
    flags = [write_file("a.csv", TEXT.replace(" ", ",")), "--epochs", 0, "--save", "m.npz"]
    assert "--plain" in run_failing(trainer, *flags)
    assert "Tokens: 25 read" in run_command(trainer, *flags, "--plain")


@pytest.mark.parametrize("trainer", [skipgram, word2vec], ids=lambda m: m.__name__)
def test_words_that_never_have_a_neighbour_are_shown(trainer, run_command, monkeypatch):
    notes = []
    monkeypatch.setattr(command, "print_diagnostic", lambda kind, message: notes.append(message))
    monkeypatch.setattr("word2vec_jax.engine.id_file.CHUNK_IDS", 3)
    text = TEXT + "".join(f"hermit\none\nrare{n} monk\n" for n in range(5))
    flags = ["--min-count", 5, "--epochs", 0, "--save", "m.npz"]
    run_command(trainer, write_file("text.txt", text), *flags)
    [note] = notes
    assert note.startswith("2 of 7 words") and note.endswith(": hermit, monk")


@pytest.mark.parametrize(
    "error, expected",
    [
        (RuntimeError("RESOURCE_EXHAUSTED: failed to allocate"), "out of memory"),
        (FileNotFoundError(2, "No such file", "Out of memory.txt"), "Out of memory.txt: No such"),
    ],
)
def test_only_a_failed_allocation_is_reported_as_out_of_memory(error, expected):
    assert command.format_error(error).startswith(expected)


@trainers
def test_a_column_of_lists_trains_on_its_tokens(trainer, run_command):
    corpus = write_file("a.csv", "id,text\n" + "1,\"['Cup', 'olive oil', 'Tea-Pot']\"\n" * 9)
    run_command(trainer, corpus, "--tokenized", "--epochs", 0, "--save", "m.npz")
    assert set(embeddings.load_vectors("m.npz")[0]) == {"Cup", "olive_oil", "Tea-Pot"}
    run_command(trainer, corpus, "--epochs", 0, "--save", "m.npz")
    assert set(embeddings.load_vectors("m.npz")[0]) == {"cup", "olive", "oil", "tea", "pot"}


@trainers
def test_tokens_may_resemble_lists(trainer, run_command):
    corpus = write_file("a.txt", "[60,64,67] [62,65,69]\n" * 9)
    run_command(trainer, corpus, "--tokenized", "--epochs", 0, "--save", "m.npz")
    assert set(embeddings.load_vectors("m.npz")[0]) == {"[60,64,67]", "[62,65,69]"}


@pytest.mark.parametrize(
    "code, subject", [(errno.ENOSPC, "free space"), (errno.ENOENT, "name"), (errno.EACCES, "name")]
)
def test_a_system_error_says_what_to_check(code, subject):
    message = command.format_error(OSError(code, "Failed", "a.txt"))
    assert message == f"a.txt: Failed: check the {subject} and the permissions"


def test_a_failed_allocation_in_jax_names_other_jobs_and_the_cpu():
    message = command.format_error(RuntimeError("INTERNAL: CUDA_ERROR_OUT_OF_MEMORY"))
    assert "other jobs" in message and "JAX_PLATFORMS=cpu" in message
