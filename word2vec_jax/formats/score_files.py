"""Read score files: analogy questions, and word pairs that people have rated."""

import csv
import math
import re
from collections.abc import Sequence

from word2vec_jax import limits
from word2vec_jax.errors import FileFormatError, warn
from word2vec_jax.schemas import Task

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

type Row = tuple[int, list[str]]  # a line's number and fields


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == " " or len(line) > 10_000:
        return line.split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    fields = [cell.strip() for cell in cells]
    while fields and not fields[-1]:  # spreadsheets pad short rows
        fields.pop()
    return fields


def split_fields(line: str) -> list[str]:
    """Split at whichever delimiter gives three or four fields, or else at spaces."""
    for delimiter in "\t;,":
        if delimiter in line:
            fields = split_line(line, delimiter)
            if len(fields) in (0, 3, 4) or fields[0].startswith((":", "#")):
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

    def match_columns(pattern: str) -> list[int]:
        return [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]

    if names == ["a", "a", "b", "b"]:  # a, a*, b, b*
        return [0, 1, 2, 3]
    words = [columns[0] for pattern in WORD_COLUMNS if len(columns := match_columns(pattern)) == 1]
    if len(words) == 4:
        return words + match_columns(SECTION_COLUMN)[:1]
    ratings = match_columns(RATING_COLUMNS[0]) or match_columns(RATING_COLUMNS[1])
    # Without a known rating column, left right up down is an item and not a header.
    is_item = (len(names) == 4 and all(names)) or any(map(NUMBER.fullmatch, header))
    if len(words) != 2 or (is_item and not ratings):
        return []
    ratings = ratings or [column for column in range(len(names)) if column not in words]
    if len(ratings) > 1:
        listed = ", ".join(header[column] for column in ratings)
        raise FileFormatError(f"the rating may be any of {listed}; name only one column 'score'")
    return words + ratings if ratings else []


def split_rows(lines: list[tuple[int, str]]) -> tuple[list[Row], list[str]]:
    """The rows, and the names of the columns that they keep if there is a header."""
    for position, (_, header) in enumerate(lines[: limits.MAX_TITLE_ROWS + 1]):
        for delimiter in "\t;, ":
            names = split_line(header, delimiter)
            if not (columns := find_columns(names)):
                continue
            for number, _ in lines[:position]:
                warn(f"skipped line {number}, which is above the header")
            rows = []
            for number, line in lines[position + 1 :]:
                fields = split_line(line, delimiter)
                if max(columns) < len(fields) <= len(names):
                    rows.append((number, [fields[column] for column in columns]))
                elif len(names) == len(columns) or len(fields) == 1:  # a section, or an error
                    rows.append((number, split_fields(line)))
                else:
                    cause = f"line {number} does not match the header"
                    raise FileFormatError(f"{cause}; give it {len(names)} fields")
            return rows, [names[column] for column in columns]
        if header.startswith(":") or parse_rating(split_fields(header)) is not None:
            break
    return [(number, split_fields(line)) for number, line in lines], []


def is_title(fields: list[str], later_words: set[str]) -> bool:
    """Whether an invalid row above the data is a title or an unknown header, not a faulty item."""
    has_bad_rating = len(fields) >= 3 and MISSING_VALUE.fullmatch(fields[2])
    return not (has_bad_rating or later_words.intersection(fields[:2]))


def parse_task(text: str) -> Task:
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        fields = split_fields(line := line.strip(" "))
        if fields and not fields[0].startswith("#"):
            lines.append((number, line))
        elif parse_rating(fields) is not None and fields[0][1:2].strip():
            warn(f"skipped line {number} as a comment: it starts with #")
    rows, columns = split_rows(lines)
    question_sizes = (4, 5) if columns else (4,)  # a header may name a section column
    pair_count = sum(parse_rating(fields) is not None for _, fields in rows)
    question_count = sum(len(fields) in (4, 5) and fields[0][:1] != ":" for _, fields in rows)
    is_pairs = 2 * pair_count > question_count
    items: list[Sequence] = []
    sections, section = [], ""
    for position, (number, fields) in enumerate(rows):
        if is_pairs and all(fields) and (rating := parse_rating(fields)) is not None:
            items.append((*fields[:2], rating))
        elif not is_pairs and len(fields) in question_sizes and all(fields) and fields[0] != ":":
            items.append(fields[:4])
            sections.append("".join(fields[4:]) or section)
        elif SECTION.match(" ".join(fields)) and (len(fields) < 3 or not is_pairs):
            section = " ".join(" ".join(fields).removeprefix(":").split())
        elif (
            not (items or columns)
            and position < min(limits.MAX_TITLE_ROWS, len(rows) - 1)
            and is_title(fields, {*row[:2] for _, row in rows[position + 1 :]})
        ):
            warn(f"skipped line {number} as a title or header")
        else:
            form = "two words and a number" if is_pairs else "four words (or two and a number)"
            raise FileFormatError(f"line {number} is not {form}; fix it, or start it with #")
    if not items:
        raise FileFormatError("it has nothing to score; pass analogies or rated word pairs")
    if is_pairs:
        return {"kind": "pairs", "items": items, "columns": columns}
    if sum(any(map(NUMBER.fullmatch, item[2:])) for item in items[1:]) > 0.9 * (len(items) - 1):
        raise FileFormatError("it has ratings in four columns; name three word1, word2 and score")
    return Task(kind="analogies", items=tuple(items), sections=tuple(sections), columns=columns)
