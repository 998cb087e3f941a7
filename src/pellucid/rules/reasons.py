"""What counts as one reason in a rule network.

A reason's points for a class are its lines' points, each times its share, less their mean over the training rows.
Its push is its points for the predicted class less those for the runner-up: the other class with the highest score,
and in a tie the first. Pushes are rounded to DECIMALS. Those over zero are the reasons, the largest first,
and equal ones in page order.
"""

from dataclasses import dataclass

from pellucid.errors import PellucidError
from pellucid.network.scorecard import Scorecard
from pellucid.network.spec import Spec

DECIMALS = 9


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


def _columns(card: Scorecard, index: int) -> list[int]:
    return list(dict.fromkeys(card.lines[k].condition.column for k in card.path(index)))


def _name(spec: Spec, card: Scorecard, lines: list[int]) -> str:
    """The user's names for the lines, and the columns for any line without one.

    A condition's own text would mislead, since a line can push by not applying.
    """
    columns = " and ".join(spec.columns[column].name for column in _columns(card, lines[0]))
    return "; ".join(dict.fromkeys(card.lines[index].name or columns for index in lines))
