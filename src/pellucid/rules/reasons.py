"""The main reasons for each row's prediction. What follows is the rule for a rule network.

A reason's points for a class are its lines' points, each times its share, less their mean over the training rows.
Its push is its points for the predicted class less those for the runner-up: the other class with the highest score,
and in a tie the first. Pushes are rounded to DECIMALS. Those over zero are the reasons, the largest first,
and equal ones in page order.
"""

import math
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.errors import PellucidError, warn
from pellucid.network import scoring
from pellucid.network.scorecard import POINTS_TO_DOUBLE, Scorecard, as_scorecard
from pellucid.spec import Spec
from pellucid.table.schema import Table
from pellucid.table.target import find_label

DECIMALS = 9
MAX_REASONS = 100
NOT_ADDITIVE = (
    "This model is not a sum of lines. A reason's points are what the score loses when that column alone takes its "
    f"reference value, where {POINTS_TO_DOUBLE} points double the odds. They do not add up to the score."
)


@dataclass(frozen=True)
class Group:
    """The lines that read the same columns, counting those of the lines that they stand under."""

    name: str
    lines: tuple[int, ...]
    reference: tuple[float, ...]  # for each class, these lines' mean points in training


def reason_groups(spec: Spec, card: Scorecard) -> list[Group]:
    """Group the lines, in the page order of each group's first line."""
    if len(spec.line_rows) != len(card.lines):
        raise PellucidError("Reasons need the training rows of each line, which this model lacks. Fit it again.")
    members: dict[frozenset[int], list[int]] = {}
    for index in range(len(card.lines)):
        members.setdefault(frozenset(_columns(card, index)), []).append(index)
    means = [sum(rows) / sum(spec.class_rows) for rows in spec.line_rows]
    return [
        Group(
            _name(spec, card, lines),
            tuple(lines),
            tuple(sum(means[i] * card.lines[i].points[k] for i in lines) for k in range(len(spec.classes))),
        )
        for lines in members.values()
    ]


def outcome_index(spec: Spec, outcome: object) -> int | None:
    return None if outcome is None else find_label(np.array(spec.classes, dtype=object), outcome)


class Explainer:
    """Finds the reasons for any number of tables: towards one class, or else towards each row's prediction."""

    def __init__(self, spec: Spec, outcome: object = None) -> None:
        self.spec, self.outcome, self.card = spec, outcome_index(spec, outcome), as_scorecard(spec.network)
        self.groups = reason_groups(spec, self.card) if self.card else []
        self.summaries = [] if self.card else spec.summaries.of(spec.network.columns)
        self.names = [group.name for group in self.groups] + [spec.columns[s.column].name for s in self.summaries]

    def warn_unless_additive(self) -> None:
        if not self.card:
            warn(NOT_ADDITIVE)

    def columns(self, table: Table, count: int) -> dict[str, Array]:
        """Give `reason_1`, `points_1` and so on, which are empty where a row has no more reasons."""
        if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= count <= MAX_REASONS:
            raise PellucidError(f"reasons is how many to give a row, from 1 to {MAX_REASONS}; got {count!r}.")
        which, points = np.full((count, table.n_rows), -1), np.full((count, table.n_rows), np.nan)
        size = max(64, min(scoring.BLOCK_ROWS, scoring.BLOCK_CELLS // (len(self.names) + 1)))
        for start in range(0, table.n_rows, size):
            block = slice(start, start + size)
            pushes = self.pushes(table.take(block))[0]
            rows = np.arange(len(pushes))
            for rank in range(min(count, len(self.names))):
                best = pushes.argmax(1)
                push = pushes[rows, best]
                which[rank, block], points[rank, block] = np.where(push > 0, best, -1), np.where(push > 0, push, np.nan)
                pushes[rows, best] = 0
        names = np.array([*self.names, None], dtype=object)
        return {
            f"{kind}_{rank + 1}": values
            for rank in range(count)
            for kind, values in (("reason", names[which[rank]]), ("points", points[rank]))
        }

    def pushes(self, table: Table) -> tuple[Floats, Ints, Ints]:
        """Give every reason's push, of shape (n_rows, n_reasons), and the class that it is towards and against."""
        network, rows = self.spec.network, np.arange(table.n_rows)
        values = scoring.node_values(network, table, [*network.outputs, *(self.card.nodes() if self.card else ())])
        scores, shares = np.hsplit(values, [len(network.outputs)])
        towards = np.full(table.n_rows, self.outcome or 0)
        if self.outcome is None:
            towards = scoring.best_of(list(scores.T), self.spec.handicaps)
        others = scores.round(DECIMALS)
        others[rows, towards] = -np.inf
        against = others.argmax(1)

        def lead(points: Floats) -> Floats:
            return np.asarray(points[rows, towards] - points[rows, against])

        pushes = np.empty((table.n_rows, len(self.names)))
        if self.card:
            points = np.array([line.points for line in self.card.lines])
            for k, group in enumerate(self.groups):
                lines = list(group.lines)
                pushes[:, k] = lead(shares[:, lines] @ points[lines] - group.reference)
        for k, summary in enumerate(self.summaries):
            arrays = list(table.arrays)
            category = table.columns[summary.column].kind == "category"
            arrays[summary.column] = np.full(table.n_rows, summary.reference, np.int32 if category else float)
            without = scoring.node_values(network, replace(table, arrays=tuple(arrays)), network.outputs)
            pushes[:, k] = lead(scores - without) * network.scale * POINTS_TO_DOUBLE / math.log(2)
        return pushes.round(DECIMALS), towards, against


def _columns(card: Scorecard, index: int) -> list[int]:
    return list(dict.fromkeys(card.lines[k].condition.column for k in card.path(index)))


def _name(spec: Spec, card: Scorecard, lines: list[int]) -> str:
    """The user's names for the lines, and the columns for any line without one.

    A condition's own text would mislead, since a line can push by not applying.
    """
    columns = " and ".join(spec.columns[column].name for column in _columns(card, lines[0]))
    return "; ".join(dict.fromkeys(card.lines[index].name or columns for index in lines))
