"""One column's bins, with the rows and events in each."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtri

from pellucid.arrays import Array, Floats, Ints
from pellucid.rules.wording import cell
from pellucid.table.categories import class_table
from pellucid.table.rounding import shortest, widened
from pellucid.table.schema import BLANK, FEWEST_ROWS, Column

_FINE_BINS, _MOST_BINS, _MOST_LEVELS = 40, 8, 20
_SAMPLE_ROWS = 50_000  # on which the finest cuts are placed; the counts are of all rows
_LEAST_SHARE = 0.02  # of the rows, in a bin of numbers
_FALSE_CUTS = 0.05  # shared among a column's finest cuts


@dataclass(frozen=True)
class Bin:
    words: str
    others: float
    events: float
    up_to: str = ""  # the cut at its upper end, as a cell would be written
    code: str = ""


def bins_of(
    column: Column,
    values: Array,
    y: Ints,
    weights: Floats,
    cuts: tuple[float, ...],
    codes: tuple[float, ...],
    worth: float,
) -> list[Bin]:
    """`y` is 1 for an event. `worth` is the evidence in a unit of weight. Only the user's bins may be empty."""
    if column.kind == "category" and not column.ordered:
        return _levels(column, class_table(values - BLANK, y, weights, (len(column.levels) + 1, 2)))
    values = np.where(values < 0, np.nan, values) if column.ordered else widened(values)
    fine = np.array(cuts) if cuts else _fine_cuts(values, codes, column)
    places = np.searchsorted(fine, values)
    for place, code in enumerate(codes, len(fine) + 1):
        places[values == code] = place
    places[np.isnan(values)] = len(fine) + len(codes) + 1
    counts, apart = np.split(class_table(places, y, weights, (len(fine) + len(codes) + 2, 2)), [len(fine) + 1])
    kept, counts = (list(cuts), counts) if cuts else _merged(fine.tolist(), counts, worth)
    ends = [_end(cut, column) for cut in kept]
    bins = [
        Bin(_span(low, high), own[0], own[1], high)
        for (low, high), own in zip(pairwise(["", *ends, ""]), counts.tolist(), strict=True)
    ]
    texts = [cell(code, column) for code in codes]
    special = (
        Bin(f"code {text}", own[0], own[1], code=text) for text, own in zip(texts, apart[:-1].tolist(), strict=True)
    )
    return [*bins, *(own for own in (*special, Bin("blank", *apart[-1].tolist())) if own.others or own.events)]


def _levels(column: Column, counts: Floats) -> list[Bin]:
    """The commonest levels, by falling rate. A rare one is not named, since it may point to a person."""
    blank, counts = counts[0], counts[1:]
    sizes = counts.sum(axis=1)
    named = [k for k in np.argsort(-sizes, kind="stable")[:_MOST_LEVELS] if sizes[k] >= FEWEST_ROWS]
    bins = [Bin(column.levels[k], *counts[k].tolist()) for k in sorted(named, key=lambda k: -counts[k, 1] / sizes[k])]
    rest = Bin("any other", *np.delete(counts, named, axis=0).sum(axis=0).tolist()), Bin("blank", *blank.tolist())
    return [*bins, *(own for own in rest if own.others or own.events)]


def _fine_cuts(values: Floats, codes: tuple[float, ...], column: Column) -> Floats:
    sample = values[:: 1 + len(values) // _SAMPLE_ROWS]
    sample = np.sort(sample[~np.isnan(sample) & ~np.isin(sample, codes)]).astype(float)
    if len(distinct := np.unique(sample)) <= _FINE_BINS:
        gaps = list(pairwise(distinct.tolist()))
    else:
        # Each cut is the shortest number near its quantile, and after the last row that holds the value there.
        ranks = (np.arange(1, _FINE_BINS)[:, None] + [-0.3, 0.3]) * len(sample) / _FINE_BINS
        lows, highs = sample[ranks.astype(int)].T
        highs = np.maximum(highs, distinct.take(distinct.searchsorted(lows, "right"), mode="clip"))
        gaps = [(low, high) for low, high in zip(lows.tolist(), highs.tolist(), strict=True) if low < high]
    return np.unique([low if column.ordered else shortest(low, high, column.kind == "date") for low, high in gaps])


def _merged(cuts: list[float], counts: Floats, worth: float) -> tuple[list[float], Floats]:
    """Join neighbours, the most alike first, until all are large enough and really differ (Kerber's ChiMerge)."""
    least = max(_LEAST_SHARE * counts.sum(), FEWEST_ROWS)
    real = chdtri(1, _FALSE_CUTS / max(len(cuts), 1))
    while cuts:
        sizes, both = counts.sum(axis=1), counts[:-1] + counts[1:]
        cross = counts[:-1, 0] * counts[1:, 1] - counts[:-1, 1] * counts[1:, 0]
        statistics = worth * both.sum(axis=1) * cross**2 / (sizes[:-1] * sizes[1:] * both.prod(axis=1) + 1e-300)
        small = (np.minimum(sizes[:-1], sizes[1:]) < least) & (len(cuts) > 1 or sizes.min() < FEWEST_ROWS)
        k = int(np.where(small, statistics, np.inf).argmin() if small.any() else statistics.argmin())
        if not small.any() and len(cuts) < _MOST_BINS and statistics[k] >= real:
            break
        cuts, counts = [*cuts[:k], *cuts[k + 1 :]], np.vstack([counts[:k], both[k], counts[k + 2 :]])
    return cuts, counts


def _end(cut: float, column: Column) -> str:
    return column.levels[int(cut)] if column.ordered else cell(cut, column)


def _span(low: str, high: str) -> str:
    return ", ".join(filter(None, [low and f"over {low}", high and f"up to {high}"])) or "any value"
