"""A formula is a bias plus a weighted sum of products, whose factors are variables, formulas and reciprocals."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np

from pellucid.arrays import Floats
from pellucid.network.activations import RECIPROCAL_GUARD, Record
from pellucid.network.graph import Node, Unit, append, weighted_sum

CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE = -1, -2, -3, -4, -5  # in a program, any other code is a variable

Factor: TypeAlias = "int | Formula | Reciprocal"
Product: TypeAlias = tuple[Factor, ...]
Program: TypeAlias = list[tuple[int, float]]  # (code, constant) in postfix order


class Reciprocal(Record, frozen=True, tag="reciprocal"):
    """1 / divisor, or 0 where the divisor is within RECIPROCAL_GUARD of 0."""

    divisor: "Formula"


class Formula(Record, frozen=True, tag="formula"):
    """A bias, and terms that are each a list of factors with its weight. A number among them is a variable."""

    terms: tuple[tuple[Product, float], ...] = ()
    bias: float = 0.0

    @classmethod
    def linear(cls, weights: Mapping[int, float], bias: float = 0.0) -> "Formula":
        """The bias plus the sum of weight times variable."""
        return cls.collected((((int(variable),), weight) for variable, weight in sorted(weights.items())), bias)

    @classmethod
    def collected(cls, terms: Iterable[tuple[Product, float]], bias: float) -> "Formula":
        """Add up like terms, and drop those that cancel."""
        weights: dict[Product, float] = {}
        for product, weight in terms:
            weights[product] = weights.get(product, 0.0) + float(weight)
        kept = (term for term in weights.items() if term[1])
        return cls(tuple(sorted(kept, key=lambda term: (len(term[0]), list(map(factor_order, term[0]))))), float(bias))

    @property
    def size(self) -> int:
        """The number of nodes in its tree."""
        return len(self.program())

    @property
    def variables(self) -> set[int]:
        factors = (factor for product, _ in self.terms for factor in product)
        inner = (factor.divisor if isinstance(factor, Reciprocal) else factor for factor in factors)
        return {k for part in inner for k in ([part] if isinstance(part, int) else part.variables)}

    def values(self, X: Floats) -> Floats:
        """Its value for each row of X, of shape (n_rows, n_variables)."""
        total = np.full(len(X), self.bias)
        for product, weight in self.terms:
            term = np.full(len(X), weight)
            for factor in product:
                term *= _factor_values(factor, X)
            total += term
        return total

    def text(self, names: Sequence[str]) -> str:
        """Write it out, with every constant in full."""
        parts = [(weight, _product_text(product, abs(weight), names)) for product, weight in self.terms]
        if self.bias or not parts:
            parts.append((self.bias, _number(abs(self.bias))))
        (first_weight, first), *rest = sorted(parts, key=lambda part: part[0] < 0)
        return "-" * (first_weight < 0) + first + "".join(f" {'-' if w < 0 else '+'} {text}" for w, text in rest)

    def append_to(self, nodes: list[Node], sources: Mapping[int, int]) -> int:
        """Append units that compute it, given each variable's node. Return the last, which is always a new sum."""
        return append(nodes, _Wiring(nodes, sources).sum(self))

    def program(self) -> Program:
        """Its tree, in which terms of equal weight share one constant."""
        groups: dict[float, list[tuple[float, Program]]] = {}
        for product, weight in self.terms:
            groups.setdefault(abs(weight), []).append((weight, _product_program(product)))
        parts = [(1.0, [(CONSTANT, self.bias)])] if self.bias or not groups else []
        for weight, group in groups.items():
            sign, program = _sum_program(group)
            parts.append((sign, program) if weight == 1 else (1.0, _times(program, sign * weight)))
        sign, program = _sum_program(parts)
        return program if sign > 0 else _times(program, sign)


def factor_order(factor: Factor) -> tuple[int, int, str]:
    """A key that sorts variables first and reciprocals last."""
    return (0, factor, "") if isinstance(factor, int) else (1 + isinstance(factor, Reciprocal), 0, repr(factor))


def _factor_values(factor: Factor, X: Floats) -> Floats:
    if isinstance(factor, Reciprocal):
        divisor = factor.divisor.values(X)
        return np.divide(1.0, divisor, out=np.zeros(len(X)), where=np.abs(divisor) > RECIPROCAL_GUARD)
    return X[:, factor] if isinstance(factor, int) else factor.values(X)


def _number(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def _product_text(product: Product, weight: float, names: Sequence[str]) -> str:
    text = _number(weight)
    for factor, repeats in groupby(product):
        inner = factor.divisor if isinstance(factor, Reciprocal) else factor
        operand = names[inner] if isinstance(inner, int) else inner.text(names)
        if isinstance(inner, Formula) and inner.size > 1:
            operand = f"({operand})"
        text += f" {'/' if isinstance(factor, Reciprocal) else '*'} {operand}"
        if (power := len(list(repeats))) > 1:
            text += f"^{power}"
    return text.removeprefix("1 * ")


def _times(program: Program, constant: float) -> Program:
    return [*program, (CONSTANT, constant), (MULTIPLY, 0.0)]


def _sum_program(parts: list[tuple[float, Program]]) -> tuple[float, Program]:
    """Add or subtract programs by their signs. If all are negative, give their sum and a sign of -1."""
    (lead, first), *rest = sorted(parts, key=lambda part: part[0] < 0)
    program = list(first)
    for sign, part in rest:
        program += [*part, (ADD if (sign < 0) == (lead < 0) else SUBTRACT, 0.0)]
    return -1.0 if lead < 0 else 1.0, program


def _product_program(product: Product) -> Program:
    program: Program = []
    for factor in product:
        if isinstance(factor, Reciprocal):
            program = [*(program or [(CONSTANT, 1.0)]), *factor.divisor.program(), (DIVIDE, 0.0)]
        else:
            operand = [(factor, 0.0)] if isinstance(factor, int) else factor.program()
            program = [*program, *operand, (MULTIPLY, 0.0)] if program else operand
    return program


class _Wiring:
    """Appends the units of a formula's parts, each distinct one once."""

    def __init__(self, nodes: list[Node], sources: Mapping[int, int]) -> None:
        self.nodes, self.sources = nodes, sources
        self.places: dict[Unit, int] = {}

    def sum(self, formula: Formula, inverted: bool = False) -> Unit:
        terms = [(self.product(product), weight) for product, weight in formula.terms]
        return weighted_sum(terms, formula.bias, "reciprocal" if inverted else "identity")

    def product(self, product: Product) -> int:
        factors = tuple(map(self.factor, product))
        return factors[0] if len(factors) == 1 else self.place(Unit(factors, join="product"))

    def factor(self, factor: Factor) -> int:
        if isinstance(factor, int):
            return self.sources[factor]
        return self.place(self.sum(factor.divisor, True) if isinstance(factor, Reciprocal) else self.sum(factor))

    def place(self, unit: Unit) -> int:
        if unit not in self.places:
            self.places[unit] = append(self.nodes, unit)
        return self.places[unit]
