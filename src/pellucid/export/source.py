"""The back end that writes a network as assignments. A language supplies its spelling alone."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pellucid.network.evaluation import Backend, Relation
from pellucid.network.graph import Unit
from pellucid.table.schema import Column

# How tightly an expression binds.
CHOICE, TEST, SUM, PRODUCT, ATOM = range(5)

# Compilers recurse over an expression and limit a call's arguments, so a larger one is cut into steps.
MAX_DEPTH = 24
MAX_TERMS = 48
_NAME_LENGTH = 24


class Code(NamedTuple):
    text: str
    binding: int = ATOM
    depth: int = 0


class Step(NamedTuple):
    """An assignment, with the node whose value it is, if any."""

    name: str
    expression: str
    node: int | None = None


class SourceBackend(Backend[Code]):
    """Collects `steps`. They read each column from the variable that `variable` names, where a blank number is NaN.

    A subclass gives `is_blank`, `is_among` and the three spellings.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.steps: list[Step] = []

    @abstractmethod
    def spell_choice(self, test: str, then: str, otherwise: str) -> str: ...

    @abstractmethod
    def spell_function(self, name: str) -> str:
        """The language's name for min, max or exp."""

    @abstractmethod
    def spell_relation(self, relation: Relation) -> str: ...

    def variable(self, column: int) -> str:
        """An identifier that recalls the column's name, and is safe whatever that is."""
        words = "_".join(re.findall(r"[A-Za-z0-9]+", self.columns[column].name))
        return f"x{column}_{words[:_NAME_LENGTH]}".rstrip("_")

    def number(self, column: int) -> Code:
        return Code(self.variable(column))

    def compare(self, left: Code, relation: Relation, right: float) -> Code:
        return self._made(f"{_within(left, SUM)} {self.spell_relation(relation)} {_within(right, SUM)}", TEST, left)

    def choose(self, test: Code, then: Code | float, otherwise: Code | float) -> Code:
        text = self.spell_choice(_within(test, TEST), _within(then, TEST), _within(otherwise, CHOICE))
        return self._made(text, CHOICE, test, then, otherwise)

    def add(self, terms: Sequence[tuple[float, Code]], bias: float = 0.0) -> Code:
        if not terms:
            return Code(_within(bias, SUM), SUM)
        if len(terms) == 1 and terms[0][0] == 1 and not bias:
            return terms[0][1]
        head = ""
        for start in range(0, len(terms), MAX_TERMS):
            if head:
                head = self._named(Code(head, SUM)).text
            for weight, value in terms[start : start + MAX_TERMS]:
                factor = "" if abs(weight) == 1 else f"{_within(abs(weight), ATOM)} * "
                head += _sign(weight, first=not head) + factor + _within(value, ATOM if factor else PRODUCT)
        if bias:
            head += _sign(bias, first=False) + _within(abs(bias), ATOM)
        return self._made(head, SUM, *(value for _, value in terms))

    def multiply(self, left: Code, right: Code) -> Code:
        if left is right:
            left = right = self._named(left)
        return self._made(f"{_within(left, PRODUCT)} * {_within(right, ATOM)}", PRODUCT, left, right)

    def divide(self, left: Code | float, right: Code | float) -> Code:
        return self._made(f"{_within(left, PRODUCT)} / {_within(right, ATOM)}", PRODUCT, left, right)

    def maximum(self, values: Sequence[Code]) -> Code:
        if len(values) > MAX_TERMS:
            starts = range(0, len(values), MAX_TERMS)
            return self.maximum([self._named(self.maximum(values[k : k + MAX_TERMS])) for k in starts])
        return values[0] if len(values) == 1 else self._call("max", *values)

    def clip(self, value: Code, low: float | None, high: float | None) -> Code:
        if low is not None:
            value = self._call("max", value, low)
        return value if high is None else self._call("min", value, high)

    def exp(self, value: Code) -> Code:
        return self._call("exp", value)

    def sums(self, units: Sequence[Unit], signals: Mapping[int, Code]) -> list[Code]:
        # An activation may read its sum many times.
        totals = zip(units, super().sums(units, signals), strict=True)
        return [total if unit.activation == "identity" else self._named(total) for unit, total in totals]

    def keep(self, values: Mapping[int | str, Code]) -> list[Code]:
        steps = [
            Step(f"n{key}", value.text, key) if isinstance(key, int) else Step(key.replace(" ", "_"), value.text)
            for key, value in values.items()
        ]
        self.steps += steps
        return [Code(step.name) for step in steps]

    def _call(self, function: str, *arguments: Code | float) -> Code:
        listed = ", ".join(_within(argument, CHOICE) for argument in arguments)
        return self._made(f"{self.spell_function(function)}({listed})", ATOM, *arguments)

    def _made(self, text: str, binding: int, *parts: Code | float) -> Code:
        code = Code(text, binding, 1 + max((part.depth for part in parts if isinstance(part, Code)), default=0))
        return self._named(code) if code.depth > MAX_DEPTH else code

    def _named(self, code: Code) -> Code:
        if code.text.isidentifier():
            return code
        self.steps.append(Step(f"t{len(self.steps)}", code.text))
        return Code(self.steps[-1].name)


def _within(value: Code | float, binding: int) -> str:
    """Write an operand for a place that binds this tightly. Brackets keep the order of rounding, too."""
    if not isinstance(value, Code):
        return repr(float(value))
    return value.text if value.binding >= binding else f"({value.text})"


def _sign(value: float, first: bool) -> str:
    if first:
        return "-" if value < 0 else ""
    return " - " if value < 0 else " + "
