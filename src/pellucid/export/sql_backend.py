"""The SQL back end. Every value is a double, and only the cells can be NULL."""

from collections.abc import Mapping, Sequence

from pellucid.export.sql_cells import has_level, read_cell
from pellucid.export.sql_query import ATOM, PRODUCT, SUM, Query, Sql, composed
from pellucid.network import evaluation
from pellucid.network.graph import Unit
from pellucid.spec import Spec

# Engines limit an expression's depth to 1,000 and a function's arguments to 127, so long lists go in groups.
_GROUP = 40


class SqlBackend(evaluation.Backend[Sql]):
    """Nodes that have a name become columns, and the others are written out where they are used."""

    def __init__(self, query: Query, spec: Spec, names: Mapping[int, str]) -> None:
        self.query, self.dialect, self.spec, self.names = query, query.dialect, spec, names
        self._layer = 0

    def number(self, column: int) -> Sql:
        return read_cell(self.query, self.spec, column)

    def is_blank(self, column: int) -> Sql:
        cell = self.number(column)
        return composed(f"{cell.text} IS NULL", [cell])

    def is_among(self, column: int, levels: Sequence[int]) -> Sql:
        return has_level(self.query, self.spec.columns[column], levels)

    def compare(self, left: Sql, relation: evaluation.Relation, right: float) -> Sql:
        return composed(f"{left.text} {'=' if relation == '==' else relation} {self.dialect.operand(right)}", [left])

    def choose(self, test: Sql, then: Sql | float, otherwise: Sql | float) -> Sql:
        yes, no = self._value(then), self._value(otherwise)
        branches = f"WHEN {test.text} THEN {yes.text} {no.branches or f'ELSE {no.text}'}"
        return composed(f"CASE {branches} END", [test, yes, no], branches=branches)

    def add(self, terms: Sequence[tuple[float, Sql]], bias: float = 0.0) -> Sql:
        if not terms:
            return self._value(bias)
        if len(terms) > _GROUP:
            return self.add([(1.0, self.add(terms[k : k + _GROUP])) for k in range(0, len(terms), _GROUP)], bias)
        if len(terms) == 1 and terms[0][0] == 1 and not bias:
            return terms[0][1]
        parts = [(weight, self._scaled(abs(weight), value)) for weight, value in terms]
        parts += [(bias, self.dialect.operand(abs(bias)))] if bias else []
        text = " ".join(f"{'-' if sign < 0 else '+'} {part}" for sign, part in parts).removeprefix("+ ")
        return composed(text, (value for _, value in terms), SUM)

    def multiply(self, left: Sql, right: Sql) -> Sql:
        return composed(f"{left.within(PRODUCT)} * {right.within(ATOM)}", [left, right], PRODUCT)

    def divide(self, left: Sql | float, right: Sql | float) -> Sql:
        above, below = self._value(left), self._value(right)
        return composed(f"{above.within(PRODUCT)} / {below.within(ATOM)}", [above, below], PRODUCT)

    def maximum(self, values: Sequence[Sql]) -> Sql:
        if len(values) > _GROUP:
            return self.maximum([self.maximum(values[k : k + _GROUP]) for k in range(0, len(values), _GROUP)])
        return values[0] if len(values) == 1 else call(self.dialect.greatest, *values)

    def clip(self, value: Sql, low: float | None, high: float | None) -> Sql:
        value = value if low is None else call(self.dialect.greatest, value, self._value(low))
        return value if high is None else call(self.dialect.least, value, self._value(high))

    def exp(self, value: Sql) -> Sql:
        return call("exp", value)

    def sums(self, units: Sequence[Unit], signals: Mapping[int, Sql]) -> list[Sql]:
        """A sum that its activation reads more than once gets a column, so that it is written once."""
        sums = super().sums(units, signals)
        shared = [k for k, unit in enumerate(units) if self._reads_twice(unit)]
        named = ((f"sum {self._layer}.{k + 1}", sums[k]) for k in shared)
        for k, column in zip(shared, self.query.stage(f"sums_{self._layer}", named), strict=True):
            sums[k] = column
        return sums

    def keep(self, values: Mapping[int | str, Sql]) -> list[Sql]:
        names = {key: key if isinstance(key, str) else self.names.get(key) for key in values}
        first = next(iter(values), 0)
        title = first.removesuffix(" 1").replace(" ", "_") if isinstance(first, str) else f"layer_{self._layer}"
        self._layer += 1
        kept = iter(self.query.stage(title, [(name, values[key]) for key, name in names.items() if name]))
        return [next(kept) if name else values[key] for key, name in names.items()]

    def pick(self, index: Sql, options: Sequence[Sql]) -> Sql:
        """The option at an index, or NULL if there is none."""
        branches = " ".join(f"WHEN {k} THEN {option.text}" for k, option in enumerate(options))
        return composed(f"CASE {index.text} {branches} END", [index, *options])

    def _value(self, value: Sql | float) -> Sql:
        return value if isinstance(value, Sql) else Sql(self.dialect.double(value))

    def _scaled(self, weight: float, value: Sql) -> str:
        return value.within(PRODUCT) if weight == 1 else f"{self.dialect.operand(weight)} * {value.within(ATOM)}"

    def _reads_twice(self, unit: Unit) -> bool:
        return evaluation.activate(unit.activation, Sql("@"), self).text.count("@") > 1


def call(function: str, *arguments: Sql) -> Sql:
    return composed(f"{function}({', '.join(argument.text for argument in arguments)})", arguments)
