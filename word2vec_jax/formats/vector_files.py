"""The vector files that other tools use: word2vec text and binary, GloVe, and the Projector's."""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from word2vec_jax import limits
from word2vec_jax.errors import FileFormatError, InputError, warn
from word2vec_jax.formats import atomic_write, compression, decoding, detection, npz
from word2vec_jax.schemas import StrPath, Vectors

WRITABLE = [*detection.VECTOR_FORMATS, ".tsv"]
HEADER = re.compile(r"\s*([0-9]{1,18})\s+([0-9]{1,18})\s*")  # count dim
RECORD = re.compile(r"[ \t]*([^ \t]+)[ \t](.*\S.*)", re.DOTALL)  # a word may contain U+00A0
NUMBER = re.compile(r"[-+]?(?:[0-9.,]{1,50}(?:e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)
ENDS_IN_DECIMAL = re.compile(r"(^|\s)[-+]?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?$")
ESCAPED_BYTE = re.compile(r"\\x[89a-f][0-9a-f]")
WORD_REST = re.compile(rb"[^\0-\x1f]* ")
MAX_RECORD_LENGTH = 5 * limits.MAX_WORD_LENGTH  # bytes: a character takes up to four
MAX_DIM = 100_000


def get_label_path(path: StrPath) -> Path:
    """The Projector's words for a.tsv go in a.words.tsv."""
    return Path(path).with_suffix(".words.tsv")


def contains_vectors(path: StrPath) -> bool:
    """Whether a file is a model, or vectors in a format that its suffix allows."""
    if not atomic_write.has_content(path):
        return False
    with compression.open_input(path) as content:
        if content.suffix == ".tsv":  # a table of numbers is the Projector's if it has its labels
            is_numeric = all(map(detection.NUMBERS.fullmatch, content.head.splitlines()))
            return is_numeric and get_label_path(path).exists()
        if content.suffix == ".npz":
            with suppress(FileFormatError), npz.open_archive(content) as archive:
                return "vectors" in archive
        is_binary = content.suffix == ".bin" and detection.BINARY_START.match(content.head)
        return bool(is_binary) or detection.is_vector_text(content.head)


def check_destination(path: StrPath, inputs: Sequence[StrPath] = ()) -> None:
    """Reject now what saving would reject later, an input, and a file with any other content."""
    has_labels = atomic_write.check_suffix(path, WRITABLE) == ".tsv"
    for target in [path, get_label_path(path)] if has_labels else [path]:
        atomic_write.check_writable(target, inputs)
        if atomic_write.has_content(target) and not contains_vectors(path):
            expected = "word vectors" if target == path else f"word vectors or the labels of {path}"
            remedy = "save under another name, or delete it first"
            raise InputError(f"{target} exists and does not contain {expected}: {remedy}")


def check_shape(count: int, dim: int) -> None:
    if count == 0 or not 1 <= dim <= MAX_DIM:
        raise FileFormatError(f"it declares {count} vectors of {dim} numbers (limit: {MAX_DIM:,})")


def check_count(declared: int, found: int, limit: int | None) -> None:
    if found != min(declared, limit or declared):
        usable = min(declared, found)
        remedy = f"; if it is the right file, read its start with --limit {usable}" if found else ""
        raise FileFormatError(f"it declares {declared:,} vectors and contains {found:,}{remedy}")


def warn_of_escapes(words: list[str], encoding: str) -> None:
    if count := sum("\\" in word and bool(ESCAPED_BYTE.search(word)) for word in words):
        cause = f"{count:,} of {len(words):,} words are not {encoding} and are kept escaped"
        warn(f"{cause}, as in caf\\xe9: pass the file's encoding, as in --encoding cp1252")


def has_usual_magnitudes(vectors: np.ndarray) -> np.ndarray:
    """For each row. Text and misaligned floats have magnitudes that no training gives."""
    magnitudes = abs(vectors[..., :32])
    return np.all((magnitudes == 0) | ((magnitudes > 1e-15) & (magnitudes < 1e15)), axis=-1)


def is_misaligned_row(row: bytes) -> bool:
    """Whether a row is the rest of a word that contains a space, and then usual floats."""
    text = match[0] if (match := WORD_REST.match(row)) else b""
    rests = (row[space.end() :] for space in re.finditer(b" ", text))
    return any(has_usual_magnitudes(np.frombuffer(rest, "<f4", len(rest) // 4)) for rest in rests)


def read_binary(chunks: Iterator[bytes], encoding: str, limit: int | None) -> Vectors:
    """After the header: a word, a space, dim little-endian floats, and an optional line feed."""
    first_line, _, chunk = next(chunks).partition(b"\n")
    if not (header := HEADER.fullmatch(first_line.decode("latin-1"))):
        raise FileFormatError("it does not start with the count and size of its vectors")
    count, dim = map(int, header.groups())
    check_shape(count, dim)
    words: list[bytes] = []
    numbers, start, width = bytearray(), 0, 4 * dim  # memory grows as rows arrive
    row_count = min(count, limit or count)
    while len(words) < row_count:
        space = chunk.find(b" ", start)
        if 0 <= space < len(chunk) - width:
            words.append(chunk[start:space])
            start = space + 1 + width
            numbers += chunk[space + 1 : start]
        elif len(chunk) - start < MAX_RECORD_LENGTH and (next_chunk := next(chunks, b"")):
            chunk, start = chunk[start:] + next_chunk, 0
        else:
            break
    vectors, joined = np.frombuffer(numbers, "<f4").reshape(-1, dim), b" ".join(words)
    has_line_feeds = 0 < joined.count(b" \n") == len(words) - 1 or chunk[start:] == b"\n"
    joined = re.sub(rb"(?<![^ ])\n+", b"", joined)
    rest = chunk[start:] + next(chunks, b"")
    has_excess = len(words) == count != limit and rest.strip()
    if has_line_feeds:  # a space in any earlier word puts a line feed within the next one
        is_misaligned = rest[:1] not in (b"", b"\n")
    else:
        indices = np.flatnonzero(~has_usual_magnitudes(vectors))
        is_misaligned = any(is_misaligned_row(vectors[i].tobytes()) for i in indices)
    if has_excess or is_misaligned or b"\n" in joined or b"\0" in joined:
        cause = f"its body is not the {count:,} vectors of {dim} that it declares"
        remedy = "if it has words with spaces, export it as text (binary=False in gensim)"
        raise FileFormatError(f"{cause}; check that it is intact or, {remedy}")
    check_count(count, len(words), limit)
    decoded = joined.decode(encoding, "backslashreplace").split(" ")
    if len(decoded) != len(words):
        raise FileFormatError(f"its words are not {encoding}; check --encoding")
    return decoded, vectors


def parse_numbers(rows: Sequence[str], dim: int) -> np.ndarray | None:
    try:
        block = np.loadtxt(rows, np.float32, comments=None, ndmin=2) if all(rows) else None
    except ValueError:
        return None
    return block if block is not None and block.shape == (len(rows), dim) else None


def parse_line(number: int, line: str, dim: int) -> tuple[str, np.ndarray]:
    """The last dim fields are the numbers, so the word may be empty or contain spaces."""
    fields = line.rsplit(None, dim)
    if len(fields) == dim and line[0].isspace():
        fields.insert(0, line[: len(line) - len(line.lstrip())][:-1])
    row = parse_numbers([" ".join(fields[1:])], dim)
    if row is None:
        raise FileFormatError(f"line {number} is not a word and {dim} numbers")
    return fields[0].strip(" \t"), row


def parse_block(block: Sequence[tuple[int, str]], dim: int) -> tuple[Sequence[str], np.ndarray]:
    """Parse the numbers of all lines in one call or, if that fails, line by line."""
    records = [record.groups() if (record := RECORD.match(line)) else ("", "") for _, line in block]
    words, rows = zip(*records, strict=True)
    if (matrix := parse_numbers(rows, dim)) is not None:
        return words, matrix
    words, rows = zip(*(parse_line(number, line, dim) for number, line in block), strict=True)
    return words, np.concatenate(rows)


def count_trailing_numbers(line: str) -> int:
    fields = (record[2] if (record := RECORD.match(line)) else line).split()
    return len(list(itertools.takewhile(NUMBER.fullmatch, reversed(fields))))


def is_column_header(line: str, later_line: str, dim: int) -> bool:
    """Whether a line numbers the columns, as pandas does."""
    fields = line.replace('"', "").split() or [""]
    numbers = [int(field) for field in fields[-dim:] if re.fullmatch("[0-9]{1,9}", field)]
    is_named = fields[0].lower() in ("word", "words", "token", "term", "index", "key")
    is_unlike_a_vector = dim > 4 and "." in later_line[-50:]
    is_ascending = len(numbers) == dim and numbers == sorted(set(numbers))
    return is_ascending and (is_named or is_unlike_a_vector)


def read_text(chunks: Iterator[bytes], encoding: str, limit: int | None) -> Vectors:
    """A word and its numbers a line. Memory grows as lines arrive, whatever the header says."""
    text = decoding.decode_chunks(chunks, encoding, "backslashreplace")
    text = itertools.chain([next(text).removeprefix("\ufeff")], text)
    all_lines = enumerate(decoding.generate_lines(text, MAX_RECORD_LENGTH), 1)
    lines = ((number, line) for number, line in all_lines if line.strip())
    first = list(itertools.islice(lines, 10))
    if not first:
        raise FileFormatError("it is empty")
    if header := HEADER.fullmatch(first[0][1]):
        count, dim = map(int, header.groups())
        check_shape(count, dim)
    else:  # GloVe
        dim = statistics.mode(count_trailing_numbers(line) for _, line in first)
        if not 1 <= dim <= MAX_DIM:
            raise FileFormatError(f"line {first[0][0]} is neither a header nor a word and numbers")
        if is_column_header(first[0][1], first[-1][1], dim):
            warn(f"skipped line {first.pop(0)[0]}, a header row")
    words: list[str] = []
    numbers = bytearray()
    records = itertools.islice(itertools.chain(first[bool(header) :], lines), limit)
    for block in itertools.batched(records, 20, strict=False):
        block_words, matrix = parse_block(block, dim)
        words += block_words
        numbers += matrix.tobytes()
    if header and words[count:] != ["<unk>"]:  # GloVe's header does not count this last row
        check_count(count, len(words), limit)
    if not header and all(ENDS_IN_DECIMAL.search(word[-50:]) for word in words):
        raise FileFormatError("its lines start with numbers; start each with a word and a space")
    spaced = [word for word in words if " " in word or "\t" in word]
    if spaced and all(ENDS_IN_DECIMAL.search(word[-50:]) for word in spaced):
        raise FileFormatError(f"the line that starts {spaced[0][:50]!r} has over {dim} numbers")
    return words, np.frombuffer(numbers, np.float32).reshape(-1, dim)


def format_rows(vectors: np.ndarray, separator: bytes) -> Iterator[bytes]:
    """Nine digits restore every float32 exactly."""
    pattern = separator.join([b"%.9g"] * vectors.shape[1]) + b"\n"
    return (pattern % tuple(row.tolist()) for row in vectors)


def write_word2vec(file: IO, words: list[str], vectors: np.ndarray, binary: bool) -> None:
    file.write(b"%d %d\n" % vectors.shape)
    floats = vectors.astype("<f4", copy=False)
    rows = (row.tobytes() + b"\n" for row in floats) if binary else format_rows(vectors, b" ")
    file.writelines(word.encode() + b" " + row for word, row in zip(words, rows, strict=True))


def write_projector(file: IO, label_file: IO, words: list[str], vectors: np.ndarray) -> None:
    """The Projector takes no header over one column of labels, and skips a blank label."""
    file.writelines(format_rows(vectors, b"\t"))
    for word in words:
        is_visible = any(char.isprintable() and char != " " for char in word)
        label = word if is_visible else "".join(f"\\u{ord(char):04x}" for char in word)
        label_file.write(label.replace("\t", "\\t").encode() + b"\n")
