"""Layers that builders assemble networks from."""

from pellucid.network.graph import Node, Unit, weighted_sum


def softmax_layer(nodes: list[Node], units: list[int]) -> list[int]:
    """Append the softmax of some units, and give the nodes of its outputs."""

    def append(unit: Unit) -> int:
        nodes.append(unit)
        return len(nodes) - 1

    top = append(Unit(tuple(units), join="max"))
    odds = [append(weighted_sum([(unit, 1), (top, -1)], activation="exp")) for unit in units]
    inverse = append(weighted_sum(((node, 1) for node in odds), activation="reciprocal"))
    return [append(Unit((node, inverse), join="product")) for node in odds]
