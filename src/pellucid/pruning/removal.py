"""Remove inputs, neurons, synapses and biases, the least sensitive first."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.network.graph import Unit
from pellucid.pruning.bench import Bench, View
from pellucid.pruning.surgery import BIAS, Edge, Patient, is_flat, parameter_edges

Element = TypeVar("Element", bound=Hashable)
# A step ends after this many single elements in a row have proved necessary.
TRIES = 3


def halving(
    bench: Bench,
    ranked: Callable[[View], list[Element]],
    changed: Callable[[View, list[Element]], Patient],
    tries: int = TRIES,
) -> None:
    """Change many elements at once, and half as many after each failure."""
    view = bench.view()
    elements = ranked(view)
    batch, skipped = len(elements) // 2, 0
    while skipped < min(tries, len(elements)):
        batch = max(1, min(batch, len(elements) // 2))
        if bench.attempt(changed(view, elements[skipped : skipped + batch]), bursts=2 if batch > 1 else 4):
            view = bench.view()
            elements, skipped = ranked(view), max(0, skipped - 1)
        elif batch > 1:
            batch //= 2
        else:
            skipped += 1


def edge_sensitivities(view: View) -> dict[Edge, float]:
    """For each synapse, the mean over rows of |dLoss/dsignal * (signal - its mean)| through that synapse.

    The absolute value is taken row by row, since the summed gradient is zero at a minimum.
    """
    flat, found = view.flat, view.found
    spreads = np.abs(found.signals - (found.signals @ view.weights / view.weights.sum())[:, None])
    n_inputs, edges = len(flat.order) - len(flat.units), flat.edges
    table = np.abs(found.deltas[n_inputs:]) @ spreads.T
    readers = np.arange(len(flat.units)).repeat(np.diff(edges.starts))
    values = np.abs(flat.parameters[: len(readers)]) * table[readers, edges.sources]
    named = zip(parameter_edges(flat), values.tolist(), strict=False)
    return {edge: value for edge, value in named if flat.units[edge[0]].join == "sum"}


def _node_sensitivities(view: View) -> dict[int, float]:
    totals = dict.fromkeys(view.flat.order, 0.0)
    for (_, source), value in edge_sensitivities(view).items():
        totals[source] += value
    return totals


def remove_inputs(bench: Bench) -> None:
    """Remove whole columns."""

    def columns() -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for index in bench.patient.removable:
            if not isinstance(node := bench.patient.network.nodes[index], Unit):
                found.setdefault(node.column, []).append(index)
        return found

    def ranked(view: View) -> list[int]:
        sensitivity, members = _node_sensitivities(view), columns()
        return sorted(members, key=lambda column: sum(sensitivity[node] for node in members[column]))

    def changed(view: View, chosen: list[int]) -> Patient:
        members = columns()
        return bench.patient.without_nodes({node: view.mean(node) for column in chosen for node in members[column]})

    halving(bench, ranked, changed)


def remove_neurons(bench: Bench) -> None:
    halving(bench, partial(_weakest_neurons, bench), partial(_without_neurons, bench))


def _weakest_neurons(bench: Bench, view: View) -> list[int]:
    units = [index for index in bench.patient.removable if index in view.flat.units]
    left = {index: _imitation(view, bench.patient, index, [index])[2] for index in units}
    sensitivity = _node_sensitivities(view)
    return sorted(units, key=lambda index: sensitivity[index] * left[index])


def _without_neurons(bench: Bench, view: View, chosen: list[int]) -> Patient:
    patient = bench.patient
    for index in sorted(chosen, reverse=True):
        terms, offset, _ = _imitation(view, patient, index, chosen)
        patient = patient.bypassed(index, terms, offset)
    return patient


def _imitation(
    view: View, patient: Patient, index: int, gone: list[int]
) -> tuple[list[tuple[int, float]], float, float]:
    """Imitate a neuron by those that its readers also read. Give the terms, the offset and the share left over."""
    readers = [set(unit.sources) for unit in patient.sums.values() if index in unit.sources] or [set()]
    others = sorted(set.intersection(*readers).intersection(view.flat.units).difference(gone))
    target: Floats = view.values(index) - view.mean(index)
    if not others or patient.frozen:
        return [], view.mean(index), 1.0
    means = np.array([view.mean(other) for other in others])
    basis = np.array([view.values(other) for other in others]) - means[:, None]
    weights = np.linalg.solve(basis @ basis.T + 1e-3 * len(target) * np.eye(len(others)), basis @ target)
    left = float(np.abs(target - weights @ basis).sum() / (np.abs(target).sum() + 1e-300))
    return list(zip(others, weights.tolist(), strict=True)), view.mean(index) - float(weights @ means), left


def _cut(bench: Bench, view: View, edges: list[Edge]) -> Patient:
    return bench.patient.without_edges({edge: view.mean(edge[1]) for edge in edges})


def _weakest_first(view: View) -> list[Edge]:
    sensitivity = edge_sensitivities(view)
    return sorted(sensitivity, key=sensitivity.__getitem__)


def remove_synapses(bench: Bench) -> None:
    halving(bench, _weakest_first, partial(_cut, bench), tries=2 * TRIES)


def reduce_fan_in(bench: Bench, limit: int) -> None:
    """Cut the weakest synapses of the widest neurons, until none has more than the limit."""
    while (widest := max(len(unit.sources) for unit in bench.patient.sums.values())) > limit:
        view, level = bench.view(), max(limit, min(widest - 1, int(0.75 * widest)))
        spare = {index: len(unit.sources) - level for index, unit in bench.patient.sums.items()}
        edges = []
        for edge in _weakest_first(view):
            spare[edge[0]] -= 1
            if spare[edge[0]] >= 0:
                edges.append(edge)
        bench.force(_cut(bench, view, edges))


def fit_budget(bench: Bench, limit: int) -> None:
    """Bring the network within a budget. That may be spent on few neurons or on more, so try each number."""
    if bench.size <= limit:
        return
    results = []
    while True:
        start = bench.patient
        within = bench.size <= limit
        _cut_to_size(bench, limit)
        results.append(bench.patient)
        bench.patient = start
        view = bench.view()
        if within or len(neurons := _weakest_neurons(bench, view)) < 2:
            break
        # A neuron needs an edge in and an edge out, so more than half the budget cannot all be kept.
        kept = min(limit // 2, len(neurons) - max(1, len(neurons) // 3))
        bench.force(_without_neurons(bench, view, neurons[: len(neurons) - kept]))

    def total_loss(patient: Patient) -> float:
        training, validation = map(len, bench.parts)
        return (
            training * bench.score(patient.network, training=True).loss + validation * bench.score(patient.network).loss
        )

    bench.patient = min(results, key=total_loss)


def _cut_to_size(bench: Bench, limit: int) -> None:
    """Cut synapses until the network is within a budget. Near it, each cut is the best of several."""
    while (excess := bench.size - limit) > 0:
        view, start = bench.view(), bench.patient
        weakest = _weakest_first(view)
        if not weakest:
            return
        options = [weakest[: excess // 4]] if excess >= 8 else [[edge] for edge in weakest[: 2 * TRIES]]
        results = []
        for edges in options:
            bench.patient = start
            bench.force(_cut(bench, view, edges))
            results.append(bench.patient)
        bench.patient = min(results, key=lambda patient: bench.score(patient.network, training=True).loss)


def remove_biases(bench: Bench) -> None:
    """Set biases to zero for good. Thresholds keep theirs, and so do sums of numbers, whose zero is arbitrary."""

    def ranked(view: View) -> list[int]:
        patient = bench.patient
        units = {
            index: abs(unit.bias) * float(np.abs(view.found.deltas[view.place[index]]).sum())
            for index, unit in patient.hidden.items()
            if (index, BIAS) not in patient.frozen
            and not is_flat(unit)
            and not any(patient.network.nodes[source] in bench.standard.moments for source in unit.sources)
        }
        return sorted(units, key=units.__getitem__)

    def changed(_: View, chosen: list[int]) -> Patient:
        units = bench.patient.hidden
        return bench.patient.with_nodes({i: replace(units[i], bias=0.0) for i in chosen}, ((i, BIAS) for i in chosen))

    halving(bench, ranked, changed, tries=1)
