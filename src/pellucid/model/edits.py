"""Changes to a fitted model. Each takes a Spec and gives a new one."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.errors import PellucidError
from pellucid.network import scoring
from pellucid.network.graph import Network, Unit, append, weighted_sum
from pellucid.network.scorecard import Scorecard, as_scorecard
from pellucid.network.summaries import Bins, summarize
from pellucid.network.tally import line_rows
from pellucid.rules.wording import number
from pellucid.spec.model import Edit, Spec
from pellucid.spec.privacy import redacted
from pellucid.table.examples import Examples
from pellucid.table.rounding import shortest
from pellucid.table.target import find_label


def recorded(spec: Spec, verb: str, replayable: bool = True, **arguments: Any) -> Spec:
    """Add an edit to the recipe."""
    edits, replayable = (*spec.recipe.edits, Edit(verb, arguments)), spec.recipe.replayable and replayable
    return replace(spec, recipe=replace(spec.recipe, edits=edits, replayable=replayable))


def cutoff_by_costs(costs: Sequence[float]) -> float:
    """Flagging pays where the chance times the cost of a miss is more than the rest times that of a false alarm."""
    if np.shape(costs) != (2,) or not all(0 < cost < math.inf for cost in costs):
        raise PellucidError(f"costs are two numbers above 0, of a false alarm and of a miss; got {costs!r}.")
    return float(f"{costs[0] / (costs[0] + costs[1]):.6g}")


def cutoff_by_recall(spec: Spec, recall: float, examples: Examples) -> float:
    """A short cut-off that flags just enough of the positive rows."""
    if not 0 < recall <= 1:
        raise PellucidError(f"recall is a share between 0 and 1, such as 0.9; got {recall:g}.")
    chances, positive = (
        scoring.probabilities(spec.network, examples.table)[:, spec.positive],
        examples.y == spec.positive,
    )
    if not positive.any():
        raise PellucidError("No row is of the positive class, so there is no recall to reach.")
    order = np.argsort(-chances[positive])
    reached = examples.weights[positive][order].cumsum()
    last = float(chances[positive][order][np.searchsorted(reached, (recall - 1e-12) * reached[-1])]) * (1 - 1e-7)
    below = float(chances[chances < last].max(initial=last / 2))
    return shortest(below + (last - below) / 100, last)


def with_base_rates(spec: Spec, rates: float | Mapping[Any, float]) -> Spec:
    """Shift each class's score by the logarithm of its new rate over the rate that the chances now assume."""
    wanted = _rates(spec, rates)
    assumed = np.array(spec.base_rates or spec.class_rows) + 1e-300
    shifts = np.log(wanted / assumed) / spec.network.scale
    shifts -= shifts.mean() if spec.positive is None else shifts[1 - spec.positive]
    nodes, outputs = list(spec.network.nodes), list(spec.network.outputs)
    in_points = as_scorecard(spec.network) is not None
    read = {source for node in nodes if isinstance(node, Unit) for source in node.sources}
    shifts = shifts.round(0 if in_points else 4)
    for k, shift in enumerate(shifts.tolist()):
        unit, alone = nodes[outputs[k]], outputs[k] not in read and outputs.count(outputs[k]) == 1
        if isinstance(unit, Unit) and (unit.join, unit.activation) == ("sum", "identity") and alone:
            nodes[outputs[k]] = replace(unit, bias=round(unit.bias + shift, 10))
        elif shift:
            outputs[k] = append(nodes, weighted_sum([(outputs[k], 1)], shift))
    stated = ", ".join(
        f"{label} {number(round(100 * rate, 8))}%" for label, rate in zip(spec.classes, wanted, strict=True)
    )
    remarks = (*(remark for remark in spec.remarks if not remark.startswith(_CORRECTED)), f"{_CORRECTED} {stated}.")
    network = Network(tuple(nodes), tuple(outputs), spec.network.scale)
    summaries = replace(spec.summaries, chances=_shifted(spec.summaries.chances, shifts * spec.network.scale))
    return replace(spec, network=network, base_rates=tuple(wanted.tolist()), remarks=remarks, summaries=summaries)


def _shifted(chances: tuple[Bins, ...], log_factors: Floats) -> tuple[Bins, ...]:
    """Move the edges of the training chances. With over two classes the rows change order, so the bins are lost."""
    if len(chances) != 2:
        return ()
    factors = np.exp(log_factors - log_factors[::-1]).tolist()
    # An edge may be a chance that many rows share, and rounding must not move them across it.
    edges = (
        tuple(f * p / (f * p + 1 - p) + 1e-9 for p in bins.edges) for bins, f in zip(chances, factors, strict=True)
    )
    return tuple(replace(bins, edges=moved) for bins, moved in zip(chances, edges, strict=True))


_CORRECTED = "The chances are corrected to these base rates:"


def _rates(spec: Spec, rates: float | Mapping[Any, float]) -> Any:
    given = np.full(len(spec.classes), np.nan)
    if isinstance(rates, Mapping):
        for label, rate in rates.items():
            given[find_label(np.array(spec.classes, dtype=object), label)] = rate
    elif spec.positive is not None:
        given[spec.positive] = rates
    if np.isnan(given).sum() == 1:
        given[np.isnan(given)] = 1 - np.nansum(given)
    if not ((given > 0).all() and abs(given.sum() - 1) < 1e-6):
        raise PellucidError(
            f"Give the positive class's rate, between 0 and 1, or a dict of rates that add up to 1; got {rates!r}."
        )
    return given


def without_line(spec: Spec, line: int) -> Spec:
    """Drop a line, counted from 1, with those under it. The start takes over their mean points."""
    card = _scorecard(spec)
    if line not in range(1, len(card.lines) + 1):
        raise PellucidError(f"The page has lines 1 to {len(card.lines)}, not counting the start; got {line!r}.")
    kept = [index for index in range(len(card.lines)) if line - 1 not in card.path(index)]
    means = [sum(rows) / sum(spec.class_rows) * (index not in kept) for index, rows in enumerate(spec.line_rows)]
    lost = np.round(np.array(means) @ [other.points for other in card.lines]) if means else 0
    lines = (card.lines[index] for index in kept)
    moved = tuple(dataclasses.replace(x, parent=None if x.parent is None else kept.index(x.parent)) for x in lines)
    smaller = Scorecard(tuple(np.add(card.start, lost).tolist()), moved, card.points_to_double)
    rows, summaries = tuple(spec.line_rows[k] for k in kept if spec.line_rows), replace(spec.summaries, chances=())
    return replace(spec, network=smaller.network(), line_rows=rows, summaries=summaries)


def refitted(spec: Spec, examples: Examples) -> Spec:
    """Fit the points on other rows, with the conditions, the scale and any monotone columns as they are."""
    from pellucid.methods import rulenet
    from pellucid.methods.rulenet.constraints import directions

    card = _scorecard(spec)
    for label, rows in zip(spec.classes, examples.class_weights, strict=True):
        if not rows:
            raise PellucidError(f"No row is of the class {label!r}. Refitting needs rows of every class.")
    settings = rulenet.Settings(
        positive=spec.positive,
        monotone=directions(spec.recipe.parameters.get("monotone"), spec.columns, spec.positive),
        points_to_double=card.points_to_double,
        even_points=0.0 if spec.positive is None else card.start[1 - spec.positive],
    )
    network = rulenet.refitted(card, examples, settings).network()
    refit = replace(
        spec,
        recipe=replace(spec.recipe, weighted=spec.recipe.weighted or bool((examples.weights != 1).any())),
        network=network,
        class_rows=tuple(examples.class_weights.tolist()),
        line_rows=line_rows(network, examples),
        summaries=summarize(network, examples),
        base_rates=(),
        remarks=("The points were refitted on these rows, with the conditions of an earlier fit.",),
    )
    return redacted(refit, examples)


def _scorecard(spec: Spec) -> Scorecard:
    if card := as_scorecard(spec.network):
        return card
    raise PellucidError("Only a rule network has lines of points. For other networks, use pellucid.simplify.")
