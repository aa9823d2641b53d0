"""Resume the checkpoints of earlier releases with the settings that they were trained with.

Those of 0.1.0 and 0.2.0 lack the key "revision". Those of 0.1.0 also lack "normalize", and a run
that continues one keeps normalize=False in its own checkpoints.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import regex

from word2vec_jax.engine.word_ids import Tokenizer, WordIds
from word2vec_jax.formats import detection
from word2vec_jax.text import spelling

REVISION = 3  # of the settings' meanings
NOISE_EXPONENT = 0.75  # of models and checkpoints that store none
MODEL_SETTINGS: dict[str, Any] = {"negative": 5, "noise_exponent": NOISE_EXPONENT}
# 0.1.0 had no weight decay, offset or phrases, and did not normalize spellings. Its lr is
# twice today's for the same effect, and stays as saved so that its command still matches.
SETTINGS = {"weight_decay": 0.0, "offset": 0.0, "phrases": 0, "normalize": False, "lr_scale": 0.5}


def migrate_settings(settings: dict[str, Any]) -> dict[str, Any]:
    if "revision" not in settings:  # they joined lines and read fields only on request
        field = settings.get("field") or detection.PLAIN_BUT_JSON_LINES
        settings = (
            {"paragraphs": False, "noise_exponent": NOISE_EXPONENT} | settings | {"field": field}
        )
    return settings if settings.get("normalize") else SETTINGS | settings


def migrate_array(archive: Mapping[str, Any], name: str, initial: np.ndarray) -> np.ndarray:
    """Read one of a checkpoint's arrays. initial is its value at the start of a new run."""
    array, top_name = archive[name], name.replace("outputs", "top")
    if top_name != name and top_name in archive:  # the tree's top nodes were trained apart
        array[: len(archive[top_name])] = archive[top_name]
    if array.shape == initial.shape and array.ndim == 1:  # old accumulators started lower
        return np.maximum(array, initial)
    return array


def split_words(text: str) -> list[str]:
    return regex.findall(spelling.WORD, spelling.compose_accents(text.lower()))


def create_encoder(word_ids: WordIds) -> Callable[[Iterable[str]], Iterator[np.ndarray]]:
    """0.1.0's Tokenizer.encode, since a checkpoint's rows follow its vocabulary."""
    tokenizer = Tokenizer(word_ids, split_words)
    return lambda pieces: tokenizer.encode(map(str.lower, pieces))  # a final sigma needs context
