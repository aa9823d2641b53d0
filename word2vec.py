"""Real word2vec: skip-gram or CBOW, by negative sampling or hierarchical softmax, on any corpus.

docs/word2vec.md leads here from cbow.py, one change at a time, and explains each constant. The
losses and the update are in word2vec_jax/engine/.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from word2vec_jax import argument_checks, device, errors, limits, models, parallel, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.engine import (
    batching,
    checkpoints,
    monitoring,
    parameters,
    phrases,
    planning,
    prediction,
    run_lock,
)
from word2vec_jax.engine.config import (
    READ_OPTIONS,
    TRAIN_OPTIONS,
    Settings,
    resolve_config,
    resolve_read_settings,
)
from word2vec_jax.engine.corpus import open_corpus
from word2vec_jax.engine.types import Checkpoint, Config, Word2VecData
from word2vec_jax.errors import InputError
from word2vec_jax.schemas import Corpus, Ranking, Report, StrPath, Word2VecModel
from word2vec_jax.text import spelling
lazy from word2vec_jax.engine import stepping  # loads JAX

DEFAULTS: Settings = {
    "model": "skipgram",
    "loss": "negative",
    "dim": 100,  # numbers in a vector
    "window": 5,  # context words on each side
    "min_count": 5,  # rarer words are dropped
    "negative": 5,  # noise words for each target word
    "noise_exponent": 0.68,  # they are drawn by their counts to this power
    "seed": 0,
}
SCHEDULES = {  # the first lr, the minimum epochs, and factors for sample and weight_decay
    ("skipgram", "negative"): (0.56, 2, 0.25, 14),
    ("skipgram", "hierarchical"): (0.3, 2, 0.17, 6),
    ("cbow", "negative"): (1.6, 3, 0.2, 4.3),  # it learns less from a pass, so it makes more
    ("cbow", "hierarchical"): (0.45, 2, 0.22, 1),
}


def choose_defaults(data: Word2VecData, settings: Settings) -> Settings:
    """The defaults that follow from the size of the text, and from the other settings."""
    lr, min_epochs, sample_factor, decay_factor = SCHEDULES[settings["model"], settings["loss"]]
    counts = data["total_counts"]  # with those of any init_from model
    # A long text can drop more uses of its frequent words. Below 1,000 tokens, none.
    sample = max(sample_factor / counts.sum() ** 0.5, 1e-5) if counts.sum() >= 1000 else 0.0
    keep = planning.get_keep_probabilities(counts, settings.get("sample", sample))
    # A short text needs more passes, and overfits. Only tokens that survive subsampling count.
    max_epochs = 5 if data["initial_model"] else 100
    epochs = int(np.clip(round(2e6 / (keep @ data["counts"])), min_epochs, max_epochs))
    weight_decay = decay_factor / max((keep @ counts) ** 0.35, 35)
    if settings["model"] == "skipgram":  # the decay balances the pairs of one token
        weight_decay *= min(data["window"] + 1, 6) / 6
    lr /= planning.get_dim_factor(settings["dim"]) ** 0.5
    offset = np.log(settings["negative"]) + 0.8  # subtracted from each score
    return dict(lr=lr, sample=sample, epochs=epochs, weight_decay=weight_decay, offset=offset)


@contextmanager
def read(
    corpus: Corpus,
    window: int | None = None,
    min_count: int | None = None,
    tokenized: bool | None = None,
    encoding: str | None = None,
    folder: StrPath | None = None,
    *,
    checkpoint: StrPath | Checkpoint | None = None,
    **options: Any,
) -> Iterator[Word2VecData]:
    """Read a path, a list of Path objects, or an iterable of strings or token lists, once.

    The options are encoding_errors, field, paragraphs, phrases, max_vocabulary and init_from.
    During the block, the word ids are in an unnamed file in the directory `folder`.
    """
    options |= dict(window=window, min_count=min_count, tokenized=tokenized, encoding=encoding)
    checkpoint = checkpoints.load_checkpoint(checkpoint)
    settings, initial_model = resolve_read_settings(DEFAULTS, checkpoint, options, load)
    with open_corpus(corpus, settings, initial_model, folder) as data:
        yield data


def train(
    data: Word2VecData,
    checkpoint: StrPath | Checkpoint | None = None,
    resume: bool = False,
    report: Report = reports.print_epoch,
    on_start: Callable[[Config], None] = lambda config: None,
    **options: Any,
) -> Word2VecModel:
    """Train on the result of read. The checkpoint stays, for the caller to remove.

    The options are model, loss, dim, epochs, lr, negative, sample, weight_decay and seed.
    """
    with run_lock.claim_checkpoint(checkpoint or None, resume) as checkpoint:
        config = resolve_config(DEFAULTS, checkpoint, options, data, choose_defaults)
        if checkpoint:
            run_lock.check_capacity(checkpoint, data, config)
        on_start(config)

        plan = planning.plan_run(data, config)  # subsampling, the shape of a step, and any tree
        tables = parameters.init_tables(data, config, plan)  # input vectors and output vectors
        losses = checkpoints.restore_tables(checkpoint, tables)
        stepper = stepping.Stepper(tables, data["window"], config, plan)
        del tables  # the stepper has its own copy

        for epoch in range(len(losses) + 1, config.epochs + 1):
            steps, sums = batching.generate_steps(data, config, plan, epoch), np.zeros(2)
            for parts, epoch_fraction in monitoring.show_progress(steps, data, config, epoch):
                progress = (epoch - 1 + epoch_fraction) / config.epochs
                lr = config.lr * config.lr_scale * (1 - progress) ** 0.5
                sums += stepper.run_step(parts, lr)  # the gradient, then Adagrad's update
            losses.append(monitoring.compute_mean_loss(sums, losses, config, plan))
            if epoch == config.epochs:
                monitoring.check_result(losses, stepper.get_tables(), data, config, plan)
            if checkpoint:
                checkpoints.save_checkpoint(checkpoint, data, config, stepper.get_tables(), losses)
            report(epoch, losses[-1])

    results = parameters.export_tables(stepper.get_tables(), data, config, plan)
    return models.make_model("word2vec", data, losses=losses, **results)


def predict(model: Word2VecModel, query: str, top: int = 5) -> Ranking:
    """Skip-gram: the likeliest neighbours of a word. CBOW: the likeliest words for a blank."""
    argument_checks.check_model(model)
    phrase_pairs = phrases.get_phrases(model)
    ids, weights = prediction.find_inputs(query, model, model["model"], phrase_pairs)
    h = np.average(model["vectors"][ids], axis=0, weights=weights)  # (dim,)
    return queries.select_top_k(model["words"], prediction.compute_probabilities(model, h), top)


def tokenize_text(model: Word2VecModel, text: str) -> list[str]:
    """Split text as the model's corpus was split, and join its phrases within each line."""
    argument_checks.check_model(model)
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {type(text).__name__}")
    lines, phrase_pairs = text.replace("\r", "\n").split("\n"), phrases.get_phrases(model)
    sentences = (spelling.split_words(line, model["tokenized"]) for line in lines)
    return [*phrases.join_words(words, phrase_pairs) for words in sentences]


def load(path: StrPath) -> Word2VecModel:
    model = models.load_model(path, "word2vec")
    with errors.name_file("read", path):
        prediction.check_outputs(model)
    return model


def list_new_words(data: Word2VecData) -> range:
    """The indices of the words that init_from's model lacks, the most frequent first."""
    model = data["initial_model"]
    return range(len(model["words"]), len(data["counts"])) if model else range(0)


def announce_run(data: Word2VecData, query: str | None, config: Config) -> None:
    if query is not None:  # reject a bad query before training
        prediction.find_inputs(query, data, config.model, data["phrases"])
    reports.print_header(data, f"words = {data['counts'].sum()}", config.epochs, full_softmax=False)
    if data["initial_model"]:
        print(f"New words: {len(list_new_words(data))}")


def parse_args() -> argparse.Namespace:
    """An omitted flag is None, so that a checkpoint or an initial model can supply its value."""
    query_help = "list a word's context or, with CBOW, fill a blank: 'the old _ sailed home'"
    parser = flags.create_trainer_parser(__doc__, query_help)
    parser.set_defaults(tokenized=None)
    flags.add_paragraphs_flag(parser)
    add = parser.add_argument
    add("--window", type=int, help=f"context words on each side (default: {DEFAULTS['window']})")
    add("--min-count", type=int, help=f"drop rarer words (default: {DEFAULTS['min_count']})")
    add("--max-vocabulary", type=int, metavar="N", help="keep only the N most frequent words")
    add("--phrases", type=int, metavar="PASSES", help="1 joins new_york, and 2 new_york_times")
    add("--init-from", metavar="MODEL.npz", help="train this model further, on new text")
    add(
        "--model",
        choices=limits.CHOICES["model"],
        help=f"the architecture (default: {DEFAULTS['model']})",
    )
    add(
        "--loss",
        choices=limits.CHOICES["loss"],
        help=f"the output layer (default: {DEFAULTS['loss']})",
    )
    add("--dim", type=int, help=f"numbers in a word's vector (default: {DEFAULTS['dim']})")
    add("--epochs", type=int, help="passes over the text (default: by its size)")
    add("--lr", type=float, help="the first learning rate (default: by --model and --loss)")
    add("--negative", type=int, help=f"noise words for a target (default: {DEFAULTS['negative']})")
    add("--sample", type=float, help="subsample words above this frequency (default: by the text)")
    add("--weight-decay", type=float, help="the L2 penalty on a use (default: by the text)")
    add("--seed", type=int, help=f"for all random choices (default: {DEFAULTS['seed']})")
    add("--resume", action="store_true", help="continue from the last finished epoch")
    args = flags.parse_corpus_args(parser)
    limits.check_options(vars(args))
    return args


@command.wrap_main
def main() -> None:
    args = parse_args()
    read_options = {name: value for name, value in vars(args).items() if name in READ_OPTIONS}
    train_options = {name: value for name, value in vars(args).items() if name in TRAIN_OPTIONS}
    if args.load is not None:
        model = load(args.load)
        if args.save:
            models.save(args.save, model)
    elif args.save is None:
        raise InputError("the vectors would be lost: pass --save FILE, as in --save vectors.npz")
    else:
        parallel.create_pool().submit(device.is_gpu)  # starts JAX while the text is read
        output_directory = Path(args.save).absolute().parent  # /tmp may be in memory
        with run_lock.claim_destination(args.save, args.corpus, args.resume) as checkpoint:
            read_options |= {"folder": output_directory, "checkpoint": checkpoint}
            with read(args.corpus, **read_options) as data:
                on_start = partial(announce_run, data, args.predict)
                model = train(data, checkpoint, on_start=on_start, **train_options)
            models.save(args.save, model)

    if args.predict is None:
        reports.print_neighbours(model, [] if args.load else list_new_words(data))
    else:
        reports.print_prediction(args.predict, predict(model, args.predict))


if __name__ == "__main__":
    main()
