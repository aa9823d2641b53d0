"""Extract one field from each record of a JSON, JSON Lines, CSV or TSV file."""

import ast
import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from word2vec_jax import limits
from word2vec_jax.errors import FileFormatError, InputError, warn

DELIMITERS = {".csv": ",;\t|", ".tsv": "\t"}
JSON_REMEDY = 'write a record on each line, as jq -c or to_json(orient="records", lines=True) do'
QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
NUMPY_SCALAR = re.compile(rf"np\.\w+\(({QUOTED}|[^()]*)\)")  # as in np.str_('mug')
LIST_CELL = re.compile(r"[\[({]((?:%s|[^][(){}])*+)[])}]" % QUOTED)  # noqa: UP031


@dataclass
class RecordCounts:
    """The JSON records of a whole corpus."""

    total: int = 0
    missing: int = 0  # those in which the field is absent or null
    names: Iterable[str] = ()  # the non-null fields of the first of those


def suggest_fields(names: Iterable[str]) -> str:
    listed = ", ".join(repr(name[:50]) for name in itertools.islice(names, 50)) or "none"
    return f"pass --field with one of the fields ({listed}), or --plain to read all as plain text"


def check_record_counts(counts: RecordCounts, field: str) -> None:
    subject = f"{counts.missing:,} of {counts.total:,} records"
    summary = f"{subject} have no field {field!r} (absent or null)"
    if 2 * counts.missing > counts.total:
        raise InputError(f"{summary}: {suggest_fields(counts.names)}")
    if counts.missing:
        warn(f"{summary}, and are skipped")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def parse_json_records(lines: Iterator[str], suffix: str) -> Iterable[tuple[str, Any]]:
    """Each record, with its position. They are one on each line, or else in one JSON value."""
    numbered_lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = list(itertools.islice(numbered_lines, 2))
    all_lines = itertools.chain(first, numbered_lines)
    value = parse_json(first[0][1]) if first else {}
    may_have_token_lists = len(first) > 1 or suffix in (".jsonl", ".ndjson")
    is_flat_list = isinstance(value, list) and not any(isinstance(v, dict | list) for v in value)
    if isinstance(value, dict) or (may_have_token_lists and is_flat_list):
        return ((f"line {number}", parse_json(line)) for number, line in all_lines)
    value = parse_json("".join(limits.collect_text((line for _, line in all_lines), JSON_REMEDY)))
    values = value if isinstance(value, list) else [value]
    return ((f"record {number}", record) for number, record in enumerate(values, 1))


def join_tokens(value: Any) -> Any:
    """An array of strings is a list of tokens. Underscores keep one with spaces whole."""
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return " ".join("_".join(token.split()) for token in value)
    return value


def read_json(lines: Iterator[str], field: str, suffix: str, counts: RecordCounts) -> Iterator[str]:
    for position, record in parse_json_records(lines, suffix):
        counts.total += 1
        record = {field: record} if isinstance(record, list) else record
        if not isinstance(record, dict):
            raise FileFormatError(f"{position} is not a JSON object; {JSON_REMEDY}")
        if record.get(field) is None:
            counts.missing += 1
            counts.names = counts.names or [name for name in record if record[name] is not None]
        elif isinstance(text := join_tokens(record[field]), str):
            yield text
        else:
            cause = f"{field!r} in {position} is not a string or an array of strings"
            raise FileFormatError(f"{cause}; check --field, write ids as strings, or {JSON_REMEDY}")


def find_header(lines: list[str], field: str, delimiters: str) -> tuple[int, str, list[str], int]:
    """The header's line index, delimiter and names, and the index of the column field."""
    max_width = 0
    for index, line in enumerate(lines):
        delimiter = max(delimiters, key=line.count)
        names = [name.strip() for name in next(csv.reader(lines[index:], delimiter=delimiter))]
        width = max((i for i, name in enumerate(names, 1) if name), default=0)
        is_wider = width > max_width and not line.strip('"').startswith("sep=")
        matches = [name for name in names if name.lower() == field.lower()]
        if matches and (is_wider or field != "text"):  # a row below the header may contain "text"
            return index, delimiter, names, names.index(field if field in names else matches[0])
        max_width = width if is_wider else max_width
    first_line = next(filter(str.strip, lines), "")  # a later line may be a data row
    names = next(csv.reader([first_line], delimiter=max(delimiters, key=first_line.count)))
    raise FileFormatError(f"it has no field {field!r}; {suggest_fields(map(str.strip, names))}")


def parse_tsv_rows(lines: Iterator[str], width: int) -> Iterator[list[str]]:
    """Some programs quote TSV cells as in CSV, and others write quotation marks as text."""
    [lines] = itertools.tee(lines, 1)
    for line in lines:
        cells = line.split("\t")
        try:
            row = next(csv.reader([line], delimiter="\t", strict=True))
            yield cells if len(cells) == width != len(row) else row
        except csv.Error as error:
            # A quote is text if it ends within a cell, or if the next line is another row.
            next_cells = next(filter(str.strip, itertools.tee(lines, 1)[0]), line).split("\t")
            is_full = len(cells) == width == len(next_cells)
            is_row = next_cells[0].isdigit() if cells[0].isdigit() else is_full  # may be numbered
            if "end of data" not in str(error) or is_row:
                yield cells
            else:
                yield next(csv.reader(itertools.chain([line], lines), delimiter="\t", strict=True))


def unquote_item(item: str) -> str:
    """Decode the escapes of JSON or Python."""
    with suppress(SyntaxError):
        if "\\" in item:
            return parse_json(item) or ast.literal_eval(item)
    return item[1:-1]


def parse_list_cell(cell: str) -> list[str] | None:
    """The items of a printed list, tuple, set or NumPy array, or None for any other text."""
    if not (match := LIST_CELL.fullmatch(NUMPY_SCALAR.sub(r"\1", cell.strip()))):
        return None
    unquoted = r"[^\s,][^,]*" if "," in match[1] else r"\S+"
    items = re.findall(f"({QUOTED})|({unquoted})", match[1])
    return [unquote_item(quoted) if quoted else item for quoted, item in items]


def read_column(lines: Iterator[str], field: str, suffix: str) -> Iterator[str]:
    """The non-blank cells. If the first 100 are all lists, each list stands for its tokens."""
    cells = filter(str.strip, read_cells(lines, field, suffix))
    first = list(itertools.islice(cells, 100))
    has_lists = all(parse_list_cell(cell) is not None for cell in first)
    for cell in itertools.chain(first, cells):
        tokens = parse_list_cell(cell) if has_lists else None
        yield cell if tokens is None else join_tokens(tokens)


def read_cells(lines: Iterator[str], field: str, suffix: str) -> Iterator[str]:
    csv.field_size_limit(limits.MAX_TEXT_LENGTH)
    lines = (line + "\n" for line in lines)  # a quoted cell may span lines
    first = list(itertools.islice(lines, limits.MAX_TITLE_ROWS + 1))
    index, delimiter, names, column = find_header(first, field, DELIMITERS.get(suffix, "\t,;|"))
    body = itertools.chain(first[index:], lines)
    rows: Iterator[list[str]] = csv.reader(body, delimiter=delimiter, strict=True)
    if delimiter == "\t":
        rows = parse_tsv_rows(body, len(names))
    number = 0
    try:
        for number, row in enumerate(rows):
            if number and any(map(str.strip, row)):
                if len(row) <= column or any(map(str.strip, row[len(names) :])):
                    cause = f"record {number} has {len(row)} fields and the header has {len(names)}"
                    raise FileFormatError(f"{cause}; quote the cells that contain {delimiter!r}")
                yield row[column]
    except csv.Error as error:
        message = f"record {number + 1} is malformed ({error}); fix its quotes"
        raise FileFormatError(message) from None
