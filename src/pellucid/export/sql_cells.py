"""Reading the user's columns in SQL as the model reads them."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from pellucid.export.sql_dialects import whens
from pellucid.export.sql_query import Query, Sql, composed
from pellucid.table.categories import fold, known_spellings, match_levels
from pellucid.table.schema import Column

_HAS_POINT = "CAST({x} AS TEXT) LIKE '%.%'"


def read_cell(query: Query, column: Column) -> Sql:
    """A double, or a category's text without padding. A blank is NULL."""
    dialect, stored = query.dialect, query.stored(column.name)
    if column.kind == "category":
        text = f"NULLIF({dialect.text.format(x=stored)}, '')"
        if dialect.is_nan:
            text = f"CASE WHEN {dialect.is_nan.format(x=stored)} THEN NULL\n      ELSE {text} END"
        return query.cell(column.name, text)
    branches, wanted = (dialect.date, "dates as YYYY-MM-DD") if column.kind == "date" else (dialect.number, "numbers")
    if column.decimal == ",":  # the text 1.234 is over a thousand here, which no engine would see
        branches = tuple((f"NOT ({dialect.is_text} AND {_HAS_POINT}) AND {test}", value) for test, value in branches)
    return query.cell(column.name, dialect.quantity(stored, branches, f"Column {column.name} needs {wanted}, but has "))


def has_level(query: Query, column: Column, levels: Sequence[int]) -> Sql:
    """Test a category by its spelling or, for codes and truth values, by the number that it spells."""
    dialect, cell = query.dialect, read_cell(query, column)
    spellings = [text for level in levels for text in known_spellings(column, level)]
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
    text = query.dialect.text.format(x=query.stored(column.name))
    branches = (("lower({x}) = 'true'", "1"), ("lower({x}) = 'false'", "0"), *query.dialect.code)
    return query.cell(f"{column.name} as a code", "\n      ".join(["CASE", *whens(branches, text)]) + " END")
