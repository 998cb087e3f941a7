"""Stages 2 and 3: a network from the members' supports to class scores, learnt from out-of-fold supports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.arrays import Floats, Ints
from pellucid.methods import fuzzy
from pellucid.methods.committee import fixed
from pellucid.methods.committee.grafting import graft, reading
from pellucid.network import scoring
from pellucid.network.activations import Activation, Piecewise, polyline
from pellucid.network.graph import Input, Network, Node, Number, append, weighted_sum
from pellucid.progress import track
from pellucid.table.examples import Examples
from pellucid.table.schema import Column, Table
from pellucid.training.calibration import calibrated, log_loss
from pellucid.training.gp import Formula, Search, evolve_formula
from pellucid.training.layers import softmax_layer
from pellucid.training.perceptron import evolve_perceptron

_FIXED = {
    "mean": fixed.mean,
    "maximum": fixed.maximum,
    "median": fixed.median,
    "vote": fixed.vote,
    "borda": fixed.borda,
}
COMBINERS = ("gp", *_FIXED, "weighted_mean", "templates", "stacking")
INDICATORS = ("formula", "perceptron", "fuzzy")
MAX_VARIABLES = 30  # past this, a class's indicator sees only the supports for that class
GP_ROWS = 4_000

# Straight pieces along the logarithm. Put through softmax, it gives back indicators that are already chances.
_BENDS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0)
LOGARITHM = Piecewise(polyline(*((x, round(float(np.log(x)), 2)) for x in _BENDS)).knots, 100.0, 1.0)


@dataclass(frozen=True)
class Combining:
    combiner: str
    indicator: str
    search: Search
    deadline: float | None


@dataclass(frozen=True)
class Combined:
    network: Network  # reads the table of supports
    statements: tuple[str, ...]


def support_table(supports: Floats) -> Table:
    """A column for each member and class, from an array of shape (n_rows, n_members, n_classes)."""
    flat = np.ascontiguousarray(supports.reshape(len(supports), -1).T, dtype=float)
    return Table(tuple(Column(str(k), "number") for k in range(len(flat))), tuple(flat), len(supports))


def combine(
    examples: Examples, members: Sequence[str], classes: Sequence[str], how: Combining, rng: np.random.Generator
) -> Combined:
    """The examples' table is that of the supports."""
    nodes: list[Node] = [Number(column) for column in examples.table.usable]
    supports = np.arange(len(nodes)).reshape(len(members), len(classes)).tolist()
    statements = [f"The indicators come from the members by: {how.combiner.replace('_', ' ')}."]
    if how.combiner in _FIXED:
        indicators = _FIXED[how.combiner](nodes, supports)
    elif how.combiner == "weighted_mean":
        answers = _matrix(examples).reshape(len(examples), len(members), -1).argmax(axis=2)
        accuracies = np.average(answers == examples.y[:, None], axis=0, weights=examples.weights).round(3)
        indicators = fixed.weighted_mean(nodes, supports, accuracies.clip(0.001))
        statements.append(f"Weights: {', '.join(f'{m} {a:g}' for m, a in zip(members, accuracies, strict=True))}.")
    elif how.combiner == "templates":
        shares = np.eye(len(classes))[examples.y].T * examples.weights
        indicators = fixed.templates(
            nodes, supports, shares @ _matrix(examples) / shares.sum(1, keepdims=True).clip(1e-9)
        )
    elif how.combiner == "stacking":
        indicators = _chances(
            nodes, evolve_perceptron(_inputs(examples.table.usable), examples, rng, deadline=how.deadline)
        )
    else:
        names = [f"{member}[{label}]" for member in members for label in classes]
        indicators, statements = _indicators(nodes, examples, names, classes, how, rng)
    return Combined(_calibrated(nodes, indicators, examples), tuple(statements))


def _indicators(
    nodes: list[Node],
    examples: Examples,
    names: list[str],
    classes: Sequence[str],
    how: Combining,
    rng: np.random.Generator,
) -> tuple[list[int], list[str]]:
    """Learn each class against the rest. Of two classes, the first is one minus the second."""
    n_classes, n_columns = len(classes), len(nodes)
    indicators, statements = [], []
    wanted = [1] if n_classes == 2 else list(range(n_classes))
    for k in track(wanted, "Evolving indicators", len(wanted)):
        own = list(range(k, n_columns, n_classes))
        columns = own if n_classes == 2 or n_columns > MAX_VARIABLES else list(range(n_columns))
        one_class = replace(examples, y=(examples.y == k).astype(np.intp), n_classes=2)
        if how.indicator == "formula":
            formula = _formula(one_class, columns, own, how, rng)
            indicators.append(formula.append_to(nodes, dict(enumerate(columns))))
            text = formula.text([names[column] for column in columns])
        else:
            indicators.append(_chances(nodes, _learnt(one_class, columns, how, rng))[1])
            text = f"a {how.indicator.replace('fuzzy', 'fuzzy detector')} over the members' supports"
        statements.append(f"indicator of {classes[k]} = {text}")
    if n_classes == 2:
        indicators.insert(0, append(nodes, weighted_sum([(indicators[0], -1)], 1)))
        statements.append(f"indicator of {classes[0]} = 1 - indicator of {classes[1]}")
    return indicators, statements


def _formula(
    examples: Examples, columns: list[int], own: list[int], how: Combining, rng: np.random.Generator
) -> Formula:
    """Evolve from the members' mean, and keep the mean unless the result clearly beats it on other rows.

    Among good members the mean is hard to beat, and a search this wide always beats it on its own rows.
    """
    mean = Formula.linear({columns.index(column): 1 / len(own) for column in own})
    training, check = examples.split(1 / 3, rng)
    if not len(check):
        return mean
    training = training.capped(GP_ROWS, rng)
    X, target = _matrix(training)[:, columns], training.y.astype(float)
    formula = evolve_formula(np.ascontiguousarray(X), target, training.weights, rng, how.search, [mean], how.deadline)
    X, shares = np.ascontiguousarray(_matrix(check)[:, columns]), check.weights / check.weights.sum()
    gains = (mean.values(X) - check.y) ** 2 - (formula.values(X) - check.y) ** 2
    gain = shares @ gains
    return formula if gain > 1.64 * np.sqrt(shares**2 @ (gains - gain) ** 2) else mean


def _learnt(examples: Examples, columns: list[int], how: Combining, rng: np.random.Generator) -> Network:
    if how.indicator == "perceptron":
        return evolve_perceptron(_inputs(columns), examples, rng, deadline=how.deadline)
    table = examples.table
    shown = replace(table, arrays=tuple(array if k in columns else None for k, array in enumerate(table.arrays)))
    return fuzzy.build(replace(examples, table=shown), fuzzy.Settings(), rng).network


def _chances(nodes: list[Node], network: Network) -> list[int]:
    """Append a network that reads the supports, which are the first nodes, and give its chances."""
    return softmax_layer(nodes, graft(nodes, network, reading(nodes, range(len(nodes)))), network.scale)


def _calibrated(nodes: list[Node], indicators: list[int], examples: Examples) -> Network:
    """Give chances by one rising function of every indicator, so that the largest indicator still wins."""

    def through(activation: Activation) -> Network:
        scores = [weighted_sum([(indicator, 1)], 0, activation) for indicator in indicators]
        return calibrated(
            Network((*nodes, *scores), tuple(range(len(nodes), len(nodes) + len(scores)))).compact(), examples
        )

    def loss(network: Network) -> float:
        return log_loss(network.scale * scoring.node_values(network, examples.table, network.outputs), examples)

    return min(through("identity"), through(LOGARITHM), key=loss)


def _matrix(examples: Examples) -> Floats:
    return np.column_stack([examples.table[column] for column in examples.table.usable])


def _inputs(columns: Sequence[int] | Ints) -> list[Input]:
    return [Number(int(column)) for column in columns]
