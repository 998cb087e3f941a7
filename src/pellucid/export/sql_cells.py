"""Reading the user's columns in SQL as the model reads them."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from pellucid.export.forms import listed_spellings, number_form
from pellucid.export.sql_dialects import filled, whens
from pellucid.export.sql_numbers import read_number
from pellucid.export.sql_query import Query, Sql, composed
from pellucid.spec import Spec
from pellucid.table.categories import TRUTH_VALUES, fold, has_truths, match_levels, tidy
from pellucid.table.schema import Column

_KEEPS_TEXT = "'"  # what a spreadsheet puts before digits


def read_cell(query: Query, spec: Spec, index: int) -> Sql:
    """A double, or a category's text without padding. A blank is NULL."""
    column = spec.columns[index]
    if column.kind == "category":
        return _read_category(query, column)
    if column.kind == "number":
        return read_number(query, column.name, number_form(spec, index))
    stored, message = query.stored(column.name), f"Column {column.name} needs dates as YYYY-MM-DD, but has "
    return query.cell(column.name, query.dialect.quantity(stored, filled(query.dialect.date, stored), message))


def _read_category(query: Query, column: Column) -> Sql:
    dialect, stored = query.dialect, query.stored(column.name)
    text = dialect.text.format(x=stored)
    branches = [(dialect.is_nan.format(x=stored), "NULL")] if dialect.is_nan else []
    if len(set(map(tidy, column.levels))) == len(column.levels):
        inner = dialect.text.format(x=f"substr({text}, 3, length({text}) - 3)")
        branches.append((f"CAST({stored} AS TEXT) LIKE '%=\"%' AND {text} LIKE '=\"%\"'", f"NULLIF({inner}, '')"))
    plain = f"NULLIF({text}, '')"
    return query.cell(
        column.name, "\n      ".join(["CASE", *whens(branches), f"ELSE {plain} END"]) if branches else plain
    )


def has_level(query: Query, column: Column, levels: Sequence[int]) -> Sql:
    """Test a category by its spelling or, for codes and truth values, by the number that it spells."""
    dialect, cell = query.dialect, _read_category(query, column)
    spellings = [text for level in levels for text in listed_spellings(column, level)]
    if _ignores_case(column):
        # Beyond ASCII each engine lowers letters in its own way, so it must lower both sides.
        collation = ' COLLATE "C"' if dialect.name == "postgres" else ""
        listed = [
            dialect.string(text.lower()) if text.isascii() else f"lower({dialect.string(text)}{collation})"
            for text in spellings
        ]
        test = f"lower({cell.text}) IN ({', '.join(dict.fromkeys(listed))})"
    else:
        test = f"{cell.text} IN ({', '.join(map(dialect.string, spellings))})"
    if not (codes := _codes(column, levels)):
        return composed(test, [cell])
    code = _read_code(query, column)
    return composed(f"({test} OR {code.text} IN ({', '.join(map(dialect.operand, codes))}))", [cell, code])


def _ignores_case(column: Column) -> bool:
    return not column.exact and len(set(map(fold, column.levels))) == len(column.levels)


def _codes(column: Column, levels: Sequence[int]) -> list[float]:
    """The numbers that mean one of these levels however they are written."""
    numbers = {0.0, 1.0}
    for level in levels:
        with suppress(ValueError):
            numbers.add(float(column.levels[level]))
    ordered = sorted(number for number in numbers if abs(number) < 2**53)
    unusual = [f"{Decimal(repr(number)):f}e0" for number in ordered]
    return [number for number, level in zip(ordered, match_levels(column, unusual), strict=True) if level in levels]


def _read_code(query: Query, column: Column) -> Sql:
    cell = _read_category(query, column)
    words = TRUTH_VALUES.items() if has_truths(column.levels) else ()
    truths = " ".join(f"WHEN '{word}' THEN {value}" for word, value in words)
    digits = f"ltrim({cell.text}, {query.dialect.string(_KEEPS_TEXT)})"
    code = " ".join(["CASE", *whens(filled(query.dialect.code, digits)), "END"])
    code = f"CASE lower({cell.text}) {truths}\n      ELSE {code} END" if truths else code
    return query.reading(f"{column.name} as a code", composed(code, [cell]))
