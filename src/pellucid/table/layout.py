"""Where the table lies in a file's first rows: titles, the header, a row of units, the columns in use."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from pellucid.errors import PellucidError, counted
from pellucid.table.numbers import is_blank, is_number

Row: TypeAlias = list[str]

MAX_COLUMNS = 20_000
COMMENT_STARTS = ("#", "//", "```")
_MAX_TITLE_ROWS = 30
_MAX_FACTS = 4  # lines such as "Year,2024" above a table that is no wider than they are
_SAMPLE_ROWS = 60
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b")
_UNIT = re.compile(r"[(\[].*[)\]]")

log = logging.getLogger("pellucid")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    positions: list[int]  # of the named columns within a row
    start: int  # rows before the first row of data
    header: Row | None  # as written


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise PellucidError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep only those that you need."
        )


def check_names(names: Sequence[str]) -> None:
    check_width(len(names))
    for name, count in Counter(names).items():
        if count > 1:
            places = " and ".join([str(place) for place, other in enumerate(names, 1) if other == name][:2])
            raise PellucidError(
                f"The column name {name!r} is repeated (columns {places}). Give each column its own name or, "
                "if the file has no header, pass --no-header (header=False)."
            )


def filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


def is_comment(row: Row, width: int) -> bool:
    """Tell a remark from a row that merely starts with #1 or #ff0000, which has all of its cells."""
    if width < 2 or not row or not row[0].lstrip().startswith(COMMENT_STARTS):
        return False
    return len(row) < width or (row[0].startswith("# ") and filled(row) == [0])


def find_layout(head: list[Row], header: bool | None, skip_rows: int | None, known: Sequence[str]) -> Layout:
    """Lay out a table from its first rows. ``known`` names that the header is expected to hold settle any doubt."""
    check_width(max(map(len, head), default=0))
    lines = [line for line in range(skip_rows or 0, len(head)) if filled(head[line])]
    if not lines:
        raise PellucidError(
            "The file is empty" + (f" after the {counted(skip_rows, 'row')} skipped." if skip_rows else ".")
        )
    width = Counter(len(head[line]) for line in reversed(lines)).most_common(1)[0][0]
    lines = [line for line in lines if not is_comment(head[line], width - 1) and not _is_remark(head[line])] or lines
    top = None if header is False else _line_naming(head, lines[:1] if skip_rows is not None else lines, known)
    if top is not None:
        header = True
    else:
        top = lines[0] if skip_rows is not None else _first_line(head, lines, width)
    below = [head[line] for line in lines if line > top]
    if header is None:
        unnamed = bool(known) and all(re.fullmatch(r"column_\d+", name) for name in known)
        header = not unnamed and _is_header(head[top], below)
    if skip_rows is None and (n_titles := sum(bool(filled(row)) for row in head[:top])):
        log.info(f"Skipped {counted(n_titles, 'line')} above the table.")
    if not header:
        return _without_header([head[top], *below], top, known)
    start = top + 1
    if below and _is_units(below[0], below[1:]):
        log.info("Skipped the row of units under the header.")
        start = lines[lines.index(top) + 1] + 1
        below = below[1:]
    above = head[top - 1] if top and skip_rows is None else []
    return _with_header(head[top], above, below, start)


def _is_remark(row: Row) -> bool:
    """Tell a comment that happens to hold delimiters from a header such as "# of rooms,price"."""
    return (
        row[0].startswith("# ")
        and (filled(row) == [0] or all(cell[:1] in ("", " ") for cell in row[1:]))
        and len(row) > 1
    )


def _line_naming(head: list[Row], lines: list[int], known: Sequence[str]) -> int | None:
    names = set(known)
    matches = {line: len(names.intersection(map(_name, head[line]))) for line in lines[:_MAX_TITLE_ROWS]}
    best = max(matches, key=matches.__getitem__)
    return best if 2 * matches[best] > len(names) else None


def _first_line(head: list[Row], lines: list[int], width: int) -> int:
    """Pass over titles, which fill few columns, and over the lesser of several rows of labels."""
    body = [head[line] for line in lines[len(lines) // 2 :][:_SAMPLE_ROWS]]
    n_used = len({position for row in body for position in filled(row)})
    wide = [line for line in lines[:_SAMPLE_ROWS] if _spans(head[line], n_used) and len(head[line]) >= width - 1]
    if not wide or wide[0] > lines[:_MAX_TITLE_ROWS][-1]:
        return lines[0]
    top = wide[0]
    numeric = _number_columns(body)
    n_data = 0
    for line in wide[1:_MAX_TITLE_ROWS]:
        row, n_filled = head[line], len(filled(head[top]))
        n_data += any(_is_value(_cell(row, position)) for position in numeric)
        if n_filled >= n_used and (n_data > _MAX_FACTS or _shares_a_word(row, head[line + 1 : line + _SAMPLE_ROWS])):
            break
        apart = not filled(head[line - 1])
        labels = all(_is_word(_cell(row, position)) for position in numeric or filled(row))
        better = len(filled(row)) > n_filled or (apart and bool(numeric) and len(filled(row)) == n_filled)
        if labels and better and (numeric or apart) and not _is_units(row, body):
            top = line
    return top


def _spans(row: Row, n_used: int) -> bool:
    """Tell a row that fills most columns, or both but for the empty corner over the names of the rows."""
    return 2 * len(filled(row)) > n_used or (len(row) == n_used == 2 and filled(row) == [1])


def _shares_a_word(row: Row, below: list[Row]) -> bool:
    """Tell a row of data by a category that other rows have too."""
    words = [position for position in filled(row) if _is_word(row[position])]
    return any(_cell(other, position) == row[position] for other in below if other != row for position in words)


def _is_header(row: Row, below: list[Row]) -> bool:
    cells = [cell.strip() for cell in row]
    if not below:
        return any(map(_is_word, cells)) and not any(map(is_number, cells))
    numeric = _number_columns(below[:_SAMPLE_ROWS])
    over_numbers = [_cell(cells, position) for position in numeric]
    numbers = [cell for cell in over_numbers if _is_value(cell)]
    n_words = sum(map(_is_word, over_numbers))
    if n_words and (n_words >= len(numbers) or len(set(numbers)) == len(numbers)):
        return True
    columns = {p: [_cell(other, p).strip() for other in below] for p in filled(row) if p not in numeric}
    recurs = [cells[p] in column for p, column in columns.items()]
    if not numbers:
        return 2 * sum(recurs) <= len(recurs) and len(recurs) > 0
    if any(recurs) or len(set(numbers)) < len(numbers):
        return False
    return _numbers_are_names(numbers, [_cell(other, p) for other in below[:_SAMPLE_ROWS] for p in numeric])


def _numbers_are_names(numbers: list[str], values: list[str]) -> bool:
    """Tell years, dates or 0, 1, 2, ... over columns of other numbers from a first row of data."""
    for pattern in (_YEAR.fullmatch, _DATE.match):
        if all(map(pattern, numbers)):
            return 2 * sum(bool(pattern(value.strip())) for value in values) < len(values)
    if len(numbers) < 3 or not all(cell.isdecimal() for cell in numbers):
        return False
    if any(int(b) - int(a) != 1 for a, b in pairwise(numbers)):
        return False
    if not all(value.strip().isdecimal() or is_blank(value) for value in values):
        return True
    raise PellucidError(
        f"The first row ({', '.join(numbers[:3])}, ...) may be column names or data. "
        "Pass --header or --no-header (header=True or header=False)."
    )


def _is_units(row: Row, below: list[Row]) -> bool:
    """Tell a row with no values, but with short words over the number columns and nothing real over the others."""
    numeric = _number_columns(below[:_SAMPLE_ROWS])
    cells = {position: row[position].strip() for position in filled(row) if not is_blank(row[position])}
    plain = {position: cell for position, cell in cells.items() if not _UNIT.fullmatch(cell)}
    if not numeric.intersection(cells) or any(map(_is_value, cells.values())):
        return False
    return all(
        p in numeric and len(cell) <= 12 and not re.search(r"\d\d|\b\d", cell) for p, cell in plain.items()
    ) and (len(row) > 1 or not plain)


def _with_header(header: Row, above: Row, below: list[Row], start: int) -> Layout:
    labels = [_name(cell) for cell in header]
    if len(labels) > 1 and _has_row_names(header, below):
        labels.insert(0, "")
    if len(filled(above)) > 1:  # a name merged over two rows is stored in the upper one
        labels = [label or _name(_cell(above, position)) for position, label in enumerate(labels)]
    used = {position for row in below for position in filled(row)} if "" in labels else set()
    positions = [position for position, label in enumerate(labels) if label or position in used]
    names = [labels[position] or f"column_{place}" for place, position in enumerate(positions, 1)]
    check_names(names)
    return Layout(names, positions, start, header)


def _has_row_names(header: Row, below: list[Row]) -> bool:
    """R writes no name over its row names, so each row is one cell longer than the header."""
    longer = len(below) > 1 and all(len(row) == len(header) + 1 for row in below)
    return longer and any(row[-1].strip() for row in below) and len({row[0] for row in below}) == len(below)


def _without_header(rows: list[Row], start: int, known: Sequence[str]) -> Layout:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    while width > 1 and f"column_{width}" not in known and not any(_cell(row, width - 1).strip() for row in rows):
        width -= 1
    log.info(f"The file has no header, so its columns are named column_1 to column_{width}.")
    return Layout([f"column_{position + 1}" for position in range(width)], list(range(width)), start, None)


def _number_columns(rows: list[Row]) -> set[int]:
    """Give the positions that hold mostly numbers or dates."""
    width = max(map(len, rows), default=0)
    rows = rows[: max(5, 5_000 // max(width, 1))]
    columns = ([cell for row in rows if not is_blank(cell := _cell(row, position))] for position in range(width))
    return {position for position, cells in enumerate(columns) if 2 * sum(map(_is_value, cells)) > len(cells)}


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(_DATE.match(cell.strip()))


def _is_word(cell: str) -> bool:
    return not is_blank(cell) and not _is_value(cell)


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def _name(cell: str) -> str:
    return re.sub(r"\s*[\r\n]\s*", " ", cell.strip().lstrip("\ufeff"))
