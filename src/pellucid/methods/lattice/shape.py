"""Which concepts become neurons, and which edges join them."""

from dataclasses import dataclass

import numpy as np

from pellucid.arrays import Ints
from pellucid.methods.lattice.diagram import Diagram, Scope, mine_diagram
from pellucid.methods.lattice.selection import Selection, choose, stable
from pellucid.table.examples import Examples

LAYOUTS = ("ancestors", "deep", "flat")
AUTO_DEPTHS = range(2, 6)


@dataclass(frozen=True)
class Neuron:
    concept: int
    layer: int
    parents: tuple[int, ...]  # concepts
    attributes: tuple[int, ...]  # those of its intent that no parent has


@dataclass(frozen=True)
class Shape:
    diagram: Diagram
    neurons: list[Neuron]  # by rising layer
    chosen: list[int]  # the concepts that are joined to the classes

    @property
    def depth(self) -> int:
        return int(self.diagram.concepts.levels[self.chosen].max(initial=0))

    @property
    def purity(self) -> float:
        """The mean purity of the last level."""
        last = [concept for concept in self.chosen if self.diagram.concepts.levels[concept] == self.depth]
        counts = self.diagram.counts[last]
        return float((counts.max(1) / counts.sum(1)).mean()) if last else 0.0


def find_shape(examples: Examples, scope: Scope, selection: Selection, layout: str, depth: int | None) -> Shape:
    """Without a depth, go deeper until the last level's mean purity stops rising."""
    shapes = (
        _shape(mine_diagram(examples, scope, level), selection, layout) for level in ([depth] if depth else AUTO_DEPTHS)
    )
    best = next(shapes)
    for deeper in shapes:
        if deeper.purity <= best.purity:
            break
        best = deeper
    return best


def _shape(diagram: Diagram, selection: Selection, layout: str) -> Shape:
    levels = diagram.concepts.levels
    if layout == "flat":
        chosen = choose(diagram, np.arange(len(levels)), selection)
        return Shape(diagram, [_neuron(diagram, concept, 1, np.arange(0)) for concept in chosen], chosen)
    chosen = []
    for level in range(levels.max(initial=0), 0, -1):
        # Level 1 is the attributes themselves, and serves only a table with nothing deeper.
        if not chosen or (layout == "deep" and level > 1):
            chosen += choose(diagram, np.flatnonzero(levels == level), selection)
    pool = np.array(chosen, dtype=int) if layout == "deep" else np.arange(len(levels))
    pool, neurons, waiting = pool[levels[pool] > 1], {}, list(chosen)
    while waiting:
        concept = waiting.pop()
        if concept not in neurons:
            above = pool[(levels[pool] < levels[concept]) & diagram.within(concept, pool)]
            above = above[stable(diagram, above, selection.min_stability)]
            neurons[concept] = _neuron(diagram, concept, int(levels[concept]), above)
            waiting += neurons[concept].parents
    return Shape(diagram, sorted(neurons.values(), key=lambda neuron: (neuron.layer, neuron.concept)), chosen)


def _neuron(diagram: Diagram, concept: int, layer: int, ancestors: Ints) -> Neuron:
    """Join a concept to its nearest ancestors, as the diagram does."""
    parents = [int(ancestor) for ancestor in ancestors if diagram.beyond(ancestor, ancestors).sum() == 1]
    own = diagram.intents[concept] & ~diagram.intents[parents].any(0)
    return Neuron(concept, layer, tuple(parents), tuple(np.flatnonzero(own).tolist()))
