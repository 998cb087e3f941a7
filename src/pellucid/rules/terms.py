"""How each node is written where a rule mentions it."""

import re
from collections.abc import Iterable

from pellucid.network.activations import Piecewise
from pellucid.network.conditions import Blank, Condition
from pellucid.network.graph import Network, Number, Unit
from pellucid.rules import wording
from pellucid.spec import Spec


def unit_places(network: Network) -> dict[int, str]:
    """Number each hidden unit by its level and its place in it."""
    places = {}
    for level, layer in enumerate(network.layers()[1:], 1):
        for place, index in enumerate((index for index in layer if index not in network.outputs), 1):
            places[index] = f"S{level}.{place}"
    return places


def unit_names(network: Network) -> dict[int, str]:
    """Name each hidden unit: as the user did, or after its columns, or by its number."""
    units = (
        (k, place, unit) for k, place in unit_places(network).items() if isinstance(unit := network.nodes[k], Unit)
    )
    return {k: unit.name or unit.default_name or place for k, place, unit in units}


class Terms:
    """A test is written out in brackets, a plain number goes by its column's name, and any other node has a name."""

    def __init__(self, spec: Spec) -> None:
        self.spec, nodes = spec, spec.network.nodes
        # A name made of columns is too long to repeat in every rule.
        self.names = {k: nodes[k].name or place for k, place in unit_places(spec.network).items()}
        for index, label in zip(spec.network.outputs, spec.classes, strict=True):
            if isinstance(nodes[index], Unit):
                self.names.setdefault(index, f"score of {label}")
        self.plain: dict[int, Number] = {}  # by column
        self.symptoms: dict[int, Number] = {}  # by node: the inputs that need a line of their own
        for index, node in enumerate(nodes):
            if not isinstance(node, Number):
                continue
            if not (_is_plain(node) and self.plain.setdefault(node.column, node) == node):
                self.symptoms[index] = node
                self.names[index] = node.name or f"S0.{len(self.symptoms)}"

    def __getitem__(self, index: int) -> str:
        node = self.spec.network.nodes[index]
        if index in self.names or isinstance(node, Unit):
            return self.names[index] if index in self.spec.network.outputs else quoted(self.names[index])
        return self.column(node.column) if isinstance(node, Number) else self.test(node)

    def column(self, column: int) -> str:
        return quoted(self.spec.columns[column].name)

    def test(self, condition: Condition) -> str:
        text = wording.condition_text(condition, self.spec.columns)
        blank = condition.if_blank
        if not blank or isinstance(condition, Blank):
            return f"[{text}]"
        return f"[{text}, or blank]" if blank == 1 else f"[{text}; blank: {wording.number(blank)}]"

    def literal(self, index: int, value: float, binary: bool) -> str:
        """Say that a node has this value."""
        node = self.spec.network.nodes[index]
        if not binary:
            return f"{self[index]} = {wording.number(value)}"
        if index in self.names or isinstance(node, Unit | Number):
            return self[index] if value else f"NOT {self[index]}"
        return self.test(node if value else node.turned())

    def sum(self, terms: Iterable[tuple[int, float]], bias: float = 0.0) -> list[str]:
        """A weighted sum, in pieces between which a line may break."""
        pieces = [wording.number(bias)] if bias else []
        for source, weight in terms:
            product = self[source] if abs(weight) == 1 else f"{wording.number(abs(weight))} * {self[source]}"
            pieces.append(f"{'-' if weight < 0 else '+'} {product}" if pieces else f"{'-' * (weight < 0)}{product}")
        return pieces or ["0"]

    def notes(self) -> list[str]:
        """Say how the plain numbers are read."""
        columns, blanks, ranges = self.spec.columns, [], []
        for column, node in self.plain.items():
            blanks.append(f"{self.column(column)} {wording.number(node.blank)}")
            if isinstance(node.activation, Piecewise):
                low, high = (wording.number(x) for x in node.knots)
                ranges.append(f"{self.column(column)} {low} to {high}")
        read = {*self.plain, *(node.column for node in self.symptoms.values())}
        return [
            *([f"A blank counts as: {', '.join(blanks)}."] if blanks else []),
            *([f"A value outside its range counts as the nearer end: {', '.join(ranges)}."] if ranges else []),
            *(["A date counts as its days since 1970-01-01."] if any(columns[c].kind == "date" for c in read) else []),
        ]


def quoted(name: str) -> str:
    """Set a name off where it would run into the formula around it."""
    bare = re.fullmatch(r"[^\W\d][\w.]*", name) and name not in ("IF", "THEN", "ELSE", "AND", "OR", "NOT", "sum")
    return name if bare else f'"{name}"'


def _is_plain(node: Number) -> bool:
    """Tell whether an input is its column's own value, perhaps held within a range."""
    shape = node.activation
    if node.center or node.scale != 1 or node.name:
        return False
    if not isinstance(shape, Piecewise):
        return shape == "identity"
    level = not shape.slope_before and not shape.slope_after
    return level and len(shape.knots) == 2 and all(k.x == k.before == k.after for k in shape.knots)
