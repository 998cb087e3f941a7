"""A query as a chain of stages. Each names some values, and passes on only those that later stages read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from pellucid.errors import PellucidError
from pellucid.export.sql_dialects import Dialect, shortened
from pellucid.rules.wording import printable

SUM, PRODUCT, ATOM = range(3)
_NAME_BYTES = 63  # PostgreSQL cuts longer names short
_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


@dataclass(frozen=True)
class Sql:
    """An expression, with the columns of earlier stages that it reads."""

    text: str
    reads: frozenset[str] = frozenset()
    binding: int = ATOM  # how tightly its outermost operator binds
    branches: str = ""  # of a CASE, so that another CASE can take them over and stay flat

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def composed(text: str, parts: Iterable[Sql], binding: int = ATOM, branches: str = "") -> Sql:
    return Sql(text, frozenset().union(*(part.reads for part in parts)), binding, branches)


class Names:
    """Gives out names that no engine confuses, whatever it does with case and length."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}

    def fresh(self, wish: str) -> str:
        suffixes = (f"_{k}" if k > 1 else "" for k in count(1))
        names = (shortened(wish, _NAME_BYTES - len(suffix)) + suffix for suffix in suffixes)
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


class Query:
    def __init__(self, table: str, dialect: Dialect) -> None:
        self.dialect, self._table = dialect, _table_parts(table)
        self._names = Names()
        self._stages: list[tuple[str, dict[str, Sql]]] = [("cells", {}), ("readings", {})]
        self._cells: dict[str, Sql] = {}

    def stored(self, column: str) -> str:
        """A column of the user's table. Unqualified, SQLite would read an absent one as a string."""
        return f"t.{self.dialect.quote(column)}"

    def cell(self, name: str, text: str) -> Sql:
        """Name an expression over the user's table in the first stage, once."""
        if text not in self._cells:
            self._cells[text] = self._define(self._stages[0][1], name, Sql(text))
        return self._cells[text]

    def reading(self, name: str, value: Sql) -> Sql:
        """Name an expression over the cells in the second stage, once."""
        if value.text not in self._cells:
            self._cells[value.text] = self._define(self._stages[1][1], name, value)
        return self._cells[value.text]

    def stage(self, title: str, values: Iterable[tuple[str, Sql]]) -> list[Sql]:
        """Add a stage of named values, and give references to them."""
        columns: dict[str, Sql] = {}
        self._stages.append((title, columns))
        return [self._define(columns, name, value) for name, value in values]

    def select(self, results: Mapping[str, Sql]) -> str:
        """Write the whole query. Going backwards shows what each stage must give."""
        names = Names()
        last = [f"{value.text} AS {self.dialect.quote(names.fresh(name))}" for name, value in results.items()]
        needed = {name for value in results.values() for name in value.reads}
        places = {name: place for place, name in enumerate(name for _, columns in self._stages for name in columns)}
        selects: list[tuple[str, list[str]]] = []
        for title, columns in reversed(self._stages):
            if made := {name: value for name, value in columns.items() if name in needed}:
                needed -= made.keys()
                carried = sorted(needed, key=places.__getitem__)
                self._check_width(len(carried) + len(made))
                items = [f"{value.text} AS {name}" for name, value in made.items()]
                selects.append((title, [", ".join(carried), *items] if carried else items))
                needed.update(*(value.reads for value in made.values()))
        self._check_width(len(last))
        return self.dialect.finish(self._chain(selects[::-1], last))

    def _chain(self, selects: list[tuple[str, list[str]]], last: list[str]) -> str:
        titles = Names(self._table)  # a stage must not hide the table
        source, ctes = ".".join(map(self.dialect.quote, self._table)) + " AS t", []
        for title, items in selects:
            name, body = titles.fresh(title), ",\n    ".join(items)
            ctes.append(f"{name} AS {self.dialect.fence}(\n  SELECT\n    {body}\n  FROM {source}\n)")
            source = name
        return "WITH " + ",\n".join(ctes) + "\nSELECT\n  " + ",\n  ".join(last) + f"\nFROM {source}"

    def _define(self, columns: dict[str, Sql], wish: str, value: Sql) -> Sql:
        # Some of the engines that the query is translated for take only plain words as names.
        wish = printable(wish) if self.dialect.is_tested else "c_" + re.sub(r"\W+", "_", wish, flags=re.ASCII)
        name = self.dialect.quote(self._names.fresh(wish or "column"))
        columns[name] = value
        return Sql(name, frozenset([name]))

    def _check_width(self, width: int) -> None:
        if width > self.dialect.max_columns:
            raise PellucidError(
                f"The query needs {width:,} columns at once, and {self.dialect.name} allows "
                f"{self.dialect.max_columns:,}. Use the dialect duckdb, or a smaller model."
            )


def _table_parts(table: str) -> list[str]:
    if not isinstance(table, str) or not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", table):
        raise PellucidError(
            f'{table!r} is not the name of a table. Write loans or schema.loans, and "a.b" for a name with a dot.'
        )
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in re.findall(_PART, table)]
