"""The page of a fuzzy detector: for each class, rules such as "length is about 4.3, give or take 0.5"."""

from collections.abc import Iterator

from pellucid.network.conditions import Condition
from pellucid.network.graph import Network, Node, Number, Unit
from pellucid.rules.page import Rule, Rules
from pellucid.rules.scale import decision, history, title
from pellucid.rules.terms import unit_names
from pellucid.rules.wording import cell, condition_text, number
from pellucid.spec import Spec

_HEADINGS = ("if not", "if blank")


def about_page(spec: Spec) -> Rules | None:
    """Give the page, or None if the network is not a set of Gaussian rules."""
    network = spec.network
    groups = [_alternatives(network, output) for output in network.outputs]
    if not spec.fuzzy_sets or not all(_is_rule(network.nodes[i], network) for own in groups for i in own):
        return None
    lines = (
        line for label, own in zip(spec.classes, groups, strict=True) for i in own for line in _lines(spec, i, label)
    )
    legend = (*history(spec), _legend(network, several=max(map(len, groups)) > 1), decision(spec))
    return Rules(title(spec), _HEADINGS, tuple(lines), legend)


def _alternatives(network: Network, output: int) -> tuple[int, ...]:
    node = network.nodes[output]
    return node.sources if isinstance(node, Unit) and (node.join, node.activation) == ("max", "identity") else (output,)


def _is_rule(unit: Node, network: Network) -> bool:
    if not isinstance(unit, Unit) or (unit.join, unit.activation) != ("sum", "identity") or unit.bias > 0:
        return False
    return all(_is_term(network.nodes[s], weight) for s, weight in zip(unit.sources, unit.weights, strict=True))


def _is_term(node: Node, weight: float) -> bool:
    if isinstance(node, Number) and node.activation == "square":
        return weight == -0.5
    return isinstance(node, Condition) and weight < 0 and node.if_blank in (0, 1)


def _lines(spec: Spec, index: int, label: object) -> Iterator[Rule]:
    """Distances are twice the scores that they take away, which is exact in floating point."""
    unit = spec.network.nodes[index]
    assert isinstance(unit, Unit)
    name, start = unit_names(spec.network).get(index), -2 * unit.bias + 0.0
    text = f"{label}{f' ({name})' if name else ''}: start at {number(start)}"
    yield Rule(text, 0, ("", ""), {"class": label, "name": name or str(label), "rule": text, "distance": start})
    for place, (source, weight) in enumerate(zip(unit.sources, unit.weights, strict=True)):
        node = spec.network.nodes[source]
        assert not isinstance(node, Unit)
        column = spec.columns[node.column]
        if isinstance(node, Number):
            width = number(node.scale) + " days" * (column.kind == "date")
            text = f"{column.name} is about {cell(node.center, column)}, give or take {width}"
            miss, blank, figures = "", node.blank, {"centre": node.center, "width": node.scale}
        else:
            text = condition_text(node.turned(), spec.columns)
            miss, blank, figures = number(-2 * weight), -2 * weight * node.if_blank, {"distance": -2 * weight}
        data = {"class": label, "name": name or str(label), "rule": text, "column": column.name, "blank": blank}
        yield Rule(f"{'AND' if place else 'IF'} {text}", 1, (miss, number(blank)), data | figures)


def _legend(network: Network, several: bool) -> str:
    distance = "its least distance" if several else "distance"
    nothing = "" if network.columns else "No rule found: no column tells the classes apart better than chance. "
    return (
        f'{nothing}A rule\'s distance is its start, plus ((value - m) / w)^2 for each "about m, give or take w", plus '
        'the "if not" of each test that fails, with "if blank" in place of either for a blank; a class\'s chance is '
        f"exp(-{number(network.scale / 2)} * {distance}) over the sum for all classes."
    )
