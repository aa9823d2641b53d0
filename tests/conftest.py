import io
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path
from types import ModuleType

import hypothesis
import numpy as np
import pytest

import dataprocessing
import embeddings
from word2vec_jax import parallel
from word2vec_jax.engine import tuning
lazy from word2vec_jax.engine import stepping  # JAX reads the environment when it is loaded

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "tests/sample.txt"  # a copy of data.txt, which users may replace
MODELS, LOSSES = ("skipgram", "cbow"), ("negative", "hierarchical")
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or devices")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    """Compiling takes most of the time, so all processes of one run share JAX's programs."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already use every core
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        config.add_cleanup(directory.cleanup)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = directory.name
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(10**9)  # this also turns on locking


def ignore_epoch(epoch, loss):
    pass


def copy_project():
    """Copy the source and the shipped sample into the current directory."""
    for script in ROOT.glob("*.py"):
        shutil.copy(script, ".")
    shutil.copytree(ROOT / "word2vec_jax", "word2vec_jax")
    shutil.copy(SAMPLE, "data.txt")


def build_command(script, *arguments):
    return [sys.executable, str(ROOT / script), *map(str, arguments)]


def run_process(script, *arguments, env=(), **options):
    """Run a script as a user does."""
    environment = os.environ | dict(env)
    return subprocess.run(
        build_command(script, *arguments), capture_output=True, env=environment, **options
    )


def run_with_file_size_limit(size, script, *arguments):
    """Writing more than size bytes to a file fails, as on a full disk."""
    resource = pytest.importorskip("resource")
    set_limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    return run_process(
        script, *arguments, preexec_fn=set_limit, env={"PYTHONDONTWRITEBYTECODE": "1"}
    )


def run_without_package(package, script, *arguments):
    """Run a script that must fail as if a package were not installed. Returns its one line."""
    write_file(f"{package}.py", f"raise ModuleNotFoundError(name={package!r})")
    result = run_process(script, *arguments, env={"PYTHONPATH": "."})
    [line] = result.stderr.decode().splitlines()
    assert result.returncode == 1
    return line


def compute_finite_differences(function, array, step=1e-6):
    """The gradient of function() for a float64 array that it reads."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        array[index] += step
        above = function()
        array[index] -= 2 * step
        gradient[index] = (above - function()) / (2 * step)
        array[index] += step
    return gradient


def measure_peak(function):
    """The peak number of bytes that Python and NumPy allocate during function()."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def write_topics(name="topics.txt", line_count=600, topics="abcd"):
    """Each line draws its words from one topic: a0 to a9, b0 to b9, and so on."""
    rng = np.random.default_rng(0)
    lines = (
        " ".join(f"{topics[n % len(topics)]}{i}" for i in rng.integers(10, size=8))
        for n in range(line_count)
    )
    return write_file(name, "\n".join(lines))


def write_file(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def write_model(name):
    """The result of an earlier run, which a save may replace."""
    embeddings.save(name, {"words": ["earlier"], "vectors": [[0.5]]})
    return name


def is_earlier_model(name):
    return embeddings.load_vectors(name)[0] == ["earlier"]


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_command(monkeypatch, capsys):
    """Run a script's command within this process. Returns its standard output."""

    monkeypatch.setattr(dataprocessing, "SAMPLE", SAMPLE)

    def run_command(module, *arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", [module.__name__, *map(str, arguments)])
        module.main()
        return capsys.readouterr().out

    return run_command


@pytest.fixture
def run_failing(run_command, capsys):
    """Run a command that must fail with one line and change no file. Returns the line."""

    def read_files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run_failing(module, *arguments):
        before = read_files()
        with pytest.raises(SystemExit) as raised:
            run_command(module, *arguments)
        [line] = capsys.readouterr().err.splitlines()
        assert raised.value.code == 1 and line.startswith("error: ")
        assert read_files() == before
        return line

    return run_failing


@pytest.fixture(params=[1, 3], ids=["one-task", "several-tasks"])
def use_each_task_count(request, monkeypatch):
    """Train in one task, as on a page of text, or in several, as on any real corpus."""
    task_counts, run_step = [], stepping.Stepper.run_step

    def record_step(stepper, parts, lr):
        task_counts.append(stepper.task_count)
        return run_step(stepper, parts, lr)

    monkeypatch.setattr(stepping.Stepper, "run_step", record_step)
    monkeypatch.setattr(parallel, "count_cores", lambda: request.param)
    if request.param > 1:
        monkeypatch.setattr(tuning, "PART_TOKENS", 4)
        monkeypatch.setattr(tuning, "GROUP_TOKENS", 32)
    yield
    assert task_counts and (min(task_counts) > 1) == (request.param > 1)


def edit_script(name, edits):
    """Run a script's source with each key of edits replaced by its value. Returns the module."""
    source = (ROOT / name).read_text(encoding="utf-8")
    for original, replacement in edits.items():
        assert source.count(original) == 1
        source = source.replace(original, replacement)
    module = ModuleType("edited")
    module.__file__ = os.path.abspath(name)
    shutil.copy(SAMPLE, "data.txt")
    exec(compile(source, name, "exec"), vars(module))
    return module


def compress_zip(content, *names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()
