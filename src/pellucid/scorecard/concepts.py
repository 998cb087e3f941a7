"""A lattice network's scorecard, read as its concepts."""

from typing import NamedTuple

import numpy as np

from pellucid.scorecard.card import Path, Scorecard


class Concept(NamedTuple):
    tests: Path  # joined by AND or by OR, as the card says
    points: tuple[float, ...]
    rows: tuple[float, ...]
    line: int | None = None
    name: str = ""


def concepts_of(card: Scorecard, class_rows: tuple[float, ...]) -> list[Concept]:
    """Give the start, and then the concepts by the class that they favour, the strongest first."""
    scored = [(k, line) for k, line in enumerate(card.lines) if any(line.points)]
    found = [Concept(card.paths[k], line.points, line.rows, k, line.name) for k, line in scored]
    start = np.array(card.start)
    if card.concepts == "disjunctive":
        start = start + sum(np.array(concept.points) for concept in found)
        found = [_opposite(concept, class_rows) for concept in found]
    if len(card.start) == 2:
        found.sort(key=lambda concept: -sum(concept.points))
    else:
        found.sort(key=lambda concept: (np.argmax(concept.points), -np.ptp(concept.points)))
    return [Concept((), tuple(start.tolist()), class_rows), *found]


def _opposite(concept: Concept, class_rows: tuple[float, ...]) -> Concept:
    return concept._replace(
        tests=tuple(test.turned() for test in concept.tests),
        points=tuple(0.0 - x for x in concept.points),
        rows=tuple(max(total - own, 0.0) for total, own in zip(class_rows, concept.rows, strict=False)),
    )
