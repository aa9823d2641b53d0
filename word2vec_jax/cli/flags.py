"""The commands' flags."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from word2vec_jax import limits
from word2vec_jax.cli import command
from word2vec_jax.formats import vector_files
from word2vec_jax.teaching import optimizers
from word2vec_jax.text import sources


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")

    def add_flag(self, name: str, default: Any, help: str, **options: Any) -> None:
        """Add a flag that has the type of its default, and shows the default in its help."""
        if isinstance(default, int):
            options["metavar"] = "N"
        help = f"{help} (default: {default})"
        self.add_argument(name, type=type(default), default=default, help=help, **options)


def decode_argument(argument: str) -> str:
    """Decode a word from the command line, which an ASCII locale leaves as bytes."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def parse_path(argument: str) -> Path:
    if not argument:  # Path would take it for the current directory
        raise argparse.ArgumentTypeError("the name is empty")
    return Path(argument)


def check_ranges(args: argparse.Namespace) -> None:
    """Reject a number out of range before any file is read. The functions check theirs again."""
    limits.check_settings(**{name: vars(args).get(name) for name in limits.RANGES})


def add_vector_flags(parser: Parser) -> None:
    parser.add_argument("vectors", help="a .npz, .bin, .txt or .vec file, compressed or not")
    parser.add_flag("--encoding", "utf-8", "the encoding of the vector file")
    parser.add_argument("--limit", type=int, metavar="N", help="read only the first N words")


def create_corpus_parser(
    doc: str | None, window: int, min_count: int = 1, has_paragraphs: bool = False
) -> Parser:
    parser = Parser(description=(doc or "").partition("\n")[0])
    add, add_flag = parser.add_argument, parser.add_flag
    help = "text files, pipes or directories (default: the sample, data.txt)"
    add("corpus", nargs="*", type=parse_path, default=[sources.SAMPLE], help=help)
    add_flag("--window", window, "context words on each side")
    add_flag("--min-count", min_count, "drop words that occur fewer times")
    add("--tokenized", action="store_true", help="split at whitespace only")
    add("--field", type=decode_argument, help="the text's key or column in .jsonl, .csv or .tsv")
    add_flag("--encoding", "utf-8", "the encoding of the text")
    add_flag(
        "--encoding-errors", "strict", "as in open()", choices=limits.CHOICES["encoding_errors"]
    )
    if has_paragraphs:
        add("--paragraphs", action="store_true", help="stop windows at blank lines, not line ends")
    return parser


def add_training_flags(parser: Parser, dim: int, lr_help: str, predict_help: str) -> None:
    add, formats = parser.add_argument, ", ".join(vector_files.WRITABLE)
    parser.add_flag("--dim", dim, "numbers in a word's vector")
    add("--epochs", type=int, metavar="N", help="passes over the text (default: by its size)")
    add("--lr", type=float, help=f"the learning rate (default: {lr_help})")
    parser.add_flag("--seed", 0, "the same seed gives the same weights")
    add("--save", metavar="FILE", help=f"save the result as {formats}; .npz holds the whole model")
    add("--load", metavar="FILE", help="open a model saved as .npz, and do not train")
    add("--predict", type=decode_argument, metavar="TEXT", help=predict_help)


def parse_corpus_args(parser: Parser) -> argparse.Namespace:
    """Parse the flags of a command that takes a corpus, and reject what cannot work."""
    args = parser.parse_intermixed_args()
    check_ranges(args)
    if vars(args).get("load") is not None:
        for name in sorted(vars(args).keys() - {"load", "save", "predict"}):
            if vars(args)[name] != parser.get_default(name):
                unused = "the corpus" if name == "corpus" else limits.format_flag(name)
                raise ValueError(f"--load opens a model and does not train it: omit {unused}")
    if vars(args).get("save") is not None:
        vector_files.check_destination(args.save, sources.list_inputs(args.corpus))
    command.disable_semaphores()
    return args


def parse_cbow_args(doc: str | None, window: int, dim: int, batch_size: int) -> argparse.Namespace:
    parser = create_corpus_parser(doc, window)
    predict_help = 'fill a blank: "the old _ sailed home"'
    add_training_flags(parser, dim, "by --optimizer and --batch-size", predict_help)
    parser.add_flag("--batch-size", batch_size, "examples in one step")
    parser.add_flag("--optimizer", "sgd", "all but sgd need Optax", choices=optimizers.RATES)
    help = "do not train on this fraction at the end of the text, and also print its loss"
    parser.add_flag("--holdout", 0.0, help, metavar="FRACTION")
    return parse_corpus_args(parser)
