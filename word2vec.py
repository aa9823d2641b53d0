"""Real word2vec: skip-gram or CBOW, by negative sampling or hierarchical softmax, on any corpus.

This file holds the defaults and the interface, and word2vec_jax/engine/ does the work.
docs/word2vec.md leads there from cbow.py, one change at a time, and explains each constant.
"""

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

import dataprocessing
import embeddings
from word2vec_jax import argument_checks, device, limits, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.engine import batching, checkpoints, huffman, parallel, phrases, run_lock
from word2vec_jax.engine import corpus as corpus_io
from word2vec_jax.engine.types import Config, Phrases, ReadSettings, Word2VecData
from word2vec_jax.errors import TrainingError
from word2vec_jax.schemas import Corpus, Ranking, Report, StrPath, Vocabulary, Word2VecModel
lazy from word2vec_jax.engine import losses, training  # these load JAX

MODELS = ("skipgram", "cbow")
LOSSES = ("negative", "hierarchical")
DEFAULTS = {  # the first learning rate, the minimum epochs, and a factor for --sample
    ("skipgram", "negative"): (0.3, 2, 1.0),
    ("skipgram", "hierarchical"): (0.3, 2, 1.0),
    ("cbow", "negative"): (0.4, 3, 0.7),  # learns less from a pass, so it makes more, shorter ones
    ("cbow", "hierarchical"): (0.45, 2, 1.3),
}
DIM = 100
WINDOW = 5
MIN_COUNT = 5
NEGATIVE = 5  # noise words for each target word
OFFSET = 0.8  # plus log(negative), it is subtracted from each score of negative sampling


def choose_sample(word_count: int) -> float:
    """The longer the text, the more uses of its frequent words it can drop. A page drops none."""
    return max(1 / (6 * word_count**0.5), 1e-5) if word_count >= 1000 else 0.0


def choose_epochs(word_count: int, minimum: int) -> int:
    """A small corpus needs more passes."""
    return int(np.clip(round(3e6 / word_count), minimum, 100))


def choose_weight_decay(word_count: int, model: str, window: int) -> float:
    """A small corpus overfits. The decay must balance the examples that one token takes part in."""
    examples = min(window + 1, 6) if model == "skipgram" else 1
    return min(320 / word_count**0.6, 0.4) * examples / 6


def select_first(*values: Any) -> Any:
    return next(value for value in values if value is not None)


def split_words(text: str, tokenized: bool) -> list[str]:
    """dataprocessing.words_of, without the second that NLTK takes to load."""
    return (text if tokenized else dataprocessing.clean(text)).split()


@contextmanager
def read(
    corpus: Corpus,
    window: int | None = None,
    min_count: int | None = None,
    tokenized: bool | None = None,
    encoding: str | None = None,
    folder: StrPath | None = None,
    *,
    encoding_errors: str | None = None,
    field: str | None = None,
    paragraphs: bool | None = None,
    phrases: int | None = None,
    max_vocabulary: int | None = None,
    init_from: StrPath | None = None,
    checkpoint: StrPath | None = None,
) -> Iterator[Word2VecData]:
    """Read a path, a list of Path objects, or an iterable of strings or token lists, once.

    During the block, the word ids are in an unnamed file in the directory `folder`. An omitted
    setting comes from the checkpoint if that exists, then from init_from, then from the defaults.
    """
    limits.check_settings(
        window=window, min_count=min_count, phrases=phrases, max_vocabulary=max_vocabulary
    )
    saved = checkpoints.load_settings(checkpoint)
    init_from = init_from or saved.get("init_from")
    model = load(init_from) if init_from else None
    inherited = dict[str, Any](model or {}) | saved
    settings = ReadSettings(
        window=select_first(window, inherited.get("window"), WINDOW),
        min_count=select_first(min_count, saved.get("min_count"), MIN_COUNT),
        tokenized=select_first(tokenized, inherited.get("tokenized"), False),
        encoding=select_first(encoding, saved.get("encoding"), "utf-8"),
        encoding_errors=select_first(encoding_errors, saved.get("encoding_errors"), "strict"),
        field=select_first(field, saved.get("field"), ""),
        paragraphs=select_first(paragraphs, saved.get("paragraphs"), False),
        phrases=select_first(phrases, saved.get("phrases"), 0),
        max_vocabulary=select_first(
            max_vocabulary, saved.get("max_vocabulary"), limits.MAX_VOCABULARY_SIZE
        ),
        init_from=os.path.abspath(init_from) if init_from else "",
        normalize=saved.get("normalize", True),
    )
    if model:
        check_unchanged(model["tokenized"], settings["tokenized"], "tokenized")
    split: Any = partial(split_words, tokenized=settings["tokenized"])
    if not (settings["normalize"] or settings["tokenized"]):
        split = checkpoints.split_legacy_words
    with corpus_io.open_corpus(corpus, split, settings, model, folder) as data:
        if isinstance(corpus, str | os.PathLike) and os.path.isfile(corpus):
            data["reread"] = partial(read, corpus, window, min_count, tokenized, encoding, folder)
        yield data


def check_unchanged(old: object, new: object, name: str) -> None:
    if old != new:
        flag = limits.format_flag(name)
        raise ValueError(f"{flag} cannot change from {old} in the --init-from model: omit it")


def resolve_config(
    data: Word2VecData,
    checkpoint: StrPath | None = None,
    *,
    model: str | None = None,
    loss: str | None = None,
    epochs: int | None = None,
    dim: int | None = None,
    lr: float | None = None,
    negative: int | None = None,
    sample: float | None = None,
    weight_decay: float | None = None,
    seed: int | None = None,
) -> Config:
    """Check the settings. Take omitted ones from the checkpoint, init_from or the defaults."""
    saved, V = checkpoints.load_settings(checkpoint), len(data["counts"])
    old: Mapping[str, Any] = data["initial_model"] or {}
    inherited = {**old, "dim": old["vectors"].shape[1] if old else DIM, **saved}
    model = select_first(model, inherited.get("model"), "skipgram")
    loss = select_first(loss, inherited.get("loss"), "negative")
    dim = select_first(dim, inherited["dim"])
    negative = select_first(negative, inherited.get("negative"), NEGATIVE)
    limits.check_table(V, dim)
    limits.check_settings(
        model=model, loss=loss, dim=dim, epochs=epochs, lr=lr, negative=negative, sample=sample,
        weight_decay=weight_decay, seed=seed,
    )  # fmt: skip
    if V < 2:
        raise ValueError("the vocabulary has only one word: lower --min-count or give more text")

    word_count, offset = int(data["counts"].sum()), np.log(negative) + OFFSET
    total_count = word_count + int(np.sum(old.get("counts", 0)))
    if old:
        check_unchanged(old["model"], model, "model")
        check_unchanged(old["loss"], loss, "loss")
        check_unchanged(old["vectors"].shape[1], dim, "dim")
        if loss == "hierarchical" and len(old["words"]) < V:
            raise ValueError(
                f"a hierarchical model's tree cannot take {V - len(old['words']):,} new words: "
                f"add --max-vocabulary {len(old['words'])}, or train anew on both texts"
            )
        offset = old.get("offset", 0) + np.log(negative / old.get("negative", NEGATIVE))
    rate, min_epochs, factor = DEFAULTS[model, loss]
    config = Config(
        model=model,
        loss=loss,
        epochs=select_first(epochs, saved.get("epochs"), choose_epochs(total_count, min_epochs)),
        dim=dim,
        lr=select_first(lr, saved.get("lr"), rate),
        negative=negative,
        sample=select_first(sample, saved.get("sample"), factor * choose_sample(total_count)),
        weight_decay=select_first(
            weight_decay,
            saved.get("weight_decay"),
            choose_weight_decay(total_count, model, data["window"]),
        ),
        seed=select_first(seed, saved.get("seed"), 0),
        offset=saved.get("offset", float(offset) if loss == "negative" else 0.0),
    )
    if checkpoint and saved:
        checkpoints.check_same_run(checkpoint, saved, data, config)
    return config


def train_model(
    data: Word2VecData, config: Config, checkpoint: StrPath | None, report: Report
) -> Word2VecModel:
    return embeddings.make_model(
        "word2vec", data, **training.run_training(data, config, checkpoint, report)
    )


def train(
    data: Word2VecData,
    checkpoint: StrPath | None = None,
    resume: bool = False,
    report: Report = reports.print_epoch,
    **settings: Any,
) -> Word2VecModel:
    """Train on the result of read, with the keyword arguments of resolve_config.

    The checkpoint stays in any case, for the caller to remove once the model is saved.
    """
    argument_checks.check_keys(
        data, ("file", "digest"), "data, as in: with word2vec.read(corpus) as data"
    )
    saved = checkpoints.load_settings(checkpoint if resume else None)
    if not saved.get("normalize", True) and saved["digest"] != data["digest"] and "reread" in data:
        with data["reread"](checkpoint=checkpoint) as legacy_data:  # with its own tokenizer
            del legacy_data["reread"]
            return train(legacy_data, checkpoint, resume, report, **settings)
    if not checkpoint:
        if resume:
            raise ValueError("there is nothing to resume from: give the path of the checkpoint")
        return train_model(data, resolve_config(data, **settings), None, report)
    with run_lock.claim_checkpoint(checkpoint, resume):
        config = resolve_config(data, checkpoint, **settings)
        run_lock.check_free_space(checkpoint, data, config)
        return train_model(data, config, checkpoint, report)


def find_inputs(
    query: str, model: Vocabulary, kind: str, joined: Phrases
) -> tuple[np.ndarray, np.ndarray]:
    """The input words of a query, and their weights in h."""
    if kind == "skipgram":
        return np.array([queries.get_word_index(query, model["Word2Idx"])]), np.ones(1)
    ids, distances = queries.find_context(
        query,
        model,
        lambda text, tokenized: phrases.join_words(split_words(text, tokenized), joined),
    )
    return ids, losses.get_window_weights(distances, model["window"])


def compute_probabilities(model: Word2VecModel, h: np.ndarray) -> np.ndarray:
    """Each word's probability of being the target of the hidden vector h: (V,)."""
    scores = (model["outputs"] @ h.astype(np.float32)).astype(np.float64)
    if model["loss"] == "hierarchical":  # the product of the branches on the word's path
        nodes, signs = huffman.trace_paths(model["children"])
        return np.exp(-(np.logaddexp(0, -signs * scores[nodes]) * abs(signs)).sum(axis=1))
    # Negative sampling learns score = log(p / noise) + a constant, so p follows noise * exp(score).
    odds = batching.get_noise_distribution(model["counts"]) * np.exp(scores - scores.max())
    return odds / odds.sum()


def predict(model: Word2VecModel, query: str, top: int = 5) -> Ranking:
    """Skip-gram: the likeliest neighbours of a word. CBOW: the likeliest words for a blank."""
    argument_checks.check_model(model)
    ids, weights = find_inputs(query, model, model["model"], phrases.parse_phrases(model))
    h = np.average(model["vectors"][ids], axis=0, weights=weights)
    return queries.select_top_k(model["words"], compute_probabilities(model, h), top)


def load(path: StrPath) -> Word2VecModel:
    model = embeddings.load_model(path, "word2vec")
    (V, dim), loss = model["vectors"].shape, str(model.get("loss"))
    is_tree = loss == "hierarchical" and huffman.is_tree(np.asarray(model.get("children")), V)
    has_outputs = np.shape(model.get("outputs", [])) == (V - is_tree, dim)
    if not (has_outputs and str(model.get("model")) in MODELS and (is_tree or loss == "negative")):
        raise ValueError(f"cannot read {path}: it is damaged; use a file that word2vec.py saved")
    return model


def parse_args() -> argparse.Namespace:
    parser = flags.create_corpus_parser(__doc__, WINDOW, MIN_COUNT, has_paragraphs=True)
    flags.add_training_flags(
        parser, DIM, "by --model and --loss", "a word; for CBOW, a phrase with a blank: _"
    )
    add, add_flag = parser.add_argument, parser.add_flag
    add_flag("--model", "skipgram", "the architecture", choices=MODELS)
    add_flag("--loss", "negative", "the replacement for the full softmax", choices=LOSSES)
    add_flag("--negative", NEGATIVE, "noise words for each target word")
    by_size = "(default: by the text's size)"
    add("--sample", type=float, metavar="T", help=f"subsample words above this frequency {by_size}")
    add("--weight-decay", type=float, metavar="X", help=f"the L2 penalty on each use {by_size}")
    add_flag("--phrases", 0, "passes that join collocations: 1 for new_york, 2 for new_york_times")
    add("--max-vocabulary", type=int, metavar="N", help="keep only the N most frequent words")
    add("--init-from", metavar="MODEL.npz", help="train this model further, on new text")
    add("--resume", action="store_true", help="continue from the last finished epoch")
    # None marks a flag as omitted, so that a checkpoint or --init-from can supply it.
    parser.set_defaults(**dict.fromkeys(checkpoints.SETTING_NAMES))
    return flags.parse_corpus_args(parser)


def train_and_save(args: argparse.Namespace, checkpoint: StrPath) -> Word2VecModel:
    parallel.create_pool().submit(device.is_gpu)  # starts JAX while reading
    with read(
        args.corpus, args.window, args.min_count, args.tokenized, args.encoding,
        folder=os.path.dirname(os.path.abspath(args.save)),  # /tmp may be in memory
        encoding_errors=args.encoding_errors, field=args.field, paragraphs=args.paragraphs,
        phrases=args.phrases, max_vocabulary=args.max_vocabulary, init_from=args.init_from,
        checkpoint=checkpoint,
    ) as data:  # fmt: skip
        config = resolve_config(
            data, checkpoint, model=args.model, loss=args.loss, epochs=args.epochs, dim=args.dim,
            lr=args.lr, negative=args.negative, sample=args.sample, weight_decay=args.weight_decay,
            seed=args.seed,
        )  # fmt: skip
        if args.predict is not None:  # reject a bad query before training
            find_inputs(args.predict, data, config.model, data["phrases"])
        if args.save.lower().endswith(".npz"):
            limits.check_words_length(data["Word2Idx"])
        run_lock.check_free_space(checkpoint, data, config, args.save)
        words = f"words = {data['counts'].sum()}"
        reports.print_header(data, words, config.epochs, full_softmax=False)
        try:
            model = train_model(data, config, checkpoint, reports.print_epoch)
        except TrainingError:  # resuming would fail again
            checkpoints.remove_checkpoint(checkpoint)
            raise
    try:
        embeddings.save(args.save, model)
    except OSError as error:
        hint = ", then add --resume to save without training" if os.path.exists(checkpoint) else ""
        raise ValueError(command.format_error(error) + hint) from error
    checkpoints.remove_checkpoint(checkpoint)
    return model


@command.wrap_main
def main() -> None:
    args = parse_args()
    if args.load is not None:
        model = load(args.load)
        if args.save:
            embeddings.save(args.save, model)
    elif args.save is None:
        raise ValueError("the vectors would be lost: add --save FILE, as in --save vectors.npz")
    else:
        checkpoint = run_lock.get_checkpoint_path(args.save)
        with run_lock.claim_checkpoint(checkpoint, args.resume, args.save, args.corpus):
            model = train_and_save(args, checkpoint)

    if args.predict is not None:
        reports.print_prediction(args.predict, predict(model, args.predict))
    else:
        reports.print_neighbours(model)


if __name__ == "__main__":
    main()
