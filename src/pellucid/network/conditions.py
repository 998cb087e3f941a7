"""Conditions: the inputs that ask one question of one column, and answer with a share from 0 to 1."""

from typing import Literal, Self, TypeAlias

from msgspec.structs import replace

from pellucid.network.activations import Knot, Piecewise, Record, polyline


class Step(Record, frozen=True, tag="step"):
    """1 where a number or date is over the cut; if not `above`, where it is at most the cut."""

    column: int
    cut: float
    above: bool = True
    blank: float = 0.0  # the share for a blank cell
    special: tuple[float, ...] = ()  # codes that are no quantities: they give what a blank gives
    name: str = ""
    closed: Literal["left", "right"] = "left"  # the side to which the cut itself belongs

    @property
    def knots(self) -> tuple[float, ...]:
        return (self.cut,)

    @property
    def activation(self) -> Piecewise:
        return Piecewise((Knot(self.cut, float(not self.above), float(self.above), self.closed),))

    @property
    def rising(self) -> bool:
        return self.above

    @property
    def if_blank(self) -> float:
        return self.blank

    def turned(self) -> Self:
        """The opposite condition, whose share is one minus this one's."""
        return replace(self, above=not self.above, blank=_rest(self.blank))


class Ramp(Record, frozen=True, tag="ramp"):
    """0 at `zero`, 1 at `full`, straight between them and level beyond. Either may be the larger."""

    column: int
    zero: float
    full: float
    blank: float = 0.0
    special: tuple[float, ...] = ()
    name: str = ""

    def __post_init__(self) -> None:
        if self.zero == self.full:
            raise ValueError("a ramp needs two different ends")

    @property
    def knots(self) -> tuple[float, ...]:
        return (self.zero, self.full) if self.rising else (self.full, self.zero)

    @property
    def activation(self) -> Piecewise:
        return polyline(*sorted([(self.zero, 0.0), (self.full, 1.0)]))

    @property
    def rising(self) -> bool:
        return self.full > self.zero

    @property
    def if_blank(self) -> float:
        return self.blank

    def turned(self) -> Self:
        return replace(self, zero=self.full, full=self.zero, blank=_rest(self.blank))


class Category(Record, frozen=True, tag="category"):
    """1 where the column has one of these levels; if negated, where it has any other value."""

    column: int
    levels: tuple[int, ...]
    negated: bool = False
    blank: float = 0.0
    name: str = ""
    ordered: bool = False  # whether the levels are one end of the column's order

    @property
    def rising(self) -> bool:
        """Whether it holds at the high end of an ordered column."""
        return (0 in self.levels) == self.negated

    @property
    def if_blank(self) -> float:
        return self.blank

    def turned(self) -> Self:
        return replace(self, negated=not self.negated, blank=_rest(self.blank))


class Blank(Record, frozen=True, tag="blank"):
    """1 where the cell is blank; if negated, where it is not."""

    column: int
    negated: bool = False
    name: str = ""
    special: tuple[float, ...] = ()  # codes that count as blank here

    @property
    def if_blank(self) -> float:
        return float(not self.negated)

    def turned(self) -> Self:
        return replace(self, negated=not self.negated)


class Code(Record, frozen=True, tag="code"):
    """1 where a column of numbers holds this special code; if negated, where it is blank or holds anything else."""

    column: int
    code: float
    negated: bool = False
    name: str = ""

    @property
    def if_blank(self) -> float:
        return float(self.negated)

    def turned(self) -> Self:
        return replace(self, negated=not self.negated)


Condition: TypeAlias = Step | Ramp | Category | Blank | Code


def _rest(share: float) -> float:
    return round(1 - share, 12)
