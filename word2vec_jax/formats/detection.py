"""Decide what a file is from its suffix and its first bytes, for every reader."""

import itertools
import re
from codecs import BOM_UTF8

from word2vec_jax.errors import FileFormatError
from word2vec_jax.formats.compression import CHUNK_SIZE, Content

SIGNATURES = {  # the start of each kind of file that no reader takes, with any specific remedy
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": "a picture, which is binary",
    rb"%PDF-\d": "a PDF, which is binary; export its text",
    rb"PAR1\x15": "a Parquet file; export it as JSON Lines",
    rb"\xd0\xcf\x11\xe0": "an Office document; save it as .txt or .csv",
    rb".{257}ustar(\x0000|  \0)|Rar!\x1a|7z\xbc\xaf": "a tar, RAR or 7z archive; extract it first",
    rb"\x1f\x8b\x08": "gzip data; end its name in .gz or, if it is an archive, extract it",
    rb"BZh\d1AY": "bzip2 data; end its name in .bz2",
    rb"\xfd7zXZ": "xz data; end its name in .xz",
    rb"\x28\xb5\x2f\xfd": "Zstandard data; end its name in .zst",
    rb"\xba\x16\x4f\x2f": "a fastText model; use the .vec file that comes with it",
    rb"\x80[\x02-\x05]": "a pickle, as from gensim's model.save, which is unsafe to open; "
    "export its vectors in gensim with model.wv.save_word2vec_format",
}
ZIP_START = re.compile(b"PK\3\4")
CONTROL_RUN = re.compile(r"[\0-\x08\x0e-\x19]+")

JSON_START = re.compile(r'\s*(\[\s*)?(\{\}\s*)*\{\s*"[^"\n]*"\s*:')
RECORD_FORMATS = {".csv": "table", ".tsv": "table"}
RECORD_FORMATS |= dict.fromkeys([".json", ".jsonl", ".ndjson"], "json")
PLAIN = "*"  # the field that stands for the whole file

VECTOR_FORMATS = {".npz": "archive", ".txt": "text", ".vec": "text", ".bin": "binary"}
# After its first line, text has two lines that end in a number, or only one line more.
NUMBER_LINE = rb"\s++[^\r\n]*[ \t][-+.0-9eE]++[ \t]*+(?![^\r\n])"
TEXT_START = re.compile(rb"[^\r\n]*+%b(%b|\s*\Z)" % (NUMBER_LINE, NUMBER_LINE))
BINARY_START = re.compile(rb"[0-9]{1,18} [0-9]{1,18}\n")
CSV_START = re.compile(rb"[^\n]*+\n[^\n,;]*+([,;][ \"]?-?[0-9][-+.0-9eE]*+\"?){2,}\r?(\n|\Z)")
FIELD = re.compile(rb"[^ \t]+")
NUMBERS = re.compile(rb"[-+.0-9eE\t]+")
DECIMAL = re.compile(rb"-?[0-9]+(\.|e-)[0-9]")


def count_trailing_numbers(row: list[bytes]) -> int:
    """The first field is a word, even if it is a number."""
    return len(list(itertools.takewhile(NUMBERS.fullmatch, reversed(row[1:]))))


def is_vector_text(head: bytes) -> bool:
    """Whether the rows match a header's count and dim or, as in GloVe, are words and decimals."""
    lines, is_whole = head.removeprefix(BOM_UTF8).splitlines(), len(head) < CHUNK_SIZE
    if len(lines) < 2 or not count_trailing_numbers(FIELD.findall(lines[0])):
        return False
    rows = list(filter(None, map(FIELD.findall, lines if is_whole else lines[:-1])))
    if BINARY_START.match(lines[0] + b"\n"):
        count, dim = map(int, rows.pop(0))
        if not (rows or is_whole):  # the first row is longer than the head
            row = FIELD.findall(lines[-1])
            return len(row) - 1 == count_trailing_numbers(row) <= dim
        count_matches = count == len(rows) if is_whole else count > len(rows)
        return count_matches and all(count_trailing_numbers(row) == dim > 0 for row in rows)
    dim = len(rows[0]) - 1
    if dim < 2 or not all(len(row) - 1 == count_trailing_numbers(row) == dim for row in rows):
        return False
    words, *columns = zip(*rows, strict=True)
    has_words = len(set(words)) == len(words) > 1 and not all(map(DECIMAL.match, words))
    return has_words and all(any(map(DECIMAL.match, column)) for column in columns)


def reject_unsupported_format(head: bytes, remedy: str) -> None:
    for signature, name in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise FileFormatError(f"it is {name}" if ";" in name else f"it is {name}; {remedy}")


def detect_corpus_format(
    content: Content, encoding: str, field: str | None, may_be_plain: bool
) -> tuple[str, str]:
    """Return "plain", "json" or "table", and the field to read. Binary content is an error.

    Given a field, other text is a table unless it may_be_plain and does not start with that column.
    """
    remedy = "pass only text files, as in books/*.txt"
    reject_unsupported_format(content.head, remedy)
    if ZIP_START.match(content.head):
        raise FileFormatError("it is an Office document or an archive; save its text as .txt")
    text = content.head[:8192].decode(encoding, "replace").replace("\ufeff", "")
    if "\0" in text and len(CONTROL_RUN.findall(text)) > max(len(text) / 50, 4):  # not stray
        cause = f"it is binary, or not {encoding}"
        raise FileFormatError(f"{cause}; {remedy}, or try --encoding utf-16")
    if field == PLAIN:
        return "plain", field
    first_cells = re.split('["\t,;\r]', text.partition("\n")[0])
    is_table = field and (field in first_cells or not may_be_plain)
    default = "table" if is_table else "plain"
    text_format = "json" if JSON_START.match(text) else RECORD_FORMATS.get(content.suffix, default)
    if text_format == "plain" and is_vector_text(content.head):
        raise FileFormatError("it contains word vectors, not text; leave it out, or pass --plain")
    return text_format, field or "text"


def detect_vector_format(content: Content) -> str:
    """Return "archive", "binary" or "text". The content decides if the suffix is unknown."""
    head, named_format = content.head, VECTOR_FORMATS.get(content.suffix)
    reject_unsupported_format(head, "pass a file of vectors")
    if content.suffix == ".tsv" or CSV_START.match(head):
        call = 'table.to_csv("vectors.txt", sep=" ", header=False)'
        raise FileFormatError(f"it is a CSV or TSV table; use spaces as separators, as in {call}")
    if TEXT_START.match(head):
        if named_format == "binary":
            raise FileFormatError("it is text, not binary; rename it to end in .txt")
    elif BINARY_START.match(head):
        if named_format == "text" and b"\0" in head:
            raise FileFormatError("it is binary, not text; rename it to end in .bin")
        return named_format or "binary"
    return named_format or ("archive" if ZIP_START.match(head) else "text")
