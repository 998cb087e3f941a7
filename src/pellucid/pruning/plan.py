"""Which steps simplify a network, and in what order, for the rules that the user wants."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from pellucid.errors import PellucidError, counted
from pellucid.network import scoring
from pellucid.network.graph import Network, Unit
from pellucid.progress import track
from pellucid.pruning import coarsening, removal, snapping
from pellucid.pruning.editing import Candidate, is_flat
from pellucid.pruning.orienting import restated
from pellucid.pruning.pruner import Pruner

RULE_FORMS = ("auto", "table", "m_of_n", "threshold", "piecewise", "formula")
# These forms need thresholds. A threshold says less than a smooth neuron, so it comes in while neurons are plenty.
CRISP_FORMS = ("table", "m_of_n", "threshold")


@dataclass(frozen=True)
class Limits:
    """What the simplified network must keep to."""

    min_accuracy: float | None = None
    max_fan_in: int | None = None
    max_conditions: int | None = None
    rule_form: str = "auto"
    weight_set: tuple[float, ...] = (-3, -2, -1, 0, 1, 2, 3)


@dataclass(frozen=True)
class Simplified:
    network: Network
    remarks: tuple[str, ...]
    accuracy_before: float
    accuracy_after: float


def simplify(pruner: Pruner, limits: Limits) -> Simplified:
    """Simplify the pruner's network as far as the limits allow."""
    before, size_before = pruner.score(pruner.current.network), pruner.size
    n_rows = counted(len(pruner.parts[1]), "selection row")
    if limits.min_accuracy is not None and before.accuracy < limits.min_accuracy - 1e-12:
        raise PellucidError(
            f"The network reaches an accuracy of {before.accuracy:.4f} on {n_rows} before it is simplified, short of "
            f"min_accuracy={limits.min_accuracy:g}. Ask for less, or leave min_accuracy out."
        )
    pruner.require(limits.min_accuracy)
    if limits.max_conditions:
        pruner.step_likelihood /= 8  # the budget will do the cutting, so the other steps need take only what is free
    steps = _steps(pruner, limits)
    for step in track(steps, "Simplifying", len(steps)):
        step()
    met = pruner.passes(pruner.current.network)
    network = _with_form(snapping.shortened(pruner), limits.rule_form)
    network = restated(network, pruner.parts[0], exact=limits.min_accuracy is not None)
    validation = pruner.parts[1]
    right = scoring.winners(network, validation.table) == validation.y
    accuracy = float(validation.weights @ right / validation.weights.sum())
    _check_limits(network, accuracy, limits)
    remarks = [selection_remark((size_before, network.size), (before.accuracy, accuracy), len(validation))]
    if not met and limits.min_accuracy is None:
        remarks.append("The limits on size cost more than one standard error of log loss.")
    smooth = [unit for unit in Candidate(network).hidden.values() if not is_flat(unit)]
    if limits.rule_form in CRISP_FORMS and smooth:
        remarks.append(f"{counted(len(smooth), 'neuron')} could not become a threshold at this accuracy.")
    return Simplified(network, tuple(remarks), before.accuracy, accuracy)


def selection_remark(sizes: tuple[int, int], accuracies: tuple[float, float], n_rows: int) -> str:
    return (
        f"Simplified from {counted(sizes[0], 'condition')} to {sizes[1]:,}. Accuracy went from {accuracies[0]:.1%} to "
        f"{accuracies[1]:.1%} on {counted(n_rows, 'selection row')}. These are selection figures: the steps did not "
        "train on those rows but were chosen by them, so new rows may do worse."
    )


def _steps(pruner: Pruner, limits: Limits) -> list[Callable[[], None]]:
    def each(proposals: coarsening.Proposals) -> Callable[[], None]:
        return partial(coarsening.each_neuron, pruner, proposals)

    form = limits.rule_form
    polish = pruner.polish
    inputs, neurons, synapses = (
        partial(step, pruner) for step in (removal.remove_inputs, removal.remove_neurons, removal.remove_synapses)
    )
    fan_in: list[Callable[[], None]] = (
        [partial(removal.reduce_fan_in, pruner, limits.max_fan_in), polish] if limits.max_fan_in else []
    )
    budget: list[Callable[[], None]] = (
        [partial(removal.fit_budget, pruner, limits.max_conditions)] if limits.max_conditions else []
    )
    whole = each(partial(snapping.whole_weights, largest=int(max(map(abs, limits.weight_set)))))
    thresholds = [each(coarsening.two_levels), each(coarsening.one_signal)]
    steps: list[Callable[[], None]] = [polish, inputs, polish, *fan_in]
    if form in CRISP_FORMS:
        steps += [synapses, polish, *thresholds]
    steps += [neurons, polish, inputs, synapses, polish, neurons, synapses, polish]
    if budget and limits.min_accuracy is None and form not in CRISP_FORMS:
        # The best network within a budget is wanted, so nothing is given up before the budget asks for it.
        steps = [polish, *fan_in, *budget]
    if form in ("auto", *CRISP_FORMS):
        steps += [*thresholds, whole, neurons, synapses, whole, each(coarsening.one_signal)]
    steps += budget  # it does nothing if the network is already within it
    if form in ("auto", *CRISP_FORMS) and not budget:
        steps.append(each(coarsening.staircase))
    if form != "formula":
        steps.append(each(coarsening.straight_pieces))
    steps.append(partial(coarsening.affirm, pruner))
    return [
        *steps,
        partial(removal.remove_biases, pruner),
        partial(snapping.snap_weights, pruner, limits.weight_set),
        polish,
    ]


def _with_form(network: Network, rule_form: str) -> Network:
    candidate = Candidate(network)
    if rule_form == "table":
        return candidate.with_nodes({i: replace(unit, form="table") for i, unit in candidate.hidden.items()}).network
    if rule_form == "threshold":
        return candidate.with_nodes(
            {i: replace(unit, form="inequality") for i, unit in candidate.hidden.items()}
        ).network
    return network


def _check_limits(network: Network, accuracy: float, limits: Limits) -> None:
    widest = max((len(node.sources) for node in network.nodes if isinstance(node, Unit)), default=0)
    if limits.max_fan_in and widest > limits.max_fan_in:
        raise PellucidError(f"This network joins {widest} conditions by AND or OR, which max_fan_in cannot shorten.")
    if limits.min_accuracy is not None and accuracy < limits.min_accuracy - 1e-12:
        raise PellucidError(
            f"Within max_fan_in and max_conditions the network reaches an accuracy of {accuracy:.4f}, short of "
            f"min_accuracy={limits.min_accuracy:g}. Loosen one of them."
        )
