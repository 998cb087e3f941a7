"""A unit's label is shown only where it is sure to be true."""

from msgspec.structs import replace

from pellucid.network.activations import RECTIFIER
from pellucid.network.graph import Network, Unit
from pellucid.spec import Spec


def with_true_labels(spec: Spec) -> Spec:
    """A label says what a unit was meant to be. Training may make a sum something else, and simplifying any unit."""
    if spec.scorecard:
        return spec
    network, recipe = spec.network, spec.recipe
    true = {k for k, node in enumerate(network.nodes) if isinstance(node, Unit) and node.join != "sum"}
    if recipe.method == "lattice":
        true |= faithful_neurons(network, recipe.parameters.get("kind") != "disjunctive")
    if any(edit.verb == "simplify" for edit in recipe.edits):
        true.clear()
    nodes = (
        replace(node, label="") if isinstance(node, Unit) and index not in true else node
        for index, node in enumerate(network.nodes)
    )
    return replace(spec, body=replace(network, nodes=tuple(nodes)))


def faithful_neurons(network: Network, conjunctive: bool) -> set[int]:
    """Find the neurons that give every row of their concept more than any other row.

    A neuron's concept joins all the attributes that reach it, so it is enough that the neuron rises with each.
    """
    attributes = {k for k, node in enumerate(network.nodes) if not isinstance(node, Unit)}
    faithful: set[int] = set()
    for index, unit in enumerate(network.nodes):
        if not isinstance(unit, Unit):
            continue
        if unit.join == "product" and attributes.issuperset(unit.sources):
            attributes.add(index)  # a band between two cuts
        elif min(unit.weights, default=0) > 0 and (attributes | faithful).issuperset(unit.sources):
            sure = [w * (source in attributes) for source, w in zip(unit.sources, unit.weights, strict=True)]
            awake = unit.bias + (sum(sure) if conjunctive else min(sure)) > 0
            if unit.activation in ("tanh", "logistic") or (unit.activation == RECTIFIER and awake):
                faithful.add(index)
    return faithful
