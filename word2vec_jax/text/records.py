"""Extract one field from each record of a JSON, JSON Lines, CSV or TSV file."""

import csv
import itertools
import json
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from word2vec_jax import limits
from word2vec_jax.errors import FileFormatError

DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}
MAX_TITLE_ROWS = 10  # above a header


def create_missing_field_error(field: str, names: Iterable[str]) -> FileFormatError:
    listed = ", ".join(repr(name[:50]) for name in itertools.islice(names, 50)) or "none"
    return FileFormatError(
        f"it has no field {field!r}; pass --field with one of its fields ({listed}), "
        "or --plain to read the whole file as plain text"
    )


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def parse_json_records(lines: Iterator[str]) -> Iterable[tuple[str, Any]]:
    """Each record, with its position. They are one on each line, or else in one JSON value."""
    numbered_lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = list(itertools.islice(numbered_lines, 1))
    all_lines = itertools.chain(first, numbered_lines)
    if all(isinstance(parse_json(line), dict) for _, line in first):
        return ((f"line {number}", parse_json(line)) for number, line in all_lines)
    remedy = "write one JSON object on each line"
    value = parse_json("".join(limits.collect_text((line for _, line in all_lines), remedy)))
    values = value if isinstance(value, list) else [value]
    return ((f"record {number}", record) for number, record in enumerate(values, 1))


def read_json_field(lines: Iterator[str], field: str) -> Iterator[str]:
    names, missing_count, found_count = dict[str, Any](), 0, 0
    for position, record in parse_json_records(lines):
        if not isinstance(record, dict):
            raise FileFormatError(f"{position} is not a JSON object; fix it, or pass --plain")
        if field not in record:  # some writers omit a null
            names, missing_count = names or record, missing_count + 1
        elif isinstance(text := record[field], str | None):
            found_count += 1
            yield text or ""
        else:
            raise FileFormatError(f"{field!r} in {position} is not a string; check --field")
    if missing_count and not found_count:
        raise create_missing_field_error(field, names)
    if missing_count:
        warnings.warn(f"skipped {missing_count:,} records without {field!r}", stacklevel=2)


def split_header(line: str, delimiters: str) -> tuple[list[str], str]:
    """The names in a line, and its most frequent delimiter."""
    delimiter = max(delimiters, key=line.count)
    return [name.strip() for name in next(csv.reader([line], delimiter=delimiter), [])], delimiter


def find_header(lines: list[str], field: str, delimiters: str) -> tuple[int, int]:
    """The indices of the header line and of its column field. Any titles have fewer cells."""
    widest: list[str] = []
    for index, line in enumerate(lines):
        names = [] if line.strip('"').startswith("sep=") else split_header(line, delimiters)[0]
        if any(names) and sum(map(bool, widest)) < max(sum(map(bool, names)), 2):
            if matches := [name for name in names if name.lower() == field.lower()]:
                return index, names.index(field if field in names else matches[0])
            widest = names
    raise create_missing_field_error(field, widest)


def parse_tsv_rows(lines: Iterator[str], width: int) -> Iterator[list[str]]:
    """Some programs quote TSV cells as in CSV, and others write quotation marks as text."""
    [lines] = itertools.tee(lines, 1)
    for line in lines:
        cells = line.split("\t")
        try:
            row = next(csv.reader([line], delimiter="\t", strict=True))
            yield cells if len(cells) == width != len(row) else row
        except csv.Error as error:
            # A quote is text if it ends within a cell, or if the row and the next are complete.
            next_line = next(filter(str.strip, itertools.tee(lines, 1)[0]), line)
            if "end of data" not in str(error) or len(cells) == width == next_line.count("\t") + 1:
                yield cells
            else:
                yield next(csv.reader(itertools.chain([line], lines), delimiter="\t", strict=True))


def read_column(lines: Iterator[str], field: str, suffix: str) -> Iterator[str]:
    csv.field_size_limit(limits.MAX_TEXT_LENGTH)
    first = list(itertools.islice(lines, MAX_TITLE_ROWS + 1))
    delimiters = DELIMITERS.get(suffix, "\t,;")
    header_index, column = find_header(first, field, delimiters)
    names, delimiter = split_header(first[header_index], delimiters)
    body = (line + "\n" for line in itertools.chain(first[header_index + 1 :], lines))
    rows: Iterator[list[str]] = csv.reader(body, delimiter=delimiter, strict=True)
    if delimiter == "\t":
        rows = parse_tsv_rows(body, len(names))
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            if any(map(str.strip, row)):
                if len(row) <= column or any(map(str.strip, row[len(names) :])):
                    raise FileFormatError(
                        f"record {number} has {len(row)} fields and the header has {len(names)}; "
                        f"quote the cells that contain {delimiter!r}"
                    )
                yield row[column]
    except csv.Error as error:
        message = f"record {number + 1} is malformed ({error}); fix its quotes"
        raise FileFormatError(message) from None
