"""The words for one row of the card and for the conditions over a block, and the reading of those words."""

import math
import re
from collections.abc import Iterable, Sequence

from pellucid.network.conditions import Blank, Category, Code, Condition, Ramp, Step
from pellucid.rules import wording
from pellucid.scorecard.card import Cell
from pellucid.table.schema import Column

OTHER = "any other"
ANY = "any value"
_OWN_WORDS = re.compile(r"(?i)(?:blank|any other|any value|start|or .*|not .*|other than .*|one of .*|.* or blank.*)")
# What a spreadsheet would turn into a number, a date or a truth value.
_CONVERTED = re.compile(r"(?i)true|false|.*\d.*|\W.*")
_ITEM = re.compile(r'\s*("(?:[^"]|"")*"|[^,]+)\s*(?:,|$)')


def quoted(value: str, for_sheet: bool = False) -> str:
    """Quote a value that could be taken for two, or for one of the card's own words."""
    if (
        re.search(r'[,;"]|\s\s|^\s|\s$', value)
        or _OWN_WORDS.fullmatch(value)
        or (for_sheet and _CONVERTED.fullmatch(value))
    ):
        return '"' + value.replace('"', '""') + '"'
    return value


def unquoted(item: str) -> str:
    return item[1:-1].replace('""', '"') if len(item) > 1 and item[0] == item[-1] == '"' else item


def items(text: str) -> list[str]:
    """Split a list of values at the commas outside quotes, which stay on."""
    return [item for match in _ITEM.finditer(text) if (item := match[1].strip())]


def listed(values: Iterable[str], for_sheet: bool = False) -> str:
    return ", ".join(quoted(value, for_sheet) for value in values)


def others(cell: Cell, column: Column) -> list[str]:
    """The known values that fall under "any other"."""
    named = set(cell.values)
    return [level for level in column.levels if level not in named]


def cell_text(cell: Cell, column: Column, for_sheet: bool = False, most_others: int | None = None) -> str:
    if cell.kind == "values":
        return listed(cell.values, for_sheet)
    if cell.kind == "other":
        known = others(cell, column)
        shown = known if most_others is None or len(known) <= most_others else []
        return f"{listed(shown, for_sheet)}, or {OTHER}" if shown else OTHER
    if cell.kind == "blank" or cell.kind == "code":
        return "blank" if cell.high is None else f"code {wording.number(cell.high)}"
    over = "after" if column.kind == "date" else "over"
    ends = ((over, cell.low), ("up to", cell.high))
    return ", ".join(f"{word} {wording.cell(x, column)}" for word, x in ends if x is not None) or ANY


def test_text(test: Condition, column: Column, name: str) -> str:
    """Say when a block applies, as in "Age is up to 8 or blank"."""
    if isinstance(test, Code):
        return f"{name} is {'not ' * test.negated}code {wording.number(test.code)}"
    codes = [] if isinstance(test, Category) else [f"code {wording.number(code)}" for code in test.special]
    blank = " or ".join(["blank", *codes])
    if isinstance(test, Blank):
        return f"{name} is {'not ' * test.negated}{blank}"
    words, shares = _ordinary_text(test, column), []
    if test.blank == 1:
        words += f" or {blank}"
    elif test.blank:
        shares.append(f"a {blank} gets {wording.number(test.blank)} of the points")
    elif codes:
        words += f" (but not {' or '.join(codes)})"
    if isinstance(test, Ramp):
        zero, full = (wording.cell(x, column) for x in (test.zero, test.full))
        shares.insert(0, f"in part: from none at {zero} to all at {full}")
    return f"{name} is {words}" + (f" ({', and '.join(shares)})" if shares else "")


def _ordinary_text(test: Category | Step | Ramp, column: Column) -> str:
    if isinstance(test, Category):
        values = listed(column.levels[level] for level in test.levels)
        return f"other than {values}" if test.negated else f"one of {values}" if len(test.levels) > 1 else values
    cut = test.cut if isinstance(test, Step) else test.zero
    cell = Cell("range", cut) if test.rising else Cell("range", None, cut)
    return few_text(cell, column) if column.few == (0, 1) and cut == 0 else cell_text(cell, column)


def few_text(cell: Cell, column: Column) -> str:
    """List the values in a range of a column that has only a few."""
    low, high = -math.inf if cell.low is None else cell.low, math.inf if cell.high is None else cell.high
    inside = [value for value in column.few if low < value <= high]
    return flag_text(bool(inside[0])) if column.few == (0, 1) and len(inside) == 1 else ", ".join(map(str, inside))


def flag_text(yes: bool) -> str:
    return "yes (1)" if yes else "no (0)"


def label_of(column: Column) -> str:
    return column.label or (f"{column.name} ({column.unit})" if column.unit else column.name)


def guard_text(guard: Sequence[Condition], columns: Sequence[Column]) -> str:
    """The conditions over a block, by their columns' own names, as an edited card gives them."""
    return "; ".join(test_text(test, columns[test.column], quoted(columns[test.column].name)) for test in guard)
