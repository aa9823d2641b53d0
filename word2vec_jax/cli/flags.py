"""The commands' flags. A setting's flag has its name, and takes its type from limits.py."""

import argparse
import glob
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from word2vec_jax import limits
from word2vec_jax.cli import command
from word2vec_jax.errors import InputError
from word2vec_jax.formats import detection, vector_files
from word2vec_jax.text import sources


def decode_argument(argument: str) -> str:
    """Decode a word from the command line, which an ASCII locale leaves as bytes."""
    if not argument:
        raise argparse.ArgumentTypeError("it is empty")
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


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
    "phrases": "passes that join collocations: 1 for new_york, 2 for new_york_times",
    "resume": "continue from the last finished epoch",
    "sample": "subsample words above this frequency (default: by the text's size)",
    "seed": "the same seed gives the same result",
    "tokenized": "split at whitespace only",
    "top": "how many words",
    "weight_decay": "the L2 penalty on each use of a vector (default: by the text's size)",
    "window": "context words on each side",
}
WORD_HELP = "a word whose context to predict"
BLANK_HELP = 'fill a blank: "the old _ sailed home"'
OPTIONS: dict[str, dict[str, Any]] = {  # the other arguments of add_argument
    **{name: {"choices": choices} for name, choices in limits.CHOICES.items()},
    **{
        name: {"type": type(minimum), "metavar": "N" if isinstance(minimum, int) else "X"}
        for name, (minimum, _) in limits.RANGES.items()
    },
    "field": {"type": decode_argument},
    "holdout": {"type": float, "metavar": "FRACTION"},
    "phrases": {"type": int, "metavar": "PASSES"},
    "init_from": {"metavar": "MODEL.npz"},
    "paragraphs": {"action": argparse.BooleanOptionalAction},
    "resume": {"action": "store_true"},
    "tokenized": {"action": "store_true"},
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")

    def add_setting(self, name: str, value: Any = None, **options: Any) -> None:
        """Add the flag of a setting whose default is value."""
        is_shown = value not in (None, "", "auto", inspect.Parameter.empty) and value is not False
        help = f"{HELP[name]} (default: {value})" if is_shown else HELP[name]
        options = {"default": value, "help": help, **OPTIONS.get(name, {}), **options}
        self.add_argument(limits.format_flag(name), **options)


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


def create_corpus_parser(doc: str | None, query_help: str, has_sample: bool) -> Parser:
    parser = Parser(description=(doc or "").partition("\n")[0])
    add, formats = parser.add_argument, ", ".join(vector_files.WRITABLE)
    default = " (default: data.txt)" if has_sample else ""
    add("corpus", nargs="*", help=f"text files, pipes or directories{default}")
    if query_help:
        add("--save", metavar="FILE", help=f"save as {formats}; .npz contains the whole model")
        add("--load", metavar="FILE", help="open a model saved as .npz, and do not train")
        add("--predict", type=decode_argument, metavar="TEXT", help=query_help)
    return parser


def parse_corpus_args(
    doc: str | None,
    defaults: Mapping[str, Any],
    query_help: str = "",
    has_sample: bool = True,
    **functions: Callable[..., Any],
) -> argparse.Namespace:
    """Parse the flags of a command that takes a corpus, and reject what cannot work.

    Each setting among a function's parameters gets a flag. Under the function's keyword, the result
    has a dict of those that the user passed. --help shows defaults, or else the parameters' own.
    A trainer has query_help, for --predict, and also gets --save and --load.
    """
    parser = create_corpus_parser(doc, query_help, has_sample)
    groups = {key: inspect.signature(function).parameters for key, function in functions.items()}
    for name, parameter in (item for group in groups.values() for item in group.items()):
        if name in HELP:
            parser.add_setting(
                name, defaults.get(name, parameter.default), default=argparse.SUPPRESS
            )
    help = "instead of --field: read every file as plain text, even if it is CSV or JSON"
    plain: Any = {"dest": "field", "const": detection.PLAIN, "default": argparse.SUPPRESS}
    parser.add_argument("--plain", action="store_const", help=help, **plain)
    args = parser.parse_intermixed_args(namespace=argparse.Namespace(load=None, save=None))
    passed = {name: value for name, value in vars(args).items() if name in HELP}
    limits.check_options(passed)
    if args.load is not None and (passed or args.corpus):
        unused = "the corpus" if args.corpus else limits.format_flag(next(iter(passed)))
        raise InputError(f"--load opens a model and does not train it: omit {unused}")
    for key, group in groups.items():
        setattr(args, key, {name: passed[name] for name in group if name in passed})
    args.corpus = expand_wildcards(args.corpus) or ([sources.SAMPLE] if has_sample else [])
    if args.load is None and not args.corpus:
        raise InputError("there is no corpus: name the text to train on, as in book.txt")
    if args.save is not None:
        vector_files.check_destination(args.save, sources.list_inputs(args.corpus))
    command.disable_semaphores()
    return args
