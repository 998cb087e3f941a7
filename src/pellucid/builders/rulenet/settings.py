"""What the user asks of a rule network, and the prices that the search pays."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prices:
    """What a line must earn, in units of deviance, and how far its points are shrunk."""

    condition: float = 2.0
    searched_cut: float = 2.0  # a cut that was picked from many fits some noise
    parent: float = 8.0
    width_credit: float = 3.0  # the most that a ramp gets back: the wider, the less noise it fits
    finer_cut: float = 2.0  # for moving a cut off the bins' edges
    per_class: float = 0.3
    step_ridge: float = 1.5
    ramp_ridge: float = 0.6


@dataclass(frozen=True)
class Settings:
    max_conditions: int = 10
    max_depth: int = 3
    crisp: bool = False
    positive: int | None = None
    prices: Prices = Prices()
    search_rows: int = 100_000  # conditions are sought on at most this many rows; points are fitted on all
    shortlist: int = 16  # how many (parent, column) pairs are searched exactly in a round
    overgrowth: float = 1.5
