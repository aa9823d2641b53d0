"""Read score files: analogy questions, and word pairs that people have rated."""

import csv
import math
import re
import warnings
from collections.abc import Iterator, Sequence

from word2vec_jax.errors import FileFormatError
from word2vec_jax.schemas import Task

MAX_TITLE_ROWS = 10  # above a header
MAX_ROW_LENGTH = 10_000
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*")
MISSING_VALUE = re.compile(r"n/?a|nan|null|none|\W*|[-+.,\d].*", re.IGNORECASE)
SECTION = re.compile(r":(\s|\w|$)")  # not an emoticon
STEMS = "word|term|token|item|concept|w"
# Column names, in lowercase and without punctuation. The first rating pattern takes precedence.
WORD_COLUMNS = (
    rf"({STEMS})[1a]|a|(first|left)(word)?",
    rf"({STEMS})[2b]|b|(second|right)(word)?",
    rf"({STEMS})[3c]|c",
    rf"({STEMS})[4d]|d|target|answer|expected",
)
RATING_COLUMNS = (
    r"simlex(999)?|score|sim|similarity|rating|relatedness|gold|human(mean)?|mean|average|value",
    r"(?!.*(sd|std|dev|var|count)).*(score|similarity|rating|relatedness|mean|avg|average).*",
)
SECTION_COLUMN = r"section|category|relation|type"


type Row = tuple[int, list[str]]  # a line's number and its fields


def split_fields(line: str, delimiters: Sequence[str]) -> list[str]:
    """Split at the first delimiter that occurs twice, or else at whitespace."""
    for delimiter in delimiters:
        if line.count(delimiter) >= 2 and len(line) < MAX_ROW_LENGTH:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            fields = [cell.strip() for cell in cells]
            while fields and not fields[-1]:  # spreadsheets pad short rows
                fields.pop()
            return fields
    return line.split()


def parse_rating(fields: Sequence[str]) -> float | None:
    """The number that ends a word pair's row. It may have a decimal comma."""
    try:
        rating = float(fields[2].replace(",", ".")) if len(fields) == 3 else math.nan
    except ValueError:
        return None
    return rating if math.isfinite(rating) else None


def find_columns(header: list[str]) -> list[int]:
    """The columns of two words and a rating, or of four words and any section; else none."""
    names = [re.sub(r"[\W_]", "", name.lower()) for name in header]

    def match(pattern: str) -> list[int]:
        return [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]

    if names == ["a", "a", "b", "b"]:  # a, a*, b, b*
        return [0, 1, 2, 3]
    words = [columns[0] for pattern in WORD_COLUMNS if len(columns := match(pattern)) == 1]
    if len(words) == 4:
        return words + match(SECTION_COLUMN)[:1]
    ratings = match(RATING_COLUMNS[0]) or match(RATING_COLUMNS[1])
    if len(words) != 2 or (not ratings and any(map(NUMBER.fullmatch, header))):
        return []
    ratings = ratings or [column for column in range(len(names)) if column not in words]
    if len(ratings) > 1:
        listed = ", ".join(header[column] for column in ratings)
        raise FileFormatError(f"the rating may be any of {listed}; name only one column 'score'")
    return words + ratings if ratings else []


def read_rows(text: str) -> Iterator[Row]:
    """Yield the rows that are neither blank nor comments."""
    delimiters = ["\t", *sorted(";,", key=text.count, reverse=True)]
    for number, line in enumerate(text.split("\n"), 1):
        fields = split_fields(line.strip(" "), delimiters)
        if fields and not fields[0].startswith("#"):
            yield number, fields
        elif parse_rating(fields) is not None and fields[0][1:2].strip():
            warnings.warn(f"skipped line {number} as a comment: it starts with #", stacklevel=2)


def split_header(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """The rows below the header, with only its known columns, and the names of those."""
    for position, (_, header) in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        if header[0].startswith(":") or parse_rating(header) is not None:
            break
        if not (columns := find_columns(header)):
            continue
        for number, _ in rows[:position]:
            warnings.warn(f"skipped line {number}, which is above the header", stacklevel=2)
        body = rows[position + 1 :]
        for number, fields in body:
            if max(columns) < len(fields) <= len(header):
                fields[:] = [fields[column] for column in columns]
            elif not SECTION.match(" ".join(fields)):
                raise FileFormatError(f"line {number} does not match the header; fix its columns")
        return body, [header[column] for column in columns]
    return rows, []


def parse_task(text: str) -> Task:
    rows, columns = split_header(list(read_rows(text)))
    question_size = max(len(columns), 4)  # a fifth column names the section
    pair_count = sum(parse_rating(fields) is not None for _, fields in rows)
    is_pairs = 2 * pair_count > sum(len(f) == question_size and f[0] != ":" for _, f in rows)
    items: list[Sequence] = []
    sections, section = [], ""
    for position, (number, fields) in enumerate(rows):
        may_be_title = not (items or columns) and position < min(MAX_TITLE_ROWS, len(rows) - 1)
        if is_pairs and all(fields) and (rating := parse_rating(fields)) is not None:
            items.append((*fields[:2], rating))
        elif not is_pairs and len(fields) == question_size and all(fields) and fields[0] != ":":
            items.append(fields[:4])
            sections.append("".join(fields[4:]) or section)
        elif SECTION.match(" ".join(fields)) and (len(fields) < 3 or not is_pairs):
            section = " ".join(" ".join(fields).removeprefix(":").split())
        elif may_be_title and not any(map(MISSING_VALUE.fullmatch, fields[2:3])):
            warnings.warn(f"skipped line {number} as a title or header", stacklevel=2)
        else:
            form = "two words and a number" if is_pairs else "four words (or two and a number)"
            raise FileFormatError(f"line {number} is not {form}; fix it, or start it with #")
    if not items:
        raise FileFormatError("it has nothing to score; pass analogies or rated word pairs")
    if is_pairs:
        return {"kind": "pairs", "items": items}
    if sum(any(map(NUMBER.fullmatch, item[2:])) for item in items[1:]) > 0.9 * (len(items) - 1):
        raise FileFormatError("it has ratings in four columns; name three word1, word2 and score")
    return {"kind": "analogies", "items": tuple(items), "sections": tuple(sections)}
