"""Activations, as data."""

from itertools import pairwise
from typing import Literal, TypeAlias

from msgspec import Struct


class Record(Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base of all that a model file holds."""


class Knot(Record, frozen=True):
    """A corner or a jump of a piecewise-linear function."""

    x: float
    before: float  # the limit from the left
    after: float  # the limit from the right
    closed: Literal["left", "right"] = "left"  # the side to which x itself belongs, at a jump

    def edge(self, slack: float) -> float:
        """Where the jump falls if values within the slack of x go with x."""
        return self.x + slack if self.closed == "left" else self.x - slack


class Piecewise(Record, frozen=True):
    """Straight lines between the knots, carried on beyond them at the two slopes."""

    knots: tuple[Knot, ...]
    slope_before: float = 0.0
    slope_after: float = 0.0

    def __post_init__(self) -> None:
        if not 1 <= len(self.knots) <= 64 or any(a.x >= b.x for a, b in pairwise(self.knots)):
            raise ValueError("an activation needs 1 to 64 knots, in rising order")

    @property
    def is_flat(self) -> bool:
        """Tell whether it changes only by jumps: a step, a rectangle or a staircase."""
        level = all(a.after == b.before for a, b in pairwise(self.knots))
        return level and not self.slope_before and not self.slope_after

    @property
    def slopes(self) -> tuple[float, ...]:
        """The slope of each piece, from left to right."""
        inner = ((b.before - a.after) / (b.x - a.x) for a, b in pairwise(self.knots))
        return (self.slope_before, *inner, self.slope_after)

    @property
    def levels(self) -> tuple[float, ...]:
        """The heights of a flat function, from left to right."""
        return (self.knots[0].before, *(knot.after for knot in self.knots))


# gaussian is exp(-x^2 / 2); reciprocal is 1 / x, or 0 where |x| <= RECIPROCAL_GUARD.
Smooth: TypeAlias = Literal["identity", "logistic", "tanh", "gaussian", "square", "exp", "reciprocal"]
Activation: TypeAlias = Smooth | Piecewise

RECIPROCAL_GUARD = 1e-6
# The argument of exp stays within this. Databases raise on overflow, and some on underflow too.
EXP_LIMIT = 100.0

RECTIFIER = Piecewise((Knot(0.0, 0.0, 0.0),), slope_after=1.0)


def step(cut: float, below: float = 0.0, above: float = 1.0) -> Piecewise:
    """A value on the cut counts as below it."""
    return Piecewise((Knot(cut, below, above),))


def polyline(*points: tuple[float, float]) -> Piecewise:
    """A ramp, a triangle or a trapezoid, flat beyond its ends."""
    return Piecewise(tuple(Knot(x, y, y) for x, y in points))
