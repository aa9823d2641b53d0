"""Merge word2vec's settings: defaults, then the initial model, the checkpoint and the arguments."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from word2vec_jax import argument_checks, limits
from word2vec_jax.engine import migration, prediction, tuning
from word2vec_jax.engine.types import Checkpoint, Config, InitialModel, ReadSettings, Word2VecData
from word2vec_jax.errors import InputError

type Settings = Mapping[str, Any]

FIXED_BY_MODEL = ("model", "loss", "dim")
INHERITED = ("tokenized", "window", "negative", "noise_exponent")
NOT_ARGUMENTS = {"normalize", "offset", "noise_exponent"}


def select_options(flags: Settings, schema: type) -> Settings:
    return {name: value for name, value in flags.items() if name in schema.__annotations__}


def get_model_settings(model: InitialModel) -> Settings:
    if model is None:
        return {}
    values = migration.MODEL_SETTINGS | dict(model, dim=model["vectors"].shape[1])
    return {name: values[name] for name in (*FIXED_BY_MODEL, *INHERITED)}


def merge_settings(
    schema: type, defaults: Settings, model: InitialModel, checkpoint: Checkpoint, options: Settings
) -> dict[str, Any]:
    """Return those fields of the dataclass schema that have a value. A value of None is omitted."""
    names = schema.__annotations__.keys()
    if unknown := options.keys() - (names - NOT_ARGUMENTS):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    limits.check_options(options)
    model_settings = get_model_settings(model)
    merged: dict[str, Any] = {}
    for layer in (defaults, model_settings, checkpoint.settings, options):
        merged |= {name: layer[name] for name in names if layer.get(name) is not None}
    for name in FIXED_BY_MODEL:
        if name in names and model and merged[name] != model_settings[name]:
            cause = f"{limits.format_flag(name)} cannot change from {model_settings[name]}"
            raise InputError(f"{cause} in the --init-from model: omit it")
    return merged


def resolve_read_settings(
    defaults: Settings, checkpoint: Checkpoint, arguments: Settings
) -> tuple[ReadSettings, InitialModel]:
    """Return the settings of word2vec.read, and the initial model that they name."""
    path = arguments.get("init_from") or checkpoint.settings.get("init_from")
    model = prediction.load_model(path) if path else None
    arguments = {**arguments, "init_from": os.path.abspath(path) if path else None}
    merged = merge_settings(ReadSettings, defaults, model, checkpoint, arguments)
    return ReadSettings(**merged), model


def resolve_config(
    defaults: Settings, checkpoint: Checkpoint, arguments: Settings, data: Word2VecData
) -> Config:
    """Return the settings of word2vec.train."""
    expected = "data, as in: with word2vec.read(corpus) as data"
    argument_checks.check_keys(data, ("file", "digest"), expected)
    if data["file"].closed:
        raise InputError("the corpus is closed: train inside `with word2vec.read(...) as data`")
    model = data["initial_model"]
    arguments = migration.migrate_options(arguments, checkpoint.settings)
    merged = merge_settings(Config, defaults, model, checkpoint, arguments)
    chosen = tuning.choose_defaults(data, merged)
    if model and merged["loss"] == "negative":  # its scores were learned with its own offset
        ratio = merged["negative"] / get_model_settings(model)["negative"]
        chosen["offset"] = float(model.get("offset", 0) + np.log(ratio))
    config = Config(**chosen | merged)
    check_vocabulary_size(data, config)
    if checkpoint.settings:
        check_same_run(checkpoint, data, config)
    return config


def check_vocabulary_size(data: Word2VecData, config: Config) -> None:
    V, model = len(data["counts"]), data["initial_model"]
    limits.check_table(V, config.dim)
    if V < 2:
        raise InputError("the vocabulary has only one word: lower --min-count or use more text")
    if model and config.loss == "hierarchical" and (prior_V := len(model["words"])) < V:
        remedy = f"pass --max-vocabulary {prior_V}, or train a new model on both texts"
        raise InputError(f"the Huffman tree cannot take {V - prior_V:,} new words: {remedy}")


def check_same_run(checkpoint: Checkpoint, data: Word2VecData, config: Config) -> None:
    """The settings that only affect how the text is read may differ if its digest does not."""
    current = asdict(data["settings"])
    if checkpoint.settings["digest"] == data["digest"]:
        current = {name: current[name] for name in ("window", "min_count", "max_vocabulary")}
    for name, value in (current | {"digest": data["digest"]} | asdict(config)).items():
        if not np.array_equal(saved_value := checkpoint.settings.get(name, value), value):
            saved_value = checkpoint.settings.get(f"original_{name}", saved_value)
            cause = "other text" if name == "digest" else f"{name} = {saved_value}"
            remedy = "repeat its command (in Python, also pass checkpoint= to read), or delete it"
            raise InputError(f"{checkpoint.path} was made with {cause}: {remedy}")
