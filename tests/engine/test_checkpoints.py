"""No finished work is lost: checkpoints, --resume, failed saves and concurrent runs."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import (
    ROOT,
    ignore_epoch,
    run_with_file_size_limit,
    write_file,
    write_model,
    write_topics,
)

import word2vec
from word2vec_jax.engine import batching, planning
from word2vec_jax.formats import atomic_write, vector_files

FLAGS = ["--dim", 16, "--epochs", 4]


@pytest.fixture
def interrupt_command(run_command, monkeypatch):
    """Run word2vec.py until it has finished its second epoch."""

    def interrupt(epoch, loss):
        if epoch == 2:
            raise KeyboardInterrupt

    def interrupt_command(*arguments):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(word2vec.reports, "print_epoch", interrupt)
            run_command(word2vec, *arguments)

    return interrupt_command


def list_epochs(output):
    return [line for line in output.splitlines() if line.startswith("Epoch")]


@pytest.mark.usefixtures("use_each_task_count")
@pytest.mark.parametrize("suffix", [".npz", ".bin", ".tsv"])
def test_a_resumed_run_ends_as_an_uninterrupted_one(suffix, run_command, interrupt_command):
    loss = "hierarchical" if suffix == ".npz" else "negative"
    flags = [write_topics(), *FLAGS, "--loss", loss, "--save"]
    expected = list_epochs(run_command(word2vec, *flags, "expected" + suffix))
    interrupt_command(*flags, "m" + suffix)
    assert list_epochs(run_command(word2vec, *flags, "m" + suffix, "--resume")) == expected[2:]
    assert Path("m" + suffix).read_bytes() == Path("expected" + suffix).read_bytes()
    assert not [name for name in os.listdir() if "checkpoint" in name or name.startswith(".")]


def test_omitted_settings_come_from_the_checkpoint(run_command, interrupt_command):
    run_command(word2vec, write_topics(), *FLAGS, "--tokenized", "--save", "initial.npz")
    flags = [write_topics("new.txt", topics="ae"), "--init-from", "initial.npz", "--window", 2]
    flags += ["--epochs", 3, "--seed", 7, "--negative", 3, "--phrases", 1, "--paragraphs"]
    run_command(word2vec, *flags, "--save", "expected.npz")
    interrupt_command(*flags, "--save", "m.npz")
    assert len(list_epochs(run_command(word2vec, "new.txt", "--resume", "--save", "m.npz"))) == 1
    assert Path("m.npz").read_bytes() == Path("expected.npz").read_bytes()


def test_a_second_run_is_rejected_and_a_killed_one_resumes(run_command, capsys):
    flags = [write_topics(), "--dim", 16, "--epochs", 5, "--save"]
    code = (  # it waits for input after its second epoch
        "import word2vec; report = lambda epoch, _: epoch == 2 and input('Paused\\n'); "
        "word2vec.reports.print_epoch = report; word2vec.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, *map(str, flags), "killed.bin"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as child:
        next(line for line in child.stdout if line.startswith(b"Paused"))
        try:
            with pytest.raises(SystemExit):
                run_command(word2vec, *flags, "killed.bin", "--resume")
        finally:
            child.kill()
    output, error = capsys.readouterr()
    assert "another run" in error and not output
    resumed = list_epochs(run_command(word2vec, *flags, "killed.bin", "--resume"))
    expected = list_epochs(run_command(word2vec, *flags, "whole.bin"))
    assert resumed == expected[2:]
    run_command(word2vec, *flags, "other.bin", "--seed", 1)
    killed, whole, other = (Path(f"{n}.bin").read_bytes() for n in ("killed", "whole", "other"))
    assert killed == whole != other and len(os.listdir()) == 4


def test_a_checkpoint_is_valid_only_for_its_own_run(run_failing, interrupt_command, monkeypatch):
    def run_out_of_memory(*_):
        raise ValueError("INTERNAL: Error dispatching computation: Out of memory allocating")

    flags = [write_topics(), *FLAGS, "--save", "m.bin"]
    interrupt_command(*flags)
    assert "pass --resume" in run_failing(word2vec, *flags)
    assert "seed = 0" in run_failing(word2vec, *flags, "--resume", "--seed", 1)
    assert "window = 5" in run_failing(word2vec, *flags, "--resume", "--window", 4)
    write_file("topics.txt", Path("topics.txt").read_text().upper())  # the same words
    assert "tokenized = False" in run_failing(word2vec, *flags, "--resume", "--tokenized")
    with monkeypatch.context() as patch:
        patch.setattr(batching, "generate_steps", run_out_of_memory)
        assert "out of memory" in run_failing(word2vec, *flags, "--resume")  # the checkpoint stays
    write_topics(line_count=601)
    assert "other text" in run_failing(word2vec, *flags, "--resume")


def test_resume_without_a_checkpoint_keeps_a_finished_model(run_failing):
    line = run_failing(word2vec, write_topics(), "--resume", "--save", write_model("m.npz"))
    assert "no m.npz.checkpoint" in line and "--init-from" in line


def test_after_a_failed_save_resume_finishes_without_training(run_command, monkeypatch, capsys):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    flags = [write_topics(), "--epochs", 1, "--save"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(vector_files, "write_word2vec", fail)
        run_command(word2vec, *flags, "m.bin")
    [line] = capsys.readouterr().err.splitlines()
    assert os.getcwd() in line and "--resume" in line
    assert not list_epochs(run_command(word2vec, *flags, "m.bin", "--resume"))
    run_command(word2vec, *flags, "expected.bin")
    assert Path("m.bin").read_bytes() == Path("expected.bin").read_bytes()


def test_free_space_is_checked_before_training(run_failing, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**6, free=40_000))
    monkeypatch.setattr(planning, "plan_run", None)
    line = run_failing(word2vec, write_topics(), "--save", "m.bin")
    assert os.getcwd() in line and "free some space" in line


@pytest.mark.parametrize("size, status", [(2000, 1), (25_000, 0)])
def test_a_full_disk_is_named_and_a_model_that_fits_is_still_saved(size, status):
    """The ids take 21 kB, the checkpoint 37 kB, and the vectors 16 kB."""
    flags = [write_topics(), "--epochs", 1, "--save", "m.bin"]
    child = run_with_file_size_limit(size, "word2vec.py", *flags)
    [line] = child.stderr.decode().splitlines()
    assert child.returncode == status and os.getcwd() in line
    assert sorted(os.listdir()) == ["m.bin", "topics.txt"][status:]


def test_divergence_keeps_the_checkpoint_of_a_library_caller():
    with word2vec.read(write_topics()) as data, pytest.raises(ValueError, match="loss ended at"):
        word2vec.train(data, "c", report=ignore_epoch, epochs=2, lr=30, weight_decay=0)
    assert len(np.load("c")["losses"]) == 1


def test_a_run_removes_the_partial_files_of_a_killed_run(run_command):
    for name in ("m.bin", "m.bin.checkpoint"):
        write_file(atomic_write.get_hidden_path(name, "-0123abcd"), "partial")
    run_command(word2vec, write_topics(), "--epochs", 0, "--save", "m.bin")
    assert sorted(os.listdir()) == ["m.bin", "topics.txt"]


@pytest.mark.parametrize(
    "function, error_code",
    [
        ("fcntl.flock", errno.ENOLCK),
        ("fcntl.flock", errno.ENOTSUP),
        ("os.chmod", errno.EPERM),
        ("os.fsync", errno.EINVAL),
        ("shutil.disk_usage", errno.ENOSYS),
        ("shutil.disk_usage", None),  # it reports a size of zero
    ],
)
def test_saving_needs_no_lock_chmod_fsync_or_disk_size(
    function, error_code, run_command, monkeypatch
):
    def fail(*_, **__):
        if error_code:
            raise OSError(error_code, os.strerror(error_code))
        return SimpleNamespace(total=0, used=0, free=0)

    pytest.importorskip(function.partition(".")[0])
    monkeypatch.setattr(function, fail)
    run_command(word2vec, write_topics(), *FLAGS, "--save", write_model("m.npz"))
    assert len(word2vec.load("m.npz")["losses"]) == 4
    assert sorted(os.listdir()) == ["m.npz", "topics.txt"]
