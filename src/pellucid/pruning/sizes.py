"""The best network of each size, and the choice among them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pellucid.pruning import removal
from pellucid.pruning.editing import Candidate
from pellucid.pruning.pruner import Pruner

# Among so few conditions each cut is too large a change to estimate, so a tight budget tries them all.
FEW = 12
# For each size, the least training loss that was met, and its network.
Front = dict[int, tuple[float, Candidate]]


class Stage(NamedTuple):
    """A size, and how it does on the selection rows."""

    conditions: int
    accuracy: float
    log_loss: float

    @classmethod
    def of(cls, pruner: Pruner) -> "Stage":
        return cls(pruner.size, *pruner.score(pruner.current.network))


def best_of_each_size(pruner: Pruner, budget: int) -> Front:
    """A budget may be spent on few neurons or on more, so cut synapses from each number of neurons."""
    front: Front = {}
    for n_neurons in _fewer_neurons(pruner, budget):
        cut_to(pruner, budget)
        while True:
            size = pruner.size
            if size not in front or pruner.loss < front[size][0]:
                front[size] = pruner.loss, pruner.current
            # Below this, the starts with fewer neurons do better.
            if size <= (3 * n_neurons if n_neurons > 1 else 2):
                break
            pruner.force(removal.without_cheapest(pruner, max(1, size // 8)))
            if pruner.size >= size:
                break
    return front


def _fewer_neurons(pruner: Pruner, budget: int) -> Iterator[int]:
    """Give the pruner ever fewer neurons, and yield each number that the budget could pay for."""
    while True:
        start, view = pruner.current, pruner.view()
        neurons = removal.weakest_neurons(pruner, view)
        if len(neurons) <= max(1, budget // 2) or pruner.size <= budget:
            yield len(neurons)
        if len(neurons) < 2:
            return
        pruner.current = start
        pruner.force(removal.without_neurons(pruner, view, neurons[: max(1, len(neurons) // 3)]))


def cut_to(pruner: Pruner, budget: int) -> None:
    """Cut synapses until the network is within a budget, in shorter steps as it comes near."""
    while (size := pruner.size) > budget:
        if size <= FEW:
            pruner.force_best(removal.single_cuts(pruner))
        else:
            pruner.force(removal.without_cheapest(pruner, max((size - budget) // 2, min(size - budget, 1 + size // 8))))
        if pruner.size >= size:
            return


def best_value(front: Front, price: float) -> Candidate:
    return front[min(front, key=lambda size: front[size][0] + price * size)][1]


def fit_budget(pruner: Pruner, budget: int) -> None:
    if pruner.size > budget:
        pruner.current = best_value(best_of_each_size(pruner, budget), 0.0)


def stages(pruner: Pruner, front: Front, finish: Callable[[], None]) -> Iterator[Stage]:
    """Judge the best networks at a few sizes, each about two thirds of the one before."""
    limit, found = max(front), []
    while within := {size: best for size, best in front.items() if 0 < size <= limit}:
        pruner.current = best_value(within, 0.0)
        limit = 2 * pruner.size // 3
        finish()
        found.append(Stage.of(pruner))
    return reversed(found)
