"""Where a cut goes on the raw values, and the shortest number that says it."""

import math
from collections.abc import Iterator

import numpy as np

from pellucid.arrays import Floats

# A ramp's knot may move by this share of the ramp's width to become a shorter number.
KNOT_SLACK = 0.05
# Cuts whose gains differ by less than this are equally good.
GAIN_SLACK = 0.25


def shortest(low: float, high: float, date: bool = False) -> float:
    """The number with the fewest digits in [low, high); of several, the one nearest the middle."""
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    for value in _round_dates(middle) if date else _round_numbers(middle, max(abs(low), abs(high))):
        if low <= value < high:
            return value
    return low


def _round_numbers(value: float, magnitude: float) -> Iterator[float]:
    first = -math.floor(math.log10(magnitude or 1.0))
    for digits in range(first, first + 17):
        # The second try matters only where the first lands on the interval's open end.
        yield round(value, digits)
        yield round(value - 0.1 * 10.0 ** min(-digits, 300), digits)


def _round_dates(days: float) -> Iterator[float]:
    """The nearest starts of a year, a month, a day, an hour, a minute and a second."""
    moment = np.datetime64(math.floor(days * 86_400), "s")
    for unit in "YMDhms":
        floor = moment.astype(f"datetime64[{unit}]")
        seconds = np.array([floor, floor + 1]).astype("datetime64[s]").astype(np.int64)
        yield from sorted((seconds / 86_400).tolist(), key=lambda value: abs(value - days))


def short_knots(low: float, high: float, date: bool) -> tuple[float, float]:
    slack = KNOT_SLACK * (high - low)
    return shortest(low - slack, low + slack, date), shortest(high - slack, high + slack, date)


def gains_by_cut(values: Floats, rows: Floats, h: Floats, base: Floats, base_h: Floats, ridge: float) -> Floats:
    """The gain of a step just under each of some values, which fall.

    rows and h are those values' terms of the sums in `kernels`; base and base_h hold the rows above them all.
    """
    sums, curvature = base + rows.cumsum(0), base_h + h.cumsum(0)
    spread = np.maximum(curvature - (sums[:, :, 1:] ** 2).sum(2), 0)
    gains: Floats = (sums[:-1, :, 0] ** 2 / (spread[:-1] + ridge)).sum(1)
    gains[values[1:] == values[:-1]] = -np.inf
    return gains


def plateau(values: Floats, gains: Floats, best: int) -> tuple[float, float]:
    """The range of cuts around the best one that gain nearly as much."""
    worse = np.flatnonzero((gains < gains[best] - GAIN_SLACK) & (gains > -np.inf))
    before, after = worse[worse < best], worse[worse > best]
    high = values[before[-1] + 1] if len(before) else values[0]
    low = values[after[0]] if len(after) else values[-1]
    return float(low), float(high)
