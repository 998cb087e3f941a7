"""The page of any network: one exact formula for each unit."""

from pellucid.network.activations import EXP_LIMIT, RECIPROCAL_GUARD, Activation, Piecewise
from pellucid.network.graph import Input, Network, Number, Unit
from pellucid.network.scorecard import is_condition, size
from pellucid.network.spec import Spec
from pellucid.rules import wording
from pellucid.rules.page import Rule, Rules
from pellucid.rules.points import decision, title


def unit_names(network: Network) -> dict[int, str]:
    """Name each hidden unit: as the user did, or by its level and its place in it."""
    names = {}
    for level, layer in enumerate(network.layers()[1:], 1):
        for place, index in enumerate((index for index in layer if index not in network.outputs), 1):
            names[index] = network.nodes[index].name or f"S{level}.{place}"
    return names


def formula_page(spec: Spec) -> Rules:
    network = spec.network
    names = unit_names(network) | {node: f"score of {c}" for node, c in zip(network.outputs, spec.classes, strict=True)}
    terms = [names[i] if isinstance(n, Unit) else _input(n, spec) for i, n in enumerate(network.nodes)]
    lines = []
    for index, node in enumerate(network.nodes):
        if isinstance(node, Unit):
            text = _applied(node.activation, _joined(node, terms))
            lines.append(Rule(f"{names[index]} = {text}", 0, (), {"name": names[index], "rule": text}))
    legend = (
        f"A test in brackets is 1 where it holds and 0 where not. exp holds its argument within {EXP_LIMIT:g} of 0,"
        f" and a reciprocal is 0 within {RECIPROCAL_GUARD:g} of 0.",
        f"A class's chance is exp({wording.number(network.scale)} * score) over the sum for all classes.",
    )
    return Rules(title(spec, size(network)), (), tuple(lines), (*spec.remarks, *legend, decision(spec)))


def _input(node: Input, spec: Spec) -> str:
    if isinstance(node, Number) and not is_condition(node):
        scaled = f"({spec.columns[node.column].name} - {wording.number(node.center)}) / {wording.number(node.scale)}"
        text = _applied(node.activation, scaled)
    else:
        text = wording.condition_text(node, spec.columns)
    return f"[{text}; blank: {wording.number(wording.blank_share(node))}]"


def _joined(unit: Unit, terms: list[str]) -> str:
    sources = [terms[source] for source in unit.sources]
    if unit.join != "sum":
        return " * ".join(sources) if unit.join == "product" else f"max({', '.join(sources)})"
    products = (f"{wording.signed(w)} * {source}" for w, source in zip(unit.weights, sources, strict=True))
    return " ".join([wording.number(unit.bias), *products])


def _applied(activation: Activation, argument: str) -> str:
    if isinstance(activation, Piecewise):
        knots = ", ".join(f"({k.x}, {k.before}, {k.after}, {k.closed})" for k in activation.knots)
        return f"piecewise({argument}; {knots}; slopes {activation.slope_before}, {activation.slope_after})"
    return argument if activation == "identity" else f"{activation}({argument})"
