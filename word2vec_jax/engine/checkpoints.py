"""Keep the last finished epoch of a run, so that it can resume after a kill or a failed save."""

import itertools
import os
import warnings
from dataclasses import asdict, fields

from word2vec_jax import limits
from word2vec_jax.engine import migration
from word2vec_jax.engine.types import Checkpoint, Config, ReadSettings, Table, Word2VecData
from word2vec_jax.errors import FileFormatError, InputError
from word2vec_jax.formats import atomic_write, compression, npz
from word2vec_jax.schemas import StrPath

TABLE_KEYS = ("vectors", "vectors_moved", "outputs", "outputs_moved")  # _moved: the accumulators
REQUIRED_KEYS = {"digest", "losses", *(field.name for field in fields(Config))} - {"lr_scale"}
SETTING_KEYS = {"lr_scale", "revision", *REQUIRED_KEYS, *ReadSettings.__annotations__}


def load_checkpoint(source: StrPath | Checkpoint | None) -> Checkpoint | None:
    """Read the settings in a checkpoint file, if it exists, unless they are read already."""
    if source is None or isinstance(source, Checkpoint):
        return source
    if not os.path.exists(source):
        return Checkpoint(source, {})
    with compression.open_input(source) as content, npz.open_archive(content) as archive:
        settings = migration.migrate_settings(npz.read_arrays(archive, SETTING_KEYS))
    if not settings.keys() >= REQUIRED_KEYS:
        raise InputError(f"{source} is not a checkpoint: delete or rename it to start over")
    return Checkpoint(source, settings)


def restore_tables(checkpoint: Checkpoint | None, tables: list[Table]) -> list[float]:
    """Overwrite the tables with any that the checkpoint has. Returns its epochs' losses."""
    if not (checkpoint and checkpoint.settings):
        return []
    with compression.open_input(checkpoint.path) as content, npz.open_archive(content) as archive:
        for name, array in zip(TABLE_KEYS, itertools.chain(*tables), strict=True):
            saved_array = migration.migrate_array(archive, name, array)
            if saved_array.shape != array.shape or not limits.is_finite(saved_array):
                raise FileFormatError(
                    f"{name} is not a finite array of shape {array.shape}; delete it to start over"
                )
            array[:] = saved_array
    return checkpoint.settings["losses"].tolist()


def save_checkpoint(
    checkpoint: Checkpoint,
    data: Word2VecData,
    config: Config,
    tables: list[Table],
    losses: list[float],
) -> None:
    """A failure is only a warning, since the model itself may still be saved."""
    settings = asdict(data["settings"]) | asdict(config) | {"digest": data["digest"]}
    arrays = dict(zip(TABLE_KEYS, itertools.chain(*tables), strict=True), losses=losses)
    try:
        with atomic_write.open_atomic(checkpoint.path) as file:
            npz.write_arrays(file, settings | arrays | {"revision": migration.REVISION})
    except OSError as error:
        warnings.warn(f"{checkpoint.path}: {error.strerror}; continuing without it", stacklevel=2)
