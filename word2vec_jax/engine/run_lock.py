"""Reserve a checkpoint for one run, and check that the run's files will fit."""

import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from word2vec_jax.engine import checkpoints
from word2vec_jax.engine.types import Config, Word2VecData
from word2vec_jax.formats import atomic_write
from word2vec_jax.schemas import StrPath

BYTES_PER_NUMBER = {".npz": 8, ".bin": 4}  # with the outputs in an .npz; text takes about 14


def get_checkpoint_path(destination: StrPath) -> Path:
    return Path(f"{os.fspath(destination)}.checkpoint")


@contextmanager
def claim_checkpoint(
    path: StrPath, resume: bool, destination: StrPath | None = None, inputs: Sequence[StrPath] = ()
) -> Iterator[None]:
    """Lock the checkpoint for one run, unless that run would overwrite earlier work."""
    atomic_write.check_writable(path, inputs)
    with ExitStack() as stack:
        try:
            stack.enter_context(atomic_write.hold_lock(atomic_write.get_hidden_path(path, ".lock")))
        except TimeoutError:
            message = f"another run is using {path}: wait for it, or save under another name"
            raise ValueError(message) from None
        if os.path.exists(path) and not resume:
            message = f"{path} holds an unfinished run: add --resume, or delete it to start over"
            raise ValueError(message)
        if resume and not os.path.exists(path):
            if destination and os.path.exists(destination):
                raise ValueError(
                    f"there is no {path} to resume, and {destination} exists: use --init-from to "
                    "train a model further, or omit --resume to replace it"
                )
            warnings.warn(
                f"there is no {path} to resume: starting at the first epoch", stacklevel=2
            )
        yield


def check_free_space(
    path: StrPath, data: Word2VecData, config: Config, destination: StrPath | None = None
) -> None:
    """A checkpoint stays until the next one, or the destination, is written in full."""
    numbers = len(data["counts"]) * config.dim
    size = 0
    if destination:
        size = numbers * BYTES_PER_NUMBER.get(Path(destination).suffix.lower(), 14)
        size += sum(map(len, data["Word2Idx"])) * 4
    if len(checkpoints.load_settings(path).get("losses", [])) < config.epochs:
        size = max(size, 8 * numbers * (config.epochs > 1)) + 8 * numbers * (
            not os.path.exists(path)
        )
    directory = os.path.dirname(os.path.realpath(path))
    if (free := shutil.disk_usage(directory).free) < size:
        raise ValueError(
            f"{directory} has {free / 1e6:,.1f} MB free and this run needs {size / 1e6:,.1f} MB: "
            "free some space, or save elsewhere"
        )
