"""Give neurons simpler activations: thresholds, staircases, straight pieces, or one test in place of a sum."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.network.activations import RECTIFIER, Activation, Knot, Piecewise, polyline, step
from pellucid.network.conditions import Ramp, Step
from pellucid.network.graph import Node, Number, Unit
from pellucid.network.scoring import activated
from pellucid.pruning.editing import Candidate, is_flat, with_edges
from pellucid.pruning.pruner import Pruner, View
from pellucid.table.rounding import shortest

# The stand-ins for a Gaussian keep its width at half height.
RECTANGLE = Piecewise((Knot(-1.18, 0.0, 1.0, "right"), Knot(1.18, 1.0, 0.0)))
STRAIGHTENED: dict[Activation, tuple[Piecewise, ...]] = {
    "tanh": (polyline((-1.0, -1.0), (1.0, 1.0)),),
    "logistic": (polyline((-2.0, 0.0), (2.0, 1.0)),),
    "gaussian": (
        polyline((-2.35, 0.0), (0.0, 1.0), (2.35, 0.0)),
        polyline((-1.85, 0.0), (-0.5, 1.0), (0.5, 1.0), (1.85, 0.0)),
    ),
}
MAX_LEVELS = 4
Proposals = Callable[[Pruner, View, int, Unit], Iterator[Candidate]]


def each_neuron(pruner: Pruner, proposals: Proposals) -> None:
    """Keep, for each hidden neuron in turn, the first proposal that is good enough."""
    done = 0
    while done < len(hidden := [item for item in pruner.current.hidden.items() if item[0] in pruner.current.removable]):
        before = len(pruner.current.hidden)
        any(pruner.attempt(changed) for changed in proposals(pruner, pruner.view(), *hidden[done]))
        done += len(pruner.current.hidden) >= before


def two_levels(pruner: Pruner, view: View, index: int, unit: Unit) -> Iterator[Candidate]:
    """IF the sum is over a threshold THEN high ELSE low: at the bias, or else between two clusters of outputs."""
    if unit.activation not in (*STRAIGHTENED, RECTIFIER):
        return
    yield _stood_in(
        pruner, view, index, replace(unit, activation=RECTANGLE if unit.activation == "gaussian" else step(0.0))
    )
    if unit.activation != "gaussian" and (cuts := _boundaries(view, index, unit, 2)) and abs(cuts[0]) > 0.2:
        yield _stood_in(pruner, view, index, replace(unit, bias=unit.bias - cuts[0], activation=step(0.0)))


def staircase(pruner: Pruner, view: View, index: int, unit: Unit) -> Iterator[Candidate]:
    """Where a neuron's outputs gather in a few clusters, give it one level for each."""
    if unit.activation not in ("tanh", "logistic", RECTIFIER):
        return
    values, sums = view.values(index), view.sums(unit)
    for n_levels in range(3, MAX_LEVELS + 1):
        cuts = _boundaries(view, index, unit, n_levels)
        cluster = np.searchsorted(cuts, sums)
        centres = np.bincount(cluster, values) / np.bincount(cluster)
        # Equal slices of an even spread would leave 1 / n_levels of it: clusters must do much better.
        if len(cuts) == n_levels - 1 and np.std(values - centres[cluster]) < 0.6 * np.std(values) / n_levels:
            knots = (Knot(cut, *pair) for cut, pair in zip(cuts, pairwise(centres.round(2).tolist()), strict=True))
            yield pruner.current.with_nodes({index: replace(unit, activation=Piecewise(tuple(knots)))})


def straight_pieces(pruner: Pruner, _: View, index: int, unit: Unit) -> Iterator[Candidate]:
    for shape in STRAIGHTENED.get(unit.activation, ()):
        yield pruner.current.with_nodes({index: replace(unit, activation=shape)})


def one_signal(pruner: Pruner, view: View, index: int, unit: Unit) -> Iterator[Candidate]:
    """Test whether a threshold on a single signal tells a neuron's high rows from its low ones."""
    values = view.values(index)
    high = values > (values.min() + values.max()) / 2
    if (
        high.all()
        or not high.any()
        or (not is_flat(unit) and np.std(values - high * np.ptp(values)) > 0.4 * np.std(values))
    ):
        return
    errors, source = min((best_cut(view.values(s), high, view.weights)[0], s) for s in unit.sources)
    if errors > 0.25 * min(view.weights @ high, view.weights @ ~high):
        return
    node, signal = pruner.current.network.nodes[source], view.values(source)
    _, low, top = best_cut(signal, high, view.weights)
    if len(np.unique(signal)) == 2:
        gain, offset = np.polyfit(signal, values, 1)
        yield pruner.current.bypassed(index, [(source, gain)], offset)
    elif isinstance(node, Number | Step | Ramp) and (test := _as_test(pruner, node, low, top)):
        yield _stood_in(pruner, view, index, test, signal > low)
    elif len(unit.sources) > 1:
        simple = replace(with_edges(unit, [(source, 1.0)], -(low + top) / 2), activation=step(0.0))
        yield _stood_in(pruner, view, index, simple)


def affirm(pruner: Pruner) -> None:
    """Turn round each threshold that mostly counts tests failed, so that its rule speaks of tests passed."""
    for index, unit in pruner.current.hidden.items():
        shape = unit.activation
        if (
            isinstance(shape, Piecewise)
            and is_flat(unit)
            and shape.levels == (0, 1)
            and np.sign(unit.weights).sum() < 0
        ):
            unit, (knot,) = pruner.current.hidden[index], shape.knots
            edges = zip(unit.sources, -np.array(unit.weights), strict=True)
            opposite = replace(with_edges(unit, edges, -unit.bias + 0.0), activation=step(-knot.x + 0.0))
            if index in pruner.current.removable:
                pruner.attempt(pruner.current.substituted(index, opposite, 1.0, -1.0), bursts=0)


def best_cut(signal: Floats, high: Floats | np.ndarray, weights: Floats) -> tuple[float, float, float]:
    """The least weight of rows that a threshold, either way round, puts on the wrong side, and the gap it lies in."""
    order = signal.argsort()
    ordered, lead = signal[order], np.cumsum(np.where(high, weights, -weights)[order])
    errors = np.minimum(weights @ (1 - high) + lead, weights @ high - lead)[:-1]
    errors[ordered[1:] - ordered[:-1] < 1e-9] = np.inf
    ties = np.flatnonzero(errors <= errors.min() + 1e-9)
    best = ties[len(ties) // 2]
    return float(errors[best]), float(ordered[best]), float(ordered[best + 1])


def _as_test(pruner: Pruner, node: Number | Step | Ramp, low: float, high: float) -> Step | None:
    """Turn a threshold on an input into a test of its column."""
    training = pruner.parts[0]
    cells, signal = training.table[node.column], pruner.standard.values(node, training)
    below, above = cells[(signal <= low) & ~np.isnan(cells)], cells[(signal > low) & ~np.isnan(cells)]
    if not len(below) or not len(above) or below.max() >= above.min():
        return None
    cut = shortest(float(below.max()), float(above.min()), training.table.columns[node.column].kind == "date")
    shift, spread = pruner.standard.moments.get(node, (0.0, 1.0))
    return Step(node.column, cut, blank=float((node.blank - shift) / spread > low))


def _stood_in(pruner: Pruner, view: View, index: int, node: Node, new: np.ndarray | None = None) -> Candidate:
    """Put a node of 0s and 1s in a neuron's place, with the two levels that imitate it best."""
    if new is None:
        assert isinstance(node, Unit)
        new = activated(node.activation, view.sums(node)) > 0
    old = view.values(index)
    low, high = (float(old[side].mean()) if side.any() else view.mean(index) for side in (~new, new))
    return pruner.current.substituted(index, node, low, high - low)


def _boundaries(view: View, index: int, unit: Unit, n_levels: int) -> list[float]:
    """Cluster a rising neuron's outputs by k-means, and give the boundaries as values of its sum."""
    order = view.values(index).argsort()
    values, sums = view.values(index)[order], np.sort(view.sums(unit))
    centres, totals = np.linspace(values[0], values[-1], n_levels), np.append(0, values.cumsum())
    for _ in range(20):
        ends = np.unique([0, *np.searchsorted(values, (centres[1:] + centres[:-1]) / 2), len(values)])
        centres = np.diff(totals[ends]) / np.diff(ends)
    return sorted({shortest(float(sums[end - 1]), float(sums[end])) for end in ends[1:-1] if sums[end - 1] < sums[end]})
