"""Keep the last finished epoch of a run, so that it can resume after a kill or a failed save."""

import itertools
import os
import warnings
from dataclasses import asdict

from word2vec_jax import limits
from word2vec_jax.engine import migration
from word2vec_jax.engine.types import Checkpoint, Config, Plan, ReadSettings, Table
from word2vec_jax.errors import FileFormatError
from word2vec_jax.formats import atomic_write, compression, npz
from word2vec_jax.schemas import StrPath

TABLE_KEYS = ("vectors", "vectors_moved", "outputs", "outputs_moved")  # _moved: the accumulators
SETTING_KEYS = sorted({*migration.KEYS, *Config.__annotations__, *ReadSettings.__annotations__})


def load_checkpoint(path: StrPath) -> Checkpoint:
    """Read the settings in a checkpoint file, if it exists."""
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
                raise FileFormatError(
                    f"{name} is not a finite array of shape {array.shape}; delete it to start over"
                )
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
        warnings.warn(f"{checkpoint.path}: {error.strerror}; continuing without it", stacklevel=2)
