"""Resume the checkpoints of earlier releases with the settings that they were trained with.

Those of 0.1.0 and 0.2.0 lack the key "revision". Those of 0.1.0 also lack "normalize", and a run
that continues one keeps normalize=False in its own checkpoints.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
lazy import regex

from word2vec_jax.engine.types import ReadSettings
from word2vec_jax.engine.word_ids import Tokenizer, WordIds
from word2vec_jax.errors import FileFormatError
from word2vec_jax.formats import compression, detection
from word2vec_jax.text import sources, spelling

REVISION = 4  # of the settings' meanings
REQUIRED_KEYS = {"digest", "losses", "model", "loss", "epochs", "dim", "lr", "window"}
KEYS = {*REQUIRED_KEYS, "revision", "lr_scale", "original_lr", "original_weight_decay"}
MODEL_SETTINGS: dict[str, Any] = {"negative": 5, "noise_exponent": 0.75}  # if a model stores none
# 0.1.0 had no weight decay, offset or phrases, did not normalize spellings, and had twice the lr.
SETTINGS = {"weight_decay": 0.0, "offset": 0.0, "phrases": 0, "normalize": False, "lr_scale": 0.5}
FIELD = "*, or text"  # 0.2.0's default: JSON Lines by their field "text", and other files as plain


def migrate_settings(settings: dict[str, Any]) -> dict[str, Any]:
    if (revision := settings.get("revision", 0)) > REVISION:
        cause = f"it has revision {revision} and this release reads up to {REVISION}"
        raise FileFormatError(f"{cause}; upgrade word2vec-jax, or delete it to start over")
    if not settings.keys() >= REQUIRED_KEYS:
        raise FileFormatError("it is not a checkpoint; delete or rename it to start over")
    if not revision:  # they joined lines only on request
        settings = {"paragraphs": False} | MODEL_SETTINGS | settings
        settings["field"] = settings.get("field") or FIELD
    if not settings.get("normalize"):
        settings = SETTINGS | settings
    if revision < 4:
        settings |= {f"original_{name}": settings[name] for name in ("lr", "weight_decay")}
        settings["lr"] *= settings.get("lr_scale", 1)
        if settings["model"] == "skipgram":  # a use was not weighted by its pairs
            settings["weight_decay"] *= 6 / (settings["window"] + 1)
    return settings


def migrate_options(options: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Omit the converted settings of the run's original command, so that it still matches."""
    return {k: v for k, v in options.items() if v is None or v != settings.get(f"original_{k}")}


def migrate_array(archive: Mapping[str, Any], name: str) -> np.ndarray:
    array, top_name = archive[name], name.replace("outputs", "top")
    if top_name != name and top_name in archive:  # the tree's top nodes were trained apart
        array[: len(archive[top_name])] = archive[top_name]
    return array


def read_corpus(paths: list[Any], settings: ReadSettings) -> Iterator[str]:
    """sources.read_corpus or, under FIELD, each file with a field of its own."""
    text_options = settings.encoding, settings.encoding_errors
    if settings.field != FIELD:
        yield from sources.read_corpus(paths, *text_options, settings.field, settings.paragraphs)
        return
    for file in sources.list_files(paths):
        is_json_lines = compression.get_content_suffix(file) in (".jsonl", ".ndjson")
        field = "text" if is_json_lines else detection.PLAIN
        yield from sources.read_corpus([file], *text_options, field, settings.paragraphs)


def split_words(text: str) -> list[str]:
    return regex.findall(spelling.WORD, spelling.compose_accents(text.lower()))


def select_encoder(word_ids: WordIds, settings: ReadSettings) -> Callable:
    """Tokenizer.encode or, since a checkpoint's rows follow its vocabulary, that of 0.1.0."""
    if settings.normalize or settings.tokenized:
        split = partial(spelling.split_words, tokenized=settings.tokenized)
        return Tokenizer(word_ids, split).encode
    tokenizer = Tokenizer(word_ids, split_words)
    return lambda pieces: tokenizer.encode(map(str.lower, pieces))  # a final sigma needs context
