"""A rule network seen as its page: lines of points, each a condition under an optional parent line."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from pellucid.network.activations import Piecewise
from pellucid.network.conditions import Category, Condition
from pellucid.network.graph import Network, Node, Number, Unit, weighted_sum

POINTS_TO_DOUBLE = 20


@dataclass(frozen=True)
class Line:
    condition: Condition
    parent: int | None  # the index of an earlier line
    points: tuple[float, ...]  # for each class
    name: str = ""


@dataclass(frozen=True)
class Scorecard:
    """Lines are in page order: each is followed by its descendants."""

    start: tuple[float, ...]
    lines: tuple[Line, ...]
    points_to_double: float = POINTS_TO_DOUBLE

    @property
    def size(self) -> int:
        return sum(len(line.condition.levels) if isinstance(line.condition, Category) else 1 for line in self.lines)

    def path(self, index: int) -> list[int]:
        """A line's ancestors from the top down, and then itself."""
        parent = self.lines[index].parent
        return [index] if parent is None else [*self.path(parent), index]

    def nodes(self) -> list[int]:
        """For each line, the node of the network that holds its share."""
        places, count = [], 0
        for line in self.lines:
            count += 1 if line.parent is None else 2
            places.append(count - 1)
        return places

    def network(self) -> Network:
        nodes: list[Node] = []
        places = self.nodes()
        for line in self.lines:
            if line.parent is None:
                nodes.append(replace(line.condition, name=line.name))
            else:
                nodes += [line.condition, Unit((places[line.parent], len(nodes)), join="product", name=line.name)]
        outputs = tuple(range(len(nodes), len(nodes) + len(self.start)))
        for k, start in enumerate(self.start):
            terms = [(place, line.points[k]) for place, line in zip(places, self.lines, strict=True) if line.points[k]]
            nodes.append(weighted_sum(terms, start))
        return Network(tuple(nodes), outputs, math.log(2) / self.points_to_double)


def as_scorecard(network: Network) -> Scorecard | None:
    """Read a network as lines of points, if that is exactly what it is."""
    n_classes = len(network.outputs)
    body, outputs = network.nodes[:-n_classes], [n for n in network.nodes[-n_classes:] if isinstance(n, Unit)]
    doubling = round(math.log(2) / network.scale, 6)
    if len(outputs) != n_classes or not doubling or any(unit.join != "sum" for unit in outputs):
        return None
    points = [dict(zip(unit.sources, unit.weights, strict=True)) for unit in outputs]
    lines: list[Line] = []
    line_at: dict[int, int] = {}
    for index, node in enumerate(body):
        if isinstance(node, Unit):
            # The input just before a product was that line's own condition, not a line.
            if len(node.sources) != 2 or line_at.pop(index - 1, None) is None or node.sources[0] not in line_at:
                return None
            condition, parent = lines.pop().condition, line_at[node.sources[0]]
        elif not isinstance(node, Number):
            condition, parent = replace(node, name=""), None
        else:
            return None
        line_at[index] = len(lines)
        lines.append(Line(condition, parent, tuple(column.get(index, 0.0) for column in points), node.name))
    card = Scorecard(tuple(unit.bias for unit in outputs), tuple(lines), doubling)
    return card if _in_page_order(card) and card.network() == network else None


def size(network: Network) -> int:
    """The number of tests that a reader meets: a rule network's conditions, or any other's non-zero edges."""
    if card := as_scorecard(network):
        return card.size
    units = [node for node in network.nodes if isinstance(node, Unit)]
    edges = sum(sum(map(bool, unit.weights)) if unit.join == "sum" else len(unit.sources) for unit in units)
    # A staircase has a test at each boundary, of which the edges have paid for one.
    shapes = (unit.activation for unit in units if isinstance(unit.activation, Piecewise))
    return edges + sum(len(shape.knots) - 1 for shape in shapes if shape.is_flat)


def _in_page_order(card: Scorecard) -> bool:
    open_lines: list[int] = []
    for index, line in enumerate(card.lines):
        if line.parent is not None and line.parent not in open_lines:
            return False
        open_lines = [index] if line.parent is None else [*open_lines[: open_lines.index(line.parent) + 1], index]
    return True
