"""Extract one field from each record of a JSON Lines, CSV or TSV file."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator

from word2vec_jax import limits
from word2vec_jax.errors import FileFormatError


def create_missing_field_error(where: str, field: str, names: Iterable[str]) -> FileFormatError:
    present = ", ".join(repr(name[:50]) for name in itertools.islice(names, 50)) or "none"
    return FileFormatError(f"{where} has no field {field!r}; pass --field one of: {present}")


def read_json_field(lines: Iterator[str], field: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise FileFormatError(f"line {number} is not a JSON object; put one on each line")
        if field not in record:
            raise create_missing_field_error(f"line {number}", field, record)
        if not isinstance(text := record[field], str | None):
            raise FileFormatError(f"{field!r} on line {number} is not a string; check --field")
        yield text or ""


def parse_tsv_row(line: str, lines: Iterator[str]) -> list[str]:
    """Some programs quote TSV cells as in CSV, and others write quotation marks as text."""
    try:
        return next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error as error:
        if "end of data" not in str(error):
            return line.split("\t")
    return next(csv.reader(itertools.chain([line], lines), delimiter="\t", strict=True))


def read_column(lines: Iterator[str], field: str, delimiters: str) -> Iterator[str]:
    """The first row that is not blank is the header, and it selects the delimiter."""
    csv.field_size_limit(limits.MAX_TEXT_LENGTH)
    header = next((line for line in lines if line.strip(delimiters + " ")), "")
    delimiter, number = max(delimiters, key=header.count), 0
    lines = (line + "\n" for line in itertools.chain([header], lines))  # a cell may span lines
    rows: Iterator[list[str]] = csv.reader(lines, delimiter=delimiter, strict=True)
    if delimiter == "\t":
        rows = (parse_tsv_row(line, lines) for line in lines)
    try:
        names = [name.strip() for name in next(rows)]
        if field not in names:  # then in any letter case
            field = next((name for name in names if name.lower() == field.lower()), field)
        if field not in names:
            raise create_missing_field_error("its header", field, names)
        column = names.index(field)
        for number, row in enumerate(rows, 1):
            if any(map(str.strip, row)):
                if len(row) <= column or any(map(str.strip, row[len(names) :])):
                    raise FileFormatError(
                        f"record {number} has {len(row)} fields and the header has {len(names)}; "
                        f"quote the cells that contain {delimiter!r}"
                    )
                yield row[column]
    except csv.Error as error:
        raise FileFormatError(
            f"record {number + 1} is malformed ({error}); fix its quotes"
        ) from None
