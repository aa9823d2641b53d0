"""Keep the last finished epoch of a run, so that it can resume after a kill or a failed save."""

import itertools
import os
import warnings
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import regex

from word2vec_jax import limits
from word2vec_jax.engine.types import Config, ReadSettings, Table, Word2VecData
from word2vec_jax.formats import atomic_write, compression, npz
from word2vec_jax.schemas import StrPath
from word2vec_jax.text import spelling

SETTING_NAMES = [*ReadSettings.__annotations__, *(field.name for field in fields(Config)), "digest"]
TABLE_KEYS = ("vectors", "vectors_moved", "outputs", "outputs_moved")  # _moved: the accumulators
# A checkpoint from before these settings existed lacks them, and was trained with these values.
LEGACY_SETTINGS = {"weight_decay": 0.0, "offset": 0.0, "phrases": 0, "normalize": False}
LEGACY_WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[\u200c\u200d]+[\p{L}\p{N}\p{M}]+)*"


def split_legacy_words(text: str) -> list[str]:
    """The tokenizer of a checkpoint with normalize=False, whose rows follow its vocabulary."""
    return regex.findall(LEGACY_WORD, spelling.compose_accents(text.lower()))


def read_checkpoint(path: StrPath, names: Collection[str] | None = None) -> dict[str, Any]:
    with compression.open_input(path) as (file, _), npz.open_archive(file) as archive:
        return npz.read_arrays(archive, names)


def load_settings(path: StrPath | None) -> dict[str, Any]:
    """The settings and losses in a checkpoint, or none if it does not exist."""
    if not (path and os.path.exists(path)):
        return {}
    saved = LEGACY_SETTINGS | read_checkpoint(path, [*SETTING_NAMES, "losses"])
    required = [field.name for field in fields(Config)] + ["digest", "losses"]
    if any(name not in saved for name in required):
        raise ValueError(f"{path} is not a checkpoint: delete or rename it to start over")
    return saved


def check_same_run(
    path: StrPath, saved: Mapping[str, Any], data: Word2VecData, config: Config
) -> None:
    """The digest covers the settings that only affect how the text is read."""
    settings: dict[str, Any] = dict(data["settings"])
    names = ("window", "min_count", "tokenized", "phrases", "max_vocabulary")
    current = {name: settings[name] for name in names} | {"digest": data["digest"]} | asdict(config)
    for name, value in current.items():
        if not np.array_equal(saved.get(name, value), value):
            cause = "other text" if name == "digest" else f"{name} = {saved[name]}"
            raise ValueError(f"{path} was made with {cause}: repeat its command, or delete it")


def restore_tables(path: StrPath, tables: list[Table]) -> None:
    for name, array in zip(TABLE_KEYS, itertools.chain(*tables), strict=True):
        top_name = name.replace("outputs", "top") if "outputs" in name else ""
        saved = read_checkpoint(path, [name, top_name])
        if np.shape(saved.get(name, [])) != array.shape or not limits.is_finite(saved[name]):
            raise ValueError(f"{path} does not hold this run's {name}: delete it to start over")
        if top_name in saved:  # a legacy checkpoint keeps the tree's top nodes apart
            saved[name][: len(saved[top_name])] = saved[top_name]
        # The accumulators of a legacy checkpoint started lower, for smaller steps.
        array[:] = np.maximum(array, saved[name]) if array.ndim == 1 else saved[name]


def save_checkpoint(
    path: StrPath, data: Word2VecData, config: Config, tables: list[Table], losses: list[float]
) -> None:
    """A failure is only a warning, since the model itself may still be saved."""
    settings = {**data["settings"], **asdict(config), "digest": data["digest"], "losses": losses}
    try:
        with atomic_write.open_atomic(path) as file:
            npz.write_arrays(
                file, settings | dict(zip(TABLE_KEYS, itertools.chain(*tables), strict=True))
            )
    except OSError as error:
        warnings.warn(f"{path}: {error.strerror}; continuing without it", stacklevel=2)


def remove_checkpoint(path: StrPath) -> None:
    Path(path).unlink(missing_ok=True)
    atomic_write.remove_stale_files(path)
