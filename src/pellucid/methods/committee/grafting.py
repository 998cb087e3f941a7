"""Join networks into one."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from pellucid.network.conditions import Ramp, Step
from pellucid.network.graph import Input, Network, Node, Number, Unit, renumbered, weighted_sum
from pellucid.training.layers import softmax_layer


def graft(nodes: list[Node], network: Network, place_input: Callable[[Input], int]) -> list[int]:
    """Append a network's units to the nodes, and give the places of its outputs."""
    place: list[int] = []
    for node in network.nodes:
        if isinstance(node, Unit):
            nodes.append(renumbered(replace(node, name=""), place))
        place.append(len(nodes) - 1 if isinstance(node, Unit) else place_input(node))
    return [place[output] for output in network.outputs]


def reading(nodes: list[Node], sources: Sequence[int]) -> Callable[[Input], int]:
    """Place the inputs of a network whose columns are the values of these nodes, which are never blank."""

    def place(node: Input) -> int:
        if isinstance(node, Step | Ramp):
            nodes.append(weighted_sum([(sources[node.column], 1.0)], 0.0, node.activation))
        elif not isinstance(node, Number):
            nodes.append(weighted_sum([], float(node.negated)))
        elif (node.activation, node.center, node.scale) == ("identity", 0, 1):
            return sources[node.column]
        else:
            term = sources[node.column], 1 / node.scale
            nodes.append(weighted_sum([term], -node.center / node.scale, node.activation))
        return len(nodes) - 1

    return place


def one_network(members: Sequence[Network], combiner: Network) -> Network:
    """The combiner's column m * n_classes + k is member m's chance of class k."""
    nodes: list[Node] = []
    inputs: dict[Input, int] = {}

    def shared(node: Input) -> int:
        node = replace(node, name="")
        if node not in inputs:
            inputs[node] = len(nodes)
            nodes.append(node)
        return inputs[node]

    chances = [p for member in members for p in softmax_layer(nodes, graft(nodes, member, shared), member.scale)]
    outputs = graft(nodes, combiner, reading(nodes, chances))
    return Network(tuple(nodes), tuple(outputs), combiner.scale).compact()
