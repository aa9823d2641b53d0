"""Claim, load and save the checkpoint from which a run resumes after a kill or a failed save."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

lazy import filelock

from word2vec_jax import limits
from word2vec_jax.engine import migration
from word2vec_jax.engine.types import Checkpoint, Config, Plan, ReadSettings, Table, Word2VecData
from word2vec_jax.errors import FileFormatError, InputError, TrainingError, warn
from word2vec_jax.formats import atomic_write, compression, npz
from word2vec_jax.schemas import StrPath

TABLE_KEYS = ("vectors", "vectors_moved", "outputs", "outputs_moved")  # _moved: the accumulators
SETTING_KEYS = sorted({*migration.KEYS, *Config.__annotations__, *ReadSettings.__annotations__})
BYTES_PER_NUMBER = {".npz": 8, ".bin": 4}  # with the outputs in an .npz; text takes about 14


@contextmanager
def lock_checkpoint(path: StrPath, destination: StrPath | None) -> Iterator[None]:
    """The operating system releases the lock if the process dies."""
    lock_path = atomic_write.get_hidden_path(path, ".lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(lock_path, timeout=0))
        except filelock.Timeout:
            message = f"another run is using {path}: wait for it, or save under another name"
            raise InputError(message) from None
        except OSError as error:  # as on NFS; saves are still atomic
            warn(f"cannot lock {path} ({error.strerror}): start no other run that saves there")
        else:
            for owned_path in filter(None, (path, destination)):  # no other run is writing them
                atomic_write.remove_stale_files(owned_path, min_age=0)
        stack.enter_context(atomic_write.remove_on_exit(lock_path))
        yield


@contextmanager
def claim_checkpoint(
    path: StrPath | None, resume: bool, destination: StrPath | None = None
) -> Iterator[Checkpoint]:
    """Lock and load a checkpoint, unless the run would overwrite earlier work."""
    if not path:
        if resume:
            raise InputError("resume=True needs a checkpoint: pass checkpoint=PATH")
        yield Checkpoint("", {})
        return
    atomic_write.check_writable(path)
    with lock_checkpoint(path, destination):
        if os.path.exists(path) and not resume:
            message = f"{path} is an unfinished run: pass --resume, or delete it to start over"
            raise InputError(message)
        if resume and not os.path.exists(path):
            message = f"there is no {path} to resume"
            if destination and os.path.exists(destination):
                remedy = "use --init-from to train a model further, or omit --resume to replace it"
                raise InputError(f"{message}, and {destination} exists: {remedy}")
            warn(f"{message}: starting at the first epoch")
        yield load_checkpoint(path)


@contextmanager
def claim_destination(destination: StrPath, resume: bool) -> Iterator[Checkpoint]:
    """Claim a command's checkpoint, and remove it once it is of no further use."""
    path = Path(f"{os.fspath(destination)}.checkpoint")
    with claim_checkpoint(path, resume, destination) as checkpoint:
        try:
            yield checkpoint
        except TrainingError:  # resuming would fail again
            path.unlink(missing_ok=True)
            raise
        except OSError as error:
            if path.exists() and not resume:
                error.add_note("then pass --resume to continue after the last finished epoch")
            raise
        path.unlink(missing_ok=True)


def check_capacity(
    checkpoint: Checkpoint, data: Word2VecData, config: Config, destination: str = ""
) -> None:
    """Reject, before training, a run whose checkpoints or model could not be saved."""
    if not checkpoint.path:
        return
    number_count, model_size = len(data["counts"]) * config.dim, 0
    if destination:
        suffix = Path(destination).suffix.lower()
        if suffix == ".npz":
            limits.check_words_length(data["Word2Idx"])
        model_size = number_count * BYTES_PER_NUMBER.get(suffix, 14)
        model_size += 4 * sum(map(len, data["Word2Idx"]))
    # A checkpoint stays until the next one, or the model, is written in full.
    size, checkpoint_size = model_size, 8 * number_count
    if len(checkpoint.settings.get("losses", [])) < config.epochs:
        size = max(model_size, checkpoint_size if config.epochs > 1 else 0)
        size += 0 if checkpoint.settings else checkpoint_size
    directory = os.path.dirname(os.path.realpath(checkpoint.path))
    with suppress(OSError):  # some network and FUSE file systems report no size, or a size of zero
        if (usage := shutil.disk_usage(directory)).total and usage.free < size:
            sizes = f"{usage.free / 1e6:,.1f} MB free and this run needs {size / 1e6:,.1f} MB"
            raise InputError(f"{directory} has {sizes}: free some space, or save elsewhere")


def load_checkpoint(path: StrPath) -> Checkpoint:
    if not os.path.exists(path):
        return Checkpoint(path, {})
    with compression.open_input(path) as content, npz.open_archive(content) as archive:
        return Checkpoint(path, migration.migrate_settings(npz.read_arrays(archive, SETTING_KEYS)))


def restore_tables(checkpoint: Checkpoint, tables: list[Table]) -> list[float]:
    """Overwrite the tables with any that the checkpoint has. Returns its epochs' losses."""
    if not checkpoint.settings:
        return []
    with compression.open_input(checkpoint.path) as content, npz.open_archive(content) as archive:
        for name, array in zip(TABLE_KEYS, itertools.chain(*tables), strict=True):
            saved_array = migration.migrate_array(archive, name)
            if saved_array.shape != array.shape or not limits.is_finite(saved_array):
                cause = f"{name} is not a finite array of shape {array.shape}"
                raise FileFormatError(f"{cause}; delete it to start over")
            array[:] = saved_array
    return checkpoint.settings["losses"].tolist()


def save_checkpoint(checkpoint: Checkpoint, plan: Plan, tables: list[Table], losses: list) -> None:
    """A failure is only a warning, since the model itself may still be saved."""
    settings = checkpoint.settings | asdict(plan.data["settings"]) | asdict(plan.config)
    settings |= {"digest": plan.data["digest"], "revision": migration.REVISION}
    arrays = dict(zip(TABLE_KEYS, itertools.chain(*tables), strict=True), losses=losses)
    try:
        with atomic_write.open_atomic(checkpoint.path) as file:
            npz.write_arrays(file, settings | arrays)
    except OSError as error:
        warn(f"{checkpoint.path}: {error.strerror}; continuing without it")
