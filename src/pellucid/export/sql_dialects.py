"""Where engines differ: literals, limits, and how a stored cell becomes a number, a date or a text."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import sqlglot
from sqlglot import exp

from pellucid.errors import PellucidError, suggestion
from pellucid.export.readers import number_pattern

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_PADDING = (32, 9, 10, 13, 160)
# The usual marks of a blank among numbers or dates. Rarer ones stop the query, as any stray text does.
_BLANKS = "('', '?', 'n/a', 'na', 'nan', '-nan', 'none', 'null')"
# The whole text must fit, since engines pass over a zone's name.
_TIME = "[T ]([01][0-9]|2[0-3]):[0-9][0-9](:[0-5][0-9]([.][0-9]+)?)?( ?(Z|[-+][0-9][0-9](:?[0-9][0-9])?))?"
_ISO_DATE = "'^ *[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(" + _TIME + ")? *$'"
_HAS_OFFSET = "':[0-9.]+ ?[-+][0-9]'"

Branches = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Dialect:
    """In the templates, {x} is a stored cell or its text. Branches pair a test with the value where it holds."""

    name: str
    number: Branches  # of a cell that is stored as one
    date: Branches
    code: Branches  # the number that a category's text spells
    text: str  # without padding
    is_number: str
    stop: str  # raises an error that shows {message}
    digits: Branches = ()  # the number in a text with no unit, and no mark but the point
    matches: str = ""  # tests for the regular expression {pattern}
    is_nan: str = ""
    blanks_first: bool = False  # where even testing a blank for a number would raise
    greatest: str = "GREATEST"
    least: str = "LEAST"
    fence: str = ""  # keeps the engine from pasting a column's formula into each of its uses
    max_columns: float = math.inf

    @property
    def is_tested(self) -> bool:
        return self.name in _RUN

    def quote(self, name: str) -> str:
        return exp.to_identifier(_checked(name), quoted=True).sql("duckdb")

    def identity(self, name: str) -> str:
        """What the engine tells names apart by."""
        return shortened(name, 63) if self.name == "postgres" else name.translate(_ASCII_LOWER)

    def string(self, text: str) -> str:
        literal = exp.Literal.string(_checked(text)).sql("duckdb")
        # Only the E form means the same under every server setting.
        return "E" + literal.replace("\\", "\\\\") if self.name == "postgres" and "\\" in text else literal

    def operand(self, value: float) -> str:
        """A number that is read exactly where it meets a double."""
        value = float(value)
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        short = repr(value)
        if self.name == "sqlite":  # it misreads a few short decimals by one bit
            return short if len(short) < 12 and Decimal(short) == Decimal(value) else f"{value:.17e}"
        return short if self.name == "postgres" or "e" in short else f"{short}e0"

    def double(self, value: float) -> str:
        """A number that is a double by itself, so that no arithmetic is done in integers or decimals."""
        text = self.operand(value)
        if self.name == "postgres":
            return f"{text}::float8"
        return text + (".0" if self.name == "sqlite" else "e0") if text.lstrip("-").isdigit() else text

    def quantity(self, cell: str, branches: Branches, message: str) -> str:
        """Read a number or a date. A blank gives NULL, and a cell that no branch reads stops the query."""
        text = f"CAST({cell} AS TEXT)"
        blank = [f"WHEN {cell} IS NULL OR lower(trim({text})) IN {_BLANKS} THEN NULL"]
        read, stop = whens(branches), self.stopped(cell, message)
        return "\n      ".join(["CASE", *(blank + read if self.blanks_first else read + blank), f"ELSE {stop} END"])

    def stopped(self, cell: str, message: str) -> str:
        return self.stop.format(message=f"{self.string(message)} || CAST({cell} AS TEXT)")

    def finish(self, query: str) -> str:
        """Translate the query, if this is not one of the engines that it was written for."""
        if self.is_tested:
            return query
        try:
            return sqlglot.transpile(
                query, "duckdb", self.name, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE
            )[0]
        except sqlglot.errors.SqlglotError as error:
            raise PellucidError(
                f"This model cannot be written for {self.name}: {error}. Choose from {', '.join(_RUN)}."
            ) from error


def filled(branches: Branches, cell: str) -> Branches:
    return [(test.format(x=cell), value.format(x=cell)) for test, value in branches]


def whens(branches: Branches) -> list[str]:
    return [f"WHEN {test} THEN {value}" for test, value in branches]


def shortened(name: str, n_bytes: int) -> str:
    return name.encode()[:n_bytes].decode(errors="ignore")


def dialect_named(name: str) -> Dialect:
    key = str(name).lower()
    key = {"postgresql": "postgres", "sqlite3": "sqlite"}.get(key, key)
    if key in _RUN:
        return _RUN[key]
    known = {dialect.value for dialect in sqlglot.Dialects} - {""}
    if key not in known:
        raise PellucidError(
            f"There is no SQL dialect {name!r}.{suggestion(key, known)} Choose from {', '.join(_RUN)}, "
            f"or from these, which are translated but untested: {', '.join(sorted(known - set(_RUN)))}."
        )
    return Dialect(
        key,
        number=(("NOT CAST({x} AS TEXT) LIKE '%,%'", "CAST({x} AS DOUBLE)"),),
        date=(("{x} IS NOT NULL", "epoch(CAST({x} AS TIMESTAMP)) / 86400e0"),),
        code=((f"regexp_matches({{x}}, '^{number_pattern('')}$')", "CAST({x} AS DOUBLE)"),),
        text="trim(CAST({x} AS TEXT))",
        is_number="{x} IS NOT NULL",
        stop="CAST({message} AS DOUBLE)",
        blanks_first=True,
    )


def _checked(text: str) -> str:
    if "\0" in text:
        raise PellucidError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the data and fit again.")
    return text


_CHR_PADDING = " || ".join(f"chr({code})" for code in _PADDING)
# Beside a CAST, SQLite turns a text into a number only if the whole of it is one.
_SQLITE_NUMERIC = ("CAST({x} AS NUMERIC) = {x} AND abs(CAST({x} AS REAL)) < 9e999", "CAST({x} AS REAL)")
_SQLITE = Dialect(
    "sqlite",
    number=(("abs({x} + 0.0) < 9e999", "CAST({x} AS REAL)"),),
    digits=(
        # Digits over a power of ten are rounded rightly, as SQLite's own reading of decimals is not always.
        (
            "CAST({x} AS REAL) = {x} AND length({x}) < 17 AND {x} GLOB '*.*[0-9]' AND {x} NOT LIKE '%e%'",
            "replace({x}, '.', '') / pow(10, length({x}) - instr({x}, '.'))",
        ),
        _SQLITE_NUMERIC,
    ),
    date=(
        (
            "date(substr(trim({x}), 1, 10), '+0 days') = substr(trim({x}), 1, 10) AND julianday(trim({x}))",
            "round((julianday(trim({x})) - 2440587.5) * 86400000) / 86400000",
        ),
    ),
    code=(_SQLITE_NUMERIC,),
    text=f"trim({{x}}, char{_PADDING})",
    is_number="typeof({x}) IN ('integer', 'real')",
    stop="json_extract('{{}}', {message})",  # RAISE is for triggers only, but a bad path is quoted in the error
    greatest="max",
    least="min",
    fence="MATERIALIZED ",
    max_columns=2000,
)
_DUCKDB_FINITE = ("isfinite(TRY_CAST({x} AS DOUBLE))", "CAST({x} AS DOUBLE)")
_DUCKDB = Dialect(
    "duckdb",
    number=(
        # A single is the decimal that it prints as.
        ("typeof({x}) = 'FLOAT' AND " + _DUCKDB_FINITE[0], "CAST(CAST({x} AS TEXT) AS DOUBLE)"),
        _DUCKDB_FINITE,
    ),
    digits=(_DUCKDB_FINITE,),
    matches="regexp_matches({x}, {pattern})",
    date=(
        ("typeof({x}) IN ('DATE', 'TIMESTAMP', 'TIMESTAMP_NS')", "epoch_us(CAST({x} AS TIMESTAMP)) / 864e8"),
        (
            f"regexp_matches(CAST({{x}} AS TEXT), {_ISO_DATE}) AND regexp_matches(CAST({{x}} AS TEXT), {_HAS_OFFSET})",
            "epoch_us(CAST({x} AS TIMESTAMPTZ)) / 864e8",
        ),
        (f"regexp_matches(CAST({{x}} AS TEXT), {_ISO_DATE})", "epoch_us(CAST({x} AS TIMESTAMP)) / 864e8"),
    ),
    code=(("{x} IS NOT NULL", "TRY_CAST({x} AS DOUBLE)"),),
    text=f"trim(CAST({{x}} AS TEXT), {_CHR_PADDING})",
    is_number="regexp_full_match(typeof({x}), '[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*')",
    stop="error({message})",
    is_nan="typeof({x}) IN ('FLOAT', 'DOUBLE') AND isnan(TRY_CAST({x} AS DOUBLE))",
    fence="MATERIALIZED ",
)
_POSTGRES = Dialect(
    "postgres",
    number=(
        (
            "{x}::text NOT LIKE '%Infinity'",
            "CASE WHEN pg_typeof(COALESCE({x}, NULL)) = 'float4'::regtype THEN {x}::text::float8 ELSE {x}::float8 END",
        ),
    ),
    digits=(("TRUE", "{x}::float8"),),
    matches="{x} ~ {pattern}",
    date=tuple(
        (f"{{x}}::text ~ {form}", f"(extract(epoch FROM {{x}}::{kind}) * 1000000)::float8 / 864e8")
        for form, kind in ((f"{_ISO_DATE} AND {{x}}::text ~ {_HAS_OFFSET}", "timestamptz"), (_ISO_DATE, "timestamp"))
    ),
    code=(("{x} ~* '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9][0-9]?)?$'", "{x}::float8"),),
    text=f'btrim({{x}}::text COLLATE "C", {_CHR_PADDING})',
    # COALESCE turns a domain into the type under it.
    is_number="pg_typeof(COALESCE({x}, NULL)) IN ('int2', 'int4', 'int8', 'float4', 'float8', 'numeric')",
    stop="({message})::float8",
    is_nan="pg_typeof({x}) IN ('float4', 'float8', 'numeric') AND {x}::text = 'NaN'",
    blanks_first=True,
    fence="MATERIALIZED ",
    max_columns=1664,
)
_RUN = {dialect.name: dialect for dialect in (_SQLITE, _DUCKDB, _POSTGRES)}
