"""Elementary changes to a network. Each keeps its outputs as near as it can to what they were."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Bools
from pellucid.network.activations import Piecewise
from pellucid.network.graph import Input, Network, Node, Unit, weighted_sum
from pellucid.network.scoring import activated
from pellucid.training.edges import Flat

BIAS = -1  # in place of a source: the unit's bias
Edge = tuple[int, int]  # a unit, and one of its sources


@dataclass(frozen=True)
class Candidate:
    """A network under simplification, with the weights that earlier steps have fixed."""

    network: Network
    frozen: frozenset[Edge] = field(default_factory=frozenset)

    @property
    def sums(self) -> dict[int, Unit]:
        return {i: node for i, node in enumerate(self.network.nodes) if isinstance(node, Unit) and node.join == "sum"}

    @property
    def hidden(self) -> dict[int, Unit]:
        return {index: unit for index, unit in self.sums.items() if index not in self.network.outputs}

    @property
    def removable(self) -> list[int]:
        """The nodes that only sums read, so that a constant can stand in for them."""
        nodes = self.network.nodes
        held = {s for unit in nodes if isinstance(unit, Unit) and unit.join != "sum" for s in unit.sources}
        return [index for index in range(len(nodes)) if index not in held and index not in self.network.outputs]

    def free(self, flat: Flat) -> Bools:
        # An output without edges is the zero that the other classes' scores are measured from.
        free = flat.free([index for index, unit in self.sums.items() if not unit.sources and not unit.bias])
        if self.frozen:
            free &= [edge not in self.frozen for edge in parameter_edges(flat)]
        return free

    def with_nodes(self, changes: Mapping[int, Node], freeze: Iterable[Edge] = ()) -> "Candidate":
        nodes = tuple(changes.get(index, node) for index, node in enumerate(self.network.nodes))
        return Candidate(replace(self.network, nodes=nodes), self.frozen.union(freeze))

    def without_edges(self, means: Mapping[Edge, float]) -> "Candidate":
        """Cut edges. Each leaves its source's mean behind in the bias."""
        changes: dict[int, Node] = {}
        for index in {unit for unit, _ in means}:
            unit = self.network.nodes[index]
            assert isinstance(unit, Unit)
            edges = list(zip(unit.sources, unit.weights, strict=True))
            bias = unit.bias + sum(weight * means.get((index, source), 0.0) for source, weight in edges)
            changes[index] = with_edges(unit, ((s, w) for s, w in edges if (index, s) not in means), bias)
        return self.with_nodes(changes)

    def without_nodes(self, means: Mapping[int, float]) -> "Candidate":
        return self.without_edges(
            {(i, s): means[s] for i, unit in self.sums.items() for s in unit.sources if s in means}
        )

    def substituted(self, index: int, node: Node, offset: float, gain: float) -> "Candidate":
        """Replace a node whose value was about offset + gain * the new node's."""
        changes = {index: node}
        for reader, unit in self.sums.items():
            if index in unit.sources:
                edges = list(zip(unit.sources, unit.weights, strict=True))
                bias = unit.bias + offset * sum(weight for source, weight in edges if source == index)
                changes[reader] = with_edges(unit, ((s, w * gain if s == index else w) for s, w in edges), bias)
        return self.with_nodes(changes)

    def bypassed(self, index: int, terms: Iterable[tuple[int, float]], offset: float) -> "Candidate":
        """Remove a node whose value was about offset + a weighted sum of earlier nodes."""
        changes: dict[int, Node] = {}
        terms = list(terms)
        for reader, unit in self.sums.items():
            if index in unit.sources:
                weights = dict(zip(unit.sources, unit.weights, strict=True))
                through = weights.pop(index)
                for source, weight in terms:
                    weights[source] = weights.get(source, 0.0) + through * weight
                changes[reader] = with_edges(unit, sorted(weights.items()), unit.bias + through * offset)
        return self.with_nodes(changes)

    def tidied(self) -> "Candidate":
        """Drop the neurons that are left without inputs or outputs, and keep one of each repeated input."""
        candidate = self
        first: dict[Input, int] = {}
        for index in self.removable:
            node = candidate.network.nodes[index]
            if not isinstance(node, Unit):
                if first.setdefault(node, index) != index:
                    candidate = candidate.bypassed(index, [(first[node], 1.0)], 0.0)
            elif node.join == "sum" and not any(node.weights):
                candidate = candidate.without_nodes(
                    {index: float(activated(node.activation, np.array([node.bias]))[0])}
                )
        place = {BIAS: BIAS} | {old: new for new, old in enumerate(candidate.network.live())}
        frozen = frozenset((place[unit], place[s]) for unit, s in candidate.frozen if unit in place and s in place)
        return Candidate(candidate.network.compact(), frozen)


def with_edges(unit: Unit, edges: Iterable[tuple[int, float]], bias: float) -> Unit:
    summed = weighted_sum(edges, bias)
    return replace(unit, sources=summed.sources, weights=summed.weights, bias=summed.bias)


def parameter_edges(flat: Flat) -> list[Edge]:
    """Name each of the trainer's parameters."""
    weights = [(index, source) for index, unit in flat.units.items() for source in unit.sources]
    return [*weights, *((index, BIAS) for index in flat.units)]


def is_flat(unit: Unit) -> bool:
    return isinstance(unit.activation, Piecewise) and unit.activation.is_flat
