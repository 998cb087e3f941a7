"""Where a cut goes on the raw values."""

import numpy as np

from pellucid.arrays import Floats
from pellucid.table.rounding import shortest

# A ramp's knot may move by this share of the ramp's width to become a shorter number.
KNOT_SLACK = 0.05
# Cuts whose gains differ by less than this are equally good.
GAIN_SLACK = 0.25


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
