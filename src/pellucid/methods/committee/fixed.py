"""The combiners that need no search. Each appends its units and gives the node of each class's indicator.

`supports[m][k]` is the node of member m's support for class k.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pellucid.arrays import Floats
from pellucid.network.activations import step
from pellucid.network.graph import Node, Unit, append, weighted_sum

Supports = Sequence[Sequence[int]]


def weighted_mean(nodes: list[Node], supports: Supports, weights: Floats) -> list[int]:
    shares = weights / weights.sum()
    return [append(nodes, weighted_sum(zip(column, shares, strict=True))) for column in zip(*supports, strict=True)]


def mean(nodes: list[Node], supports: Supports) -> list[int]:
    return weighted_mean(nodes, supports, np.ones(len(supports)))


def maximum(nodes: list[Node], supports: Supports) -> list[int]:
    return [append(nodes, Unit(column, join="max")) for column in zip(*supports, strict=True)]


def median(nodes: list[Node], supports: Supports) -> list[int]:
    """Sort by exchanging neighbours, and take the middle."""
    indicators, n = [], len(supports)
    for column in map(list, zip(*supports, strict=True)):
        for sweep in range(n):
            for k in range(sweep % 2, n - 1, 2):
                pair = column[k], column[k + 1]
                column[k + 1] = append(nodes, Unit(pair, join="max"))
                column[k] = append(nodes, weighted_sum([(pair[0], 1), (pair[1], 1), (column[k + 1], -1)]))
        middle = column[(n - 1) // 2 : n // 2 + 1]
        indicators.append(append(nodes, weighted_sum((node, 1 / len(middle)) for node in middle)))
    return indicators


def borda(nodes: list[Node], supports: Supports) -> list[int]:
    return mean(nodes, [_ranks(nodes, member) for member in supports])


def vote(nodes: list[Node], supports: Supports) -> list[int]:
    top = step(len(supports[0]) - 1.5)
    firsts = [
        [append(nodes, weighted_sum([(rank, 1)], 0, top)) for rank in _ranks(nodes, member)] for member in supports
    ]
    return mean(nodes, firsts)


def templates(nodes: list[Node], supports: Supports, typical: Floats) -> list[int]:
    """1 - mean((P - T)^2) for each class's template T, without the mean of P^2, which is the same for all."""
    flat = [node for member in supports for node in member]
    return [append(nodes, weighted_sum(zip(flat, 2 * t / len(t), strict=True), 1 - np.mean(t * t))) for t in typical]


def _ranks(nodes: list[Node], member: Sequence[int]) -> list[int]:
    """How many classes each class beats. Of two that tie, the first wins."""
    terms: list[list[tuple[int, float]]] = [[] for _ in member]
    for first, second in combinations(range(len(member)), 2):
        upset = append(nodes, weighted_sum([(member[second], 1), (member[first], -1)], 0, step(0.0)))
        terms[first].append((upset, -1))
        terms[second].append((upset, 1))
    return [append(nodes, weighted_sum(own, len(member) - 1 - k)) for k, own in enumerate(terms)]
