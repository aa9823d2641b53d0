"""The commands' flags."""

import argparse
import glob
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from word2vec_jax import limits
from word2vec_jax.cli import command
from word2vec_jax.errors import InputError
from word2vec_jax.formats import vector_files
from word2vec_jax.text import sources

HELP = {
    "batch_size": "examples in one step",
    "dim": "numbers in a word's vector",
    "encoding": "the encoding of the input",
    "encoding_errors": "what to do with undecodable bytes, as in open()",
    "epochs": "passes over the text (default: by its size)",
    "field": "the text's key or column in JSON, CSV or TSV (default: text)",
    "holdout": "do not train on this fraction at the end of the text, and also print its loss",
    "init_from": "train this .npz model further, on new text",
    "limit": "read only the first N words",
    "loss": "the replacement for the full softmax",
    "lr": "the learning rate (default: by the other settings)",
    "max_vocabulary": "keep only the N most frequent words",
    "method": "how to project the vectors",
    "min_count": "drop words that occur fewer times",
    "model": "the architecture",
    "negative": "noise words for each target word",
    "optimizer": "all but sgd need Optax",
    "paragraphs": "stop windows at blank lines, not line ends (default: if hard-wrapped)",
    "plain": "read every file as plain text, even if it is CSV or JSON",
    "phrases": "passes that join collocations: 1 for new_york, 2 for new_york_times",
    "sample": "subsample words above this frequency (default: by the text's size)",
    "seed": "the same seed gives the same result",
    "tokenized": "split at whitespace only",
    "top": "how many words",
    "weight_decay": "the L2 penalty on each use of a vector (default: by the text's size)",
    "window": "context words on each side",
}
METAVARS = {"holdout": "FRACTION", "init_from": "MODEL.npz", "phrases": "PASSES", "sample": "T"}
FILE_DEFAULTS = {"field": None, "encoding": "utf-8", "encoding_errors": "strict"}
BLANK_HELP = 'fill a blank: "the old _ sailed home"'


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")

    def add_setting(self, name: str, value: Any = None, **options: Any) -> None:
        """Add the flag of a setting whose default is value. Its type follows from limits.py."""
        help = options.pop("help", HELP[name]) + (
            "" if value is None or value is False else f" (default: {value})"
        )
        if name == "paragraphs":
            options["action"] = argparse.BooleanOptionalAction
        elif value is False:
            options["action"] = "store_true"
        elif name in limits.CHOICES:
            options["choices"] = limits.CHOICES[name]
        elif name in limits.RANGES:
            options["type"] = type(limits.RANGES[name][0])
            options["metavar"] = "N" if options["type"] is int else "X"
        elif name == "field":
            options["type"] = decode_argument
            plain = {"dest": name, "const": sources.PLAIN, "default": options["default"]}
            self.add_argument("--plain", action="store_const", help=HELP["plain"], **plain)
        if name in METAVARS:
            options["metavar"] = METAVARS[name]
        self.add_argument(limits.format_flag(name), help=help, **{"default": value} | options)


def decode_argument(argument: str) -> str:
    """Decode a word from the command line, which an ASCII locale leaves as bytes."""
    if not argument:
        raise argparse.ArgumentTypeError("it is empty")
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def expand_wildcards(arguments: Iterable[str]) -> list[Path]:
    """Windows shells pass books\\*.txt on as it is."""
    paths: list[Path] = []
    for argument in arguments:
        if not argument:  # Path would take it for the current directory
            raise InputError("a file name is empty: omit it")
        is_pattern = glob.escape(argument) != argument and not os.path.exists(argument)
        if not (names := sorted(glob.glob(argument)) if is_pattern else [argument]):
            raise InputError(f"no file matches {argument}: check the name")
        paths += map(Path, names)
    return paths


def create_vectors_parser(doc: str | None) -> Parser:
    parser = Parser(description=doc)
    parser.add_argument("vectors", help="a .npz, .bin, .txt or .vec file, compressed or not")
    parser.add_setting("encoding", "utf-8")
    parser.add_setting("limit")
    return parser


def create_corpus_parser(
    doc: str | None, predict_help: str = "", has_sample: bool = True
) -> Parser:
    """With predict_help, the parser also has a trainer's --save, --load and --predict."""
    parser = Parser(description=(doc or "").partition("\n")[0])
    add, formats = parser.add_argument, ", ".join(vector_files.WRITABLE)
    help = "text files, pipes or directories" + " (default: the sample, data.txt)" * has_sample
    parser.set_defaults(default_corpus=[sources.SAMPLE] if has_sample else [])
    add("corpus", nargs="*", help=help)
    if predict_help:
        add("--save", metavar="FILE", help=f"save as {formats}; .npz contains the whole model")
        add("--load", metavar="FILE", help="open a model saved as .npz, and do not train")
        add("--predict", type=decode_argument, metavar="TEXT", help=predict_help)
    return parser


def parse_groups(parser: Parser, **groups: Mapping[str, Any]) -> argparse.Namespace:
    """Add a flag for each group's settings, parse, and reject what cannot work.

    A group maps settings to the defaults that --help shows. In the result, it is a dict of keyword
    arguments: the settings that the user passed.
    """
    for defaults in groups.values():
        for name, value in defaults.items():
            parser.add_setting(name, value, default=argparse.SUPPRESS)
    args = parser.parse_intermixed_args()
    passed = {name: value for name, value in vars(args).items() if name in HELP}
    limits.check_options(passed)
    if vars(args).get("load") is not None and (passed or args.corpus):
        unused = "the corpus" if args.corpus else limits.format_flag(next(iter(passed)))
        raise InputError(f"--load opens a model and does not train it: omit {unused}")
    for group, defaults in groups.items():
        setattr(args, group, {name: passed[name] for name in defaults if name in passed})
    args.corpus = expand_wildcards(args.corpus) or args.default_corpus
    if not args.corpus and args.load is None:
        raise InputError("there is no corpus: name the text to train on, as in book.txt")
    if vars(args).get("save") is not None:
        vector_files.check_destination(args.save, sources.list_inputs(args.corpus))
    command.disable_semaphores()
    return args


def parse_dataprocessing_args(doc: str | None, window: int) -> argparse.Namespace:
    text_options = dict(window=window, min_count=1, tokenized=False, **FILE_DEFAULTS)
    return parse_groups(create_corpus_parser(doc), text_options=text_options)


def parse_cbow_args(doc: str | None, window: int, dim: int, batch_size: int) -> argparse.Namespace:
    return parse_groups(
        create_corpus_parser(doc, BLANK_HELP),
        text_options=dict(window=window, min_count=1, tokenized=False, **FILE_DEFAULTS),
        training_options=dict(
            dim=dim, epochs=None, lr=None, seed=0, batch_size=batch_size, optimizer="sgd", holdout=0
        ),
    )


def parse_skipgram_args(doc: str | None, window: int, dim: int) -> argparse.Namespace:
    return parse_groups(
        create_corpus_parser(doc, "a word whose context to predict"),
        file_options=dict(paragraphs=False, **FILE_DEFAULTS),
        text_options=dict(window=window, min_count=1, tokenized=False),
        training_options=dict(dim=dim, epochs=None, lr=None, seed=0),
    )


def parse_word2vec_args(doc: str | None, defaults: Mapping[str, Any]) -> argparse.Namespace:
    predict_help = f"a word whose context to predict; for CBOW, {BLANK_HELP}"
    parser = create_corpus_parser(doc, predict_help, has_sample=False)
    parser.add_argument("--resume", action="store_true", help="continue from the last checkpoint")
    text_names = "window", "min_count", "max_vocabulary", "phrases", "init_from"
    text_options = {name: defaults.get(name) for name in text_names}
    names = "model", "loss", "dim", "epochs", "lr", "negative", "sample", "weight_decay", "seed"
    args = parse_groups(
        parser,
        text_options=dict(text_options, tokenized=False, paragraphs=False, **FILE_DEFAULTS),
        training_options={name: defaults.get(name) for name in names},
    )
    if args.load is not None and args.resume:
        raise InputError("--load opens a model and does not train it: omit --resume")
    if args.load is None and args.save is None:
        raise InputError("the vectors would be lost: pass --save FILE, as in --save vectors.npz")
    return args
