"""The shortest number, or the roundest date, that will do for a cut."""

import math
from collections.abc import Iterator

import numpy as np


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
