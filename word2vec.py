"""Real word2vec: skip-gram or CBOW, by negative sampling or hierarchical softmax, on any corpus.

docs/word2vec.md leads here from cbow.py, one change at a time, and explains the defaults. The
losses and the update are in word2vec_jax/engine/.
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from word2vec_jax import argument_checks, divergence, limits, models, parallel, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.engine import batching, checkpoints, planning, prediction, tuning
from word2vec_jax.engine.config import resolve_config, resolve_read_settings, select_options
from word2vec_jax.engine.corpus import open_corpus
from word2vec_jax.engine.phrases import get_phrases, join_words
from word2vec_jax.engine.prediction import load_model as load
from word2vec_jax.engine.types import Checkpoint, Config, Plan, ReadSettings, Word2VecData
from word2vec_jax.errors import InputError
from word2vec_jax.schemas import Corpus, Ranking, Report, StrPath, Word2VecModel
from word2vec_jax.text import spelling
lazy from word2vec_jax.engine import stepping  # loads JAX

DEFAULTS: dict[str, Any] = {  # the others follow from the corpus, in engine/tuning.py
    "model": "skipgram",
    "loss": "negative",
    "dim": 100,  # numbers in a vector
    "window": 5,  # context words on each side
    "min_count": 5,  # rarer words are dropped
    "negative": 5,  # noise words for each target word
    "seed": 0,
}


@contextmanager
def read(
    corpus: Corpus,
    window: int | None = None,
    min_count: int | None = None,
    tokenized: bool | None = None,
    encoding: str | None = None,
    folder: StrPath | None = None,
    *,
    checkpoint: StrPath | None = None,
    **options: Any,
) -> Iterator[Word2VecData]:
    """Read a path, a list of Path objects, or an iterable of strings or token lists, once.

    The options are encoding_errors, field, paragraphs, phrases, max_vocabulary and init_from.
    During the block, the word ids are in an unnamed file in the directory `folder`.
    """
    options |= dict(window=window, min_count=min_count, tokenized=tokenized, encoding=encoding)
    saved_run = checkpoints.load_checkpoint(checkpoint or "")
    settings, initial_model = resolve_read_settings(DEFAULTS, saved_run, options)
    with open_corpus(corpus, settings, initial_model, folder) as data:
        yield data


def train(
    data: Word2VecData,
    checkpoint: StrPath | None = None,
    resume: bool = False,
    report: Report = reports.print_epoch,
    on_start: Callable[[Config], None] = lambda config: None,
    **options: Any,
) -> Word2VecModel:
    """Train on the result of read. The checkpoint stays, for the caller to remove.

    The options are model, loss, dim, epochs, lr, negative, sample, weight_decay and seed.
    """
    with checkpoints.claim_checkpoint(checkpoint, resume) as saved_run:
        config = resolve_config(DEFAULTS, saved_run, options, data)
        checkpoints.check_capacity(saved_run, data, config)
        on_start(config)
        return run_epochs(planning.plan_run(data, config), saved_run, report)


def run_epochs(plan: Plan, checkpoint: Checkpoint, report: Report) -> Word2VecModel:
    tables = planning.init_tables(plan)  # input vectors and output vectors
    losses = checkpoints.restore_tables(checkpoint, tables)
    stepper = stepping.Stepper(tables, plan)
    del tables  # the stepper has its own copy

    for epoch in range(len(losses) + 1, plan.config.epochs + 1):
        sums = np.zeros(2)  # of the losses, and of the examples
        for parts, epoch_fraction in batching.generate_steps(plan, epoch):
            lr = tuning.get_rate(plan.config, epoch - 1 + epoch_fraction)
            sums += stepper.run_step(parts, lr)  # the gradient, then Adagrad's update
        last_loss = losses[-1] if losses else plan.untrained_loss  # if subsampling left no example
        losses.append(float(sums[0] / sums[1]) if sums[1] else last_loss)
        if epoch == plan.config.epochs:
            has_examples = any(loss != plan.untrained_loss for loss in losses)
            planning.check_pairs(has_examples, plan.data, plan.config)
            divergence.check_convergence(losses, plan.untrained_loss, chain(*stepper.get_tables()))
        if checkpoint.path:
            checkpoints.save_checkpoint(checkpoint, plan, stepper.get_tables(), losses)
        report(epoch, losses[-1])

    return prediction.export_model(stepper.get_tables(), plan, losses)


def predict(model: Word2VecModel, query: str, top: int = 5) -> Ranking:
    """Skip-gram: the likeliest neighbours of a word. CBOW: the likeliest words for a blank."""
    argument_checks.check_model(model)
    ids, weights = prediction.find_inputs(query, model, model["model"], get_phrases(model))
    h = np.average(model["vectors"][ids], axis=0, weights=weights)  # (dim,)
    return queries.select_top_k(model["words"], prediction.compute_probabilities(model, h), top)


def tokenize_text(model: Word2VecModel, text: str) -> list[str]:
    """Split text as the model's corpus was split, and join its phrases within each line."""
    argument_checks.check_model(model)
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {type(text).__name__}")
    lines, phrase_pairs = text.replace("\r", "\n").split("\n"), get_phrases(model)
    sentences = (spelling.split_words(line, model["tokenized"]) for line in lines)
    return [*join_words(words, phrase_pairs) for words in sentences]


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
    help = f"the architecture (default: {DEFAULTS['model']})"
    add("--model", choices=limits.CHOICES["model"], help=help)
    help = f"the replacement for the full softmax (default: {DEFAULTS['loss']})"
    add("--loss", choices=limits.CHOICES["loss"], help=help)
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


def train_and_save(args: argparse.Namespace) -> tuple[Word2VecModel, range]:
    """Return the model, and the indices of the words that it adds to an init_from model."""
    ThreadPoolExecutor(1).submit(parallel.is_gpu)  # starts JAX while the text is read
    output_directory = Path(args.save).absolute().parent  # /tmp may be in memory
    with checkpoints.claim_destination(args.save, args.resume) as checkpoint:
        options = select_options(vars(args), ReadSettings)
        settings, initial_model = resolve_read_settings(DEFAULTS, checkpoint, options)
        with open_corpus(args.corpus, settings, initial_model, output_directory) as data:
            config = resolve_config(DEFAULTS, checkpoint, select_options(vars(args), Config), data)
            checkpoints.check_capacity(checkpoint, data, config, args.save)
            if args.predict is not None:  # reject a bad query before training
                prediction.find_inputs(args.predict, data, config.model, data["phrases"])
            details = f"words = {data['counts'].sum()}"
            reports.print_header(data, details, config.epochs, full_softmax=False)
            new_words = range(0)
            if initial_model:
                new_words = range(len(initial_model["words"]), len(data["counts"]))
                print(f"New words: {len(new_words)}")
            model = run_epochs(planning.plan_run(data, config), checkpoint, reports.print_epoch)
        models.save(args.save, model)
    return model, new_words


@command.wrap_main
def main() -> None:
    args = parse_args()
    if args.load is not None:
        model, new_words = load(args.load), range(0)
        if args.save:
            models.save(args.save, model)
    elif args.save is None:
        raise InputError("the vectors would be lost: pass --save FILE, as in --save vectors.npz")
    else:
        model, new_words = train_and_save(args)

    if args.predict is None:
        reports.print_neighbours(model, new_words)
    else:
        reports.print_prediction(args.predict, predict(model, args.predict))


if __name__ == "__main__":
    main()
