"""The flags that several commands share, and their checks. A script declares its own."""

import argparse
import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from word2vec_jax import limits
from word2vec_jax.cli import command
from word2vec_jax.errors import InputError
from word2vec_jax.formats import detection, vector_files
from word2vec_jax.text import sources

FILE_OPTIONS = ("encoding", "encoding_errors", "field")
COMMON_SETTINGS = ("window", "min_count", "dim", "epochs", "lr", "seed")  # checked before reading
TRAINING_SETTINGS = {  # rejected with --load; a flag that a student adds is not
    *FILE_OPTIONS,
    *(limits.RANGES | limits.CHOICES).keys() - {"top", "limit", "method"},
    *("tokenized", "paragraphs", "optimizer", "init_from", "resume"),
}
SUBWORDS_HELP = "fit character n-grams, which improve rare words and estimate unknown ones"


def decode_argument(argument: str) -> str:
    """Decode a word from the command line, which an ASCII locale leaves as bytes."""
    if not argument:
        raise argparse.ArgumentTypeError("it is empty")
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


class Parser(argparse.ArgumentParser):
    """--help shows the defaults, and a usage error is one line."""

    def add_argument(self, *names: Any, **options: Any) -> argparse.Action:
        action = super().add_argument(*names, **options)
        if type(action.default) in (int, float, str) and action.default != argparse.SUPPRESS:
            action.help = f"{action.help or ''} (default: %(default)s)"
        return action

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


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
    parser.add_argument("--encoding", default="utf-8", help="the encoding of the vector file")
    parser.add_argument("--limit", type=int, metavar="N", help="read only the first N words")
    parser.add_argument("--subwords", action="store_true", help=SUBWORDS_HELP)
    return parser


def create_corpus_parser(doc: str | None, sample: Path | None = None) -> Parser:
    """The corpus, which defaults to sample, and the flags that say how to read it."""
    parser = Parser(description=(doc or "").partition("\n")[0])
    parser.set_defaults(default_corpus=[sample] if sample else [], load=None, save=None)
    default = f" (default: {sample.name})" if sample else ""
    parser.add_argument("corpus", nargs="*", help=f"text files, pipes or directories{default}")
    add = parser.add_argument_group("reading the corpus").add_argument
    add("--tokenized", action="store_true", help="split at whitespace only")
    add("--encoding", help="the encoding of the text (default: utf-8)")
    help = "what to do with undecodable bytes, as in open() (default: strict)"
    add("--encoding-errors", choices=limits.CHOICES["encoding_errors"], help=help)
    help = "the text's key or column in JSON, CSV or TSV (default: text)"
    add("--field", type=decode_argument, help=help)
    help = "instead of --field: read every file as plain text, even if it is CSV or JSON"
    add("--plain", action="store_const", dest="field", const=detection.PLAIN, help=help)
    return parser


def create_trainer_parser(doc: str | None, query_help: str, sample: Path | None = None) -> Parser:
    parser = create_corpus_parser(doc, sample)
    add, formats = parser.add_argument, ", ".join(vector_files.WRITABLE)
    add("--save", metavar="FILE", help=f"save as {formats}; .npz contains the whole model")
    add("--load", metavar="FILE", help="open a model saved as .npz, and do not train")
    add("--predict", type=decode_argument, metavar="TEXT", help=query_help)
    return parser


def add_paragraphs_flag(parser: Parser) -> None:
    help = "stop windows at blank lines, not line ends (default: if hard-wrapped)"
    parser.add_argument("--paragraphs", action=argparse.BooleanOptionalAction, help=help)


def parse_corpus_args(parser: Parser) -> argparse.Namespace:
    """Parse and check the flags. file_options has those of FILE_OPTIONS that the user passed."""
    args = parser.parse_intermixed_args()
    no_defaults = argparse.Namespace(**dict.fromkeys(vars(args)))  # argparse keeps these values
    values = vars(parser.parse_intermixed_args(namespace=no_defaults))
    passed = {name: value for name, value in values.items() if value is not None}
    limits.check_settings(**{name: passed.get(name) for name in COMMON_SETTINGS})
    unused = [name for name in passed if name in TRAINING_SETTINGS]
    if args.load is not None and (unused or args.corpus):
        name = "the corpus" if args.corpus else limits.format_flag(unused[0])
        raise InputError(f"--load opens a model and does not train it: omit {name}")
    args.file_options = {name: passed[name] for name in FILE_OPTIONS if name in passed}
    args.corpus = expand_wildcards(args.corpus) or args.default_corpus
    if args.load is None and not args.corpus:
        raise InputError("there is no corpus: name the text to train on, as in book.txt")
    if args.save is not None:
        vector_files.check_destination(args.save, [*args.corpus, *sources.list_files(args.corpus)])
    command.disable_semaphores()
    return args
