"""Reading a number in SQL: as it is stored, or from text with the marks and the unit of training."""

from collections.abc import Iterator

from pellucid.export.forms import NumberForm
from pellucid.export.readers import number_pattern
from pellucid.export.sql_dialects import Dialect, filled
from pellucid.export.sql_query import Query, Sql, composed


def read_number(query: Query, name: str, form: NumberForm) -> Sql:
    dialect, stored = query.dialect, query.stored(name)
    digits = _without_units(dialect, _text(stored), form)
    if not form.units:
        return query.cell(name, _number(dialect, name, stored, digits, form))
    cell, bare = query.cell(f"{name} as stored", stored), query.cell(f"{name} without its unit", digits)
    return query.reading(name, composed(_number(dialect, name, cell.text, bare.text, form), [cell, bare]))


def _number(dialect: Dialect, name: str, cell: str, digits: str, form: NumberForm) -> str:
    text, is_number = _text(cell), dialect.is_number.format(x=cell)
    branches = [(f"{is_number} AND {test}", value) for test, value in filled(dialect.number, cell)]
    if dialect.is_tested:
        fits = " AND ".join(
            [f"NOT ({is_number})", *_fits(dialect, digits, form), *_has_unit(dialect, text, digits, form)]
        )
        plain = _plain(digits, form.decimal)
        branches += [(f"{fits} AND {test}", value) for test, value in filled(dialect.digits, plain)]
    elif form.decimal == "," or form.whole:  # these engines do not tell the text 4.500 from the number
        branches = [(f"{test} AND NOT {text} LIKE '%.___'", value) for test, value in branches]
    if form.percent:
        stop = dialect.stopped(cell, f"Column {name} needs a % sign on a number under 1, but has ")
        branches = [
            (test, f"CASE WHEN {text} = {digits} AND {value} > 0 AND {value} < 1 THEN {stop} ELSE {value} END")
            for test, value in branches
        ]
    return dialect.quantity(cell, branches, f"Column {name} needs numbers{_example(form)}, but has ")


def _text(cell: str) -> str:
    return f"trim(CAST({cell} AS TEXT))"


def _without_units(dialect: Dialect, text: str, form: NumberForm) -> str:
    for part in sorted({part for unit in form.units for part in unit if part}, key=lambda part: (-len(part), part)):
        text = f"replace({text}, {dialect.string(part)}, '')"
    return f"trim({text})" if form.units else text


def _has_unit(dialect: Dialect, text: str, digits: str, form: NumberForm) -> Iterator[str]:
    """The unit must have stood beside the digits, and only once. A minus may come on either side of a currency."""
    if form.units:
        unsigned = f"replace({digits}, '-', '')"
        ways = ", ".join(
            f"{dialect.string(before)} || {unsigned} || {dialect.string(after)}" for before, after in form.units
        )
        yield f"({text} = {digits} OR replace(replace({text}, ' ', ''), '-', '') IN ({ways}))"


def _plain(digits: str, decimal: str) -> str:
    forms = {"": digits, ".": f"replace({digits}, ',', '')", ",": f"replace(replace({digits}, '.', ''), ',', '.')"}
    return forms[decimal]


def _fits(dialect: Dialect, digits: str, form: NumberForm) -> Iterator[str]:
    """Test that each mark is where it belongs."""
    if dialect.matches:
        yield dialect.matches.format(x=digits, pattern=f"'^{number_pattern(form.decimal)}$'")
        if form.whole:
            yield "NOT " + dialect.matches.format(x=digits, pattern="'^[-+]?[0-9]{1,3}[.][0-9]{3}$'")
    elif form.whole:
        yield f"NOT (ltrim({digits}, '+-') GLOB '[0-9]*.[0-9][0-9][0-9]' AND length(ltrim({digits}, '+-')) < 8)"
    elif form.decimal:
        # SQLite has no regular expressions, but it can set off thousands itself.
        point, comma = form.decimal, "." if form.decimal == "," else ","
        grouped = f"replace(printf('%,d', abs(CAST({_plain(digits, point)} AS INTEGER))), ',', '{comma}')"
        yield f"({digits} NOT LIKE '%{comma}%' OR ltrim({digits}, '+-') || '{point}' LIKE {grouped} || '{point}%')"
        yield f"{digits} NOT LIKE '%{point}%{comma}%'"
        if point == ",":
            yield f"{digits} || ' ' NOT GLOB '*,[^0-9]*'"


def _example(form: NumberForm) -> str:
    before, after = form.units[-1] if form.units else ("", "")
    digits = {"": "4500", ".": "4,500.25", ",": "4.500,25"}[form.decimal]
    return f" such as {before}{digits}{after}" if any(form) else ""
