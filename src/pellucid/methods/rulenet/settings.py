"""What the user asks of a rule network, and the prices that the search pays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pellucid.arrays import Floats
from pellucid.network.conditions import Condition, Ramp, Step
from pellucid.network.scorecard import POINTS_TO_DOUBLE
from pellucid.table.examples import Examples


@dataclass(frozen=True)
class Prices:
    """What a line must earn, in units of deviance, and how far its points are shrunk."""

    condition: float = 1.0
    searched_cut: float = 4.0  # a cut that was picked from many fits some noise
    parent: float = 9.0
    width_credit: float = 4.5  # the most that a ramp gets back: the wider, the less noise it fits
    least: float = 2.0  # what any line must earn, or wide ramps on columns of noise would come free
    finer_cut: float = 2.0  # for moving a cut off the bins' edges
    per_class: float = 0.12
    step_ridge: float = 1.75
    ramp_ridge: float = 0.65

    def suited(self, n_classes: int, crisp: bool) -> "Prices":
        """Without ramps no credit offsets the price of a cut. With more classes a line has more points to shrink."""
        easing = 1.0 if n_classes == 2 else 0.4
        searched_cut = self.searched_cut / (2 if crisp else 1)
        return replace(
            self, searched_cut=searched_cut, step_ridge=easing * self.step_ridge, ramp_ridge=easing * self.ramp_ridge
        )

    def ridge(self, condition: Condition) -> float:
        return self.ramp_ridge if isinstance(condition, Ramp) else self.step_ridge


@dataclass(frozen=True)
class Settings:
    max_conditions: int = 10
    max_depth: int = 3
    crisp: bool = False
    positive: int | None = None
    monotone: Mapping[int, int] = field(default_factory=dict)  # by column: the way that class 1's score may move
    cuts: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    special: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    min_rows: float = 0
    class_rows: tuple[float, ...] = ()  # the whole table's, by which min_rows is counted
    points_to_double: float = POINTS_TO_DOUBLE
    even_points: float = 0.0  # the points at which two classes are equally likely
    prices: Prices = Prices()
    search_rows: int | None = None  # how many rows the search sees, if not as many as it can afford
    shortlist: int = 16  # how many (parent, column) pairs are searched exactly in a round
    overgrowth: float = 1.5
    passes: int = 1  # of swapping each leaf for a better one
    teaching: bool = False

    def with_high_effort(self) -> "Settings":
        return replace(self, shortlist=32, overgrowth=2.0, passes=3, teaching=True)

    def suited(self, examples: Examples) -> "Settings":
        return replace(self, prices=self.prices.suited(examples.n_classes, self.crisp))

    def sign(self, path: Sequence[Condition]) -> float:
        """The sign that a line's weight must have: 0 for either, and NaN if its conditions allow neither.

        Shares are never negative, so a score is monotone in a column if every line that reads it is.
        """
        signs = {
            self.monotone[test.column] * (1.0 if test.rising else -1.0)
            for test in path
            if test.column in self.monotone and isinstance(test, Step | Ramp)
        }
        return np.nan if len(signs) > 1 else max(signs, default=0.0)

    def row_counts(self, examples: Examples) -> Floats:
        """How many of the table's rows each example stands for, whatever its class's weight or share of the sample."""
        if not self.class_rows:
            return examples.weights
        counts: Floats = examples.weights * (self.class_rows / np.maximum(examples.class_weights, 1e-300))[examples.y]
        return counts
