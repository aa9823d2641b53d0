"""The fitted constants of training, each with what it prevents, and the formulas over them.

docs/word2vec.md explains the rules.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from word2vec_jax.engine.types import Config, StepShape, Word2VecData

RATES = {  # below these, a rare word stays near the mean of its contexts
    "negative": {"skipgram": 0.56, "cbow": 1.6},
    "hierarchical": {"skipgram": 0.3, "cbow": 0.45},
}
DECAY_FACTORS = {  # with less, sampling noise is memorized; with more, weak signals are erased
    "negative": {"skipgram": 2.0, "cbow": 0.5},
    "hierarchical": {"skipgram": 9.0, "cbow": 2.2},
}
DECAY_EPOCHS = {"negative": 2, "hierarchical": 50}  # a shorter run would underfit at full decay
PROSE_PAIRS = 5  # per token; without this ratio, the noise of short lines would be memorized
FULL_USE = {"skipgram": PROSE_PAIRS, "cbow": 1}  # examples; with fewer, full decay would erase them
MAX_DECAY = 1.0  # more would raise the cosines of unrelated words in a tiny text
SAMPLE_FACTOR = 0.2  # without subsampling, frequent words would take most of the time
RUN_TOKENS = 2e6  # a run with fewer is undertrained
MIN_EPOCHS = {  # with fewer, even a large corpus is undertrained
    "negative": {"skipgram": 2, "cbow": 3},
    "hierarchical": {"skipgram": 2, "cbow": 2},
}
MAX_EPOCHS, MAX_INIT_FROM_EPOCHS = 100, 5  # more would waste time, or harm the known words
NOISE_EXPONENT = 0.68  # at the usual 0.75, rare words get too little noise
OFFSET_FACTOR, OFFSET_WORDS = 0.1, 10  # at another offset, all vectors drift in one direction
INITIAL_RANGE = 2.5  # of an input vector's numbers, times sqrt(dim); less wastes the first steps
DAMPING = {"negative": 3.0, "hierarchical": 1.0}  # a row with many uses in a step would diverge
PRIOR_COUNT_WEIGHT = 15.0  # a short new text would displace the words that a model knows well

GROUP_TOKENS, NOISE_WORDS = 128, 48  # tokens that share noise words; fewer words give worse vectors
BASE_NEGATIVE = 5  # above it, as large a group would make its noise words diverge
NOISE_USES = NOISE_WORDS / GROUP_TOKENS / BASE_NEGATIVE  # a token's draws, per unit of negative
DIM_EXPONENT, MAX_DIM_FACTOR = 0.37, 1.5  # a large dim would be slow, and overfit
PART_TOKENS = 512  # more would not fit a core's cache
STEP_TOKENS = {"negative": 16_384, "hierarchical": 8192}  # more give worse neighbours
GROWTH_TOKENS = {"negative": 4e6, "hierarchical": 1e7}  # a longer run's small steps would be slow
MAX_STEP_GROWTH = 4  # a larger step would take memory and gain no time
MIN_RUN_STEPS = 400  # fewer leave a small corpus undertrained
TOP_NODES = 32  # tree nodes that are scored for every token, since looking them up is slower


def get_keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Subsampling keeps a word of frequency f with probability sqrt(t / f) + t / f."""
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))


def get_dim_factor(dim: int) -> float:
    """From 1 at 100 dimensions or fewer, to MAX_DIM_FACTOR at 300."""
    return float(np.clip((dim / 100) ** DIM_EXPONENT, 1, MAX_DIM_FACTOR))


def get_rate(config: Config, finished_epochs: float) -> float:
    """A linear fall would end the learning too early, since Adagrad lowers the rate too."""
    return config.lr * (1 - finished_epochs / config.epochs) ** 0.5


def choose_defaults(data: Word2VecData, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that follow from the corpus and from the other settings."""
    model, loss = settings["model"], settings["loss"]
    counts = data["total_counts"]  # with those of any init_from model
    dim_factor = get_dim_factor(settings["dim"])
    sample = SAMPLE_FACTOR * (dim_factor / counts.sum()) ** 0.5
    keep = get_keep_probabilities(counts, settings.get("sample", sample))
    max_epochs = MAX_INIT_FROM_EPOCHS if data["initial_model"] else MAX_EPOCHS
    epochs = round(RUN_TOKENS / (keep @ data["counts"]))
    epochs = settings.get("epochs", min(max(epochs, MIN_EPOCHS[loss][model]), max_epochs))
    pair_fraction = np.clip(data["mean_line_length"] - 1, 1, PROSE_PAIRS) / PROSE_PAIRS
    sampling_noise = (len(counts) / (counts.sum() * pair_fraction)) ** 0.5  # in the pair counts
    decay_factor = DECAY_FACTORS[loss][model] * epochs / (epochs + DECAY_EPOCHS[loss])
    offset = np.log(settings["negative"]) + OFFSET_FACTOR * np.log(len(counts) / OFFSET_WORDS)
    return {
        "lr": RATES[loss][model] / dim_factor**0.5,
        "sample": sample,
        "epochs": epochs,
        "weight_decay": min(decay_factor * sampling_noise, MAX_DECAY),
        "offset": offset if loss == "negative" else 0.0,
        "noise_exponent": NOISE_EXPONENT,
    }


def choose_step_shape(kept_count: float, window: int, config: Config) -> StepShape:
    """The shape follows from the corpus alone, so the result is the same on any number of cores."""
    run_tokens = kept_count * max(config.epochs, 1)
    growth = np.clip(int((run_tokens / GROWTH_TOKENS[config.loss]) ** 0.5), 1, MAX_STEP_GROWTH)
    tokens = min(STEP_TOKENS[config.loss] * growth, run_tokens / MIN_RUN_STEPS)
    parts = int(np.ceil(tokens / PART_TOKENS))
    length = max(3 * window + 1, 8)  # a shorter row would lose too many pairs at its edges
    dim_factor = get_dim_factor(config.dim)
    group_tokens = GROUP_TOKENS * dim_factor**2 * min(BASE_NEGATIVE / config.negative, 1) ** 0.5
    part_rows = max(int(max(tokens / parts, group_tokens) / length), 1)
    groups = min(max(round(part_rows * length / group_tokens), 1), part_rows)
    noise_words = round(NOISE_WORDS / dim_factor) if config.loss == "negative" else 0
    return StepShape(parts, groups, part_rows // groups, length, noise_words)
