"""The values that each node can take, whatever the row."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from pellucid.arrays import Floats
from pellucid.network.activations import Activation, Piecewise
from pellucid.network.conditions import Blank, Category, Code, Ramp, Step
from pellucid.network.graph import Input, Network, Node, Number, Unit
from pellucid.network.scoring import input_values
from pellucid.table.schema import BLANK, UNSEEN, Table

_BOUNDS = {"logistic": (0.0, 1.0), "tanh": (-1.0, 1.0), "gaussian": (0.0, 1.0)}


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    levels: tuple[float, ...] = ()  # every value, where there are only a few

    @classmethod
    def of(cls, *levels: float) -> "Range":
        return cls(min(levels), max(levels), tuple(sorted(set(levels))))

    @property
    def binary(self) -> bool:
        return self.levels == (0, 1)


def ranges(network: Network) -> list[Range]:
    found: list[Range] = []
    for node in network.nodes:
        found.append(_range(node, found))
    return found


def _range(node: Node, earlier: list[Range]) -> Range:
    if isinstance(node, Step | Category | Blank | Code):
        return Range.of(0.0, 1.0, node.if_blank)
    shape = _range_of(node.activation)
    if not isinstance(node, Unit):
        if shape.levels:
            return Range.of(*shape.levels, node.blank)
        return Range(min(shape.low, node.blank), max(shape.high, node.blank))
    logical = node.join != "sum" and node.activation == "identity" and all(earlier[s].binary for s in node.sources)
    return Range.of(0.0, 1.0) if logical else shape


def _range_of(activation: Activation) -> Range:
    if not isinstance(activation, Piecewise):
        return Range(*_BOUNDS.get(activation, (-math.inf, math.inf)))
    if activation.is_flat:
        return Range.of(*activation.levels)
    if activation.slope_before or activation.slope_after:
        return Range(-math.inf, math.inf)
    heights = [height for knot in activation.knots for height in (knot.before, knot.after)]
    return Range(min(heights), max(heights))


def combinations(network: Network, sources: list[int], known: list[Range], limit: int) -> Floats | None:
    """Every way in which these discrete nodes can turn out together, a row for each; None if there are too many.

    Tests on one column are tied: a cell cannot be two categories, nor over 5 and at most 3.
    """
    groups: list[tuple[list[int], Floats]] = []
    tests: dict[int, dict[int, Input]] = {}
    for source in sources:
        node = network.nodes[source]
        if isinstance(node, Unit):
            groups.append(([source], np.array(known[source].levels)[:, None]))
        else:
            tests.setdefault(node.column, {})[source] = node
    groups += [(list(nodes), _outcomes(column, list(nodes.values()))) for column, nodes in tests.items()]
    if math.prod(len(rows) for _, rows in groups) > limit:
        return None
    order = [source for members, _ in groups for source in members]
    table = np.array([np.concatenate([[], *parts]) for parts in product(*(rows for _, rows in groups))])
    return table[:, [order.index(source) for source in sources]]


def _outcomes(column: int, tests: list[Input]) -> Floats:
    levels = [level for test in tests if isinstance(test, Category) for level in test.levels]
    cuts = [x for test in tests if isinstance(test, Number | Step | Ramp) for x in (*test.knots, *test.special)]
    cuts += [test.code for test in tests if isinstance(test, Code)]
    if levels:
        cells = np.array([*levels, UNSEEN, BLANK])
    else:
        cells = np.array([0.0, np.nan, *cuts, *np.nextafter(cuts, -np.inf), *np.nextafter(cuts, np.inf)])
    table = Table((), (*[None] * column, cells), len(cells))
    return np.unique(np.column_stack([input_values(test, table) for test in tests]), axis=0)
