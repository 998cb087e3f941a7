"""What a model remembers of how its training rows were spread. Nothing here describes a single row."""

import math
from collections.abc import Sequence

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.errors import PellucidError
from pellucid.network import scoring
from pellucid.network.activations import Record
from pellucid.network.graph import Blank, Network, Number
from pellucid.table.examples import Examples
from pellucid.table.rounding import shortest
from pellucid.table.schema import Column, Table

SAMPLE_ROWS = 100_000
TAIL_ROWS = 5  # a range stops this many rows short of either extreme
# Each figure is the shortest number between two nearby quantiles.
_DECILES = np.array([q + side for q in np.arange(1, 10) / 10 for side in (-0.02, 0.02)])
_LEEWAY = 0.005


class Bins(Record, frozen=True):
    """Shares of the training rows: of a category's levels, or of the ranges that end at each edge, and the rest."""

    shares: tuple[float, ...]
    edges: tuple[float, ...] = ()  # a value on an edge is in the bin below it
    blank: float = 0.0  # with the special codes


class Summary(Record, frozen=True):
    """A column in training. Special codes count as blanks, and a category has no spread or range."""

    column: int
    reference: float  # about the median, or the index of the commonest level
    bins: Bins
    spread: float = 1.0  # the standard deviation, with values held within the range
    low: float = 0.0
    high: float = 0.0
    whole: bool = False
    special: tuple[float, ...] = ()


class Summaries(Record, frozen=True):
    columns: tuple[Summary, ...] = ()
    chances: tuple[Bins, ...] = ()  # for each class, its predicted chance

    def check(self, columns: Sequence[Column]) -> None:
        for summary in self.columns:
            if not 0 <= summary.column < len(columns) or summary.spread <= 0 or summary.low > summary.high:
                raise ValueError("a summary needs a column, a positive spread and a range")
            column, bins = columns[summary.column], summary.bins
            size = len(column.levels) if column.kind == "category" else len(bins.edges) + 1
            if len(bins.shares) != size or (column.levels and summary.reference not in range(size)):
                raise ValueError(f"the summary of column {column.name!r} does not match its bins or levels")

    def of(self, columns: Sequence[int]) -> list[Summary]:
        known = {summary.column: summary for summary in self.columns}
        if not known.keys() >= set(columns):
            raise PellucidError("This needs a summary of the training columns, which the model lacks. Fit it again.")
        return [known[column] for column in columns]


def summarize(network: Network, examples: Examples) -> Summaries:
    """Summarize the columns that a network reads, and the chances that it gives."""
    table, weights, used = examples.table, examples.weights, network.columns
    if table.n_rows > SAMPLE_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(table.n_rows, SAMPLE_ROWS, replace=False))
        arrays = tuple(table[k][rows] if k in used else None for k in range(len(table.columns)))
        table, weights = Table(table.columns, arrays, SAMPLE_ROWS), weights[rows]
    total, special = float(weights.sum()), _special_codes(network)
    columns = (
        _levels(k, table, weights, total)
        if table.columns[k].kind == "category"
        else _numbers(k, table, weights, total, tuple(sorted(special.get(k, ()))))
        for k in used
    )
    # Rounding keeps the order in which a score was added from moving a row across an edge.
    chances = scoring.probabilities(network, table).round(12).T
    return Summaries(tuple(columns), tuple(_Ranked(values, weights).bins(total) for values in chances))


class _Ranked:
    """Weighted values in order, without the blanks."""

    def __init__(self, values: Array, weights: Floats, date: bool = False) -> None:
        order = values.argsort()[: len(values) - np.count_nonzero(np.isnan(values))]
        self.values, self.weights, self.date = values[order].astype(float), weights[order], date
        self.below = np.concatenate(([0.0], self.weights.cumsum()))
        self.total = float(self.below[-1])

    def places(self, shares: Floats) -> Ints:
        """Where these quantiles are."""
        return self.below[1:-1].searchsorted(shares * self.total)

    def short(self, low: float, high: float) -> float:
        return low if low == high else shortest(low, high, self.date)

    def bins(self, total: float) -> Bins:
        places = self.places(_DECILES)
        lows = self.values[places[::2]]
        # Where many rows share a value, the edge falls in the gap after it.
        after = np.maximum(places[1::2], self.values.searchsorted(lows, "right"))
        highs = self.values.take(after, mode="clip")
        found = [shortest(a, b, self.date) for a, b in zip(lows.tolist(), highs.tolist(), strict=True) if a < b]
        by_rows = dict(zip(self.below[self.values.searchsorted(found, "right")].tolist(), found, strict=True))
        edges, below = sorted(by_rows.values()), [0.0, *sorted(by_rows), self.total]
        shares = (round((below[k + 1] - below[k]) / total, 6) for k in range(len(edges) + 1))
        return Bins(tuple(shares), tuple(edges), abs(round(1 - self.total / total, 6)))


def _numbers(column: int, table: Table, weights: Floats, total: float, special: tuple[float, ...]) -> Summary:
    values = np.where(np.isin(table[column], special), np.nan, table[column]) if special else table[column]
    ranked = _Ranked(values, weights, table.columns[column].kind == "date")
    if not ranked.total:
        return Summary(column, 0.0, Bins((0.0,), blank=1.0), special=special)
    # In a small table the quantiles stay a row apart, so that a figure can fall between two rows' values.
    tail, leeway = min(TAIL_ROWS / ranked.total, 0.25), min(max(_LEEWAY, 1.01 / ranked.total), 0.1)
    shares = np.array([tail, tail + leeway, 0.5 - leeway, 0.5 + leeway, 1 - tail - leeway, 1 - tail])
    ends = ranked.values[ranked.places(shares)].tolist()
    whole = bool((ranked.values == np.rint(ranked.values)).all())
    low, reference = ranked.short(*ends[:2]), ranked.short(*ends[2:4])
    high = ends[5] if ends[4] == ends[5] else ranked.short(*(math.nextafter(end, math.inf) for end in ends[4:]))
    if whole:
        low, reference, high = (float(round(value)) for value in (low, reference, high))
    width = high - low or 1.0
    held = (np.minimum(np.maximum(ranked.values, low), high) - low) / width
    held -= held @ ranked.weights / ranked.total
    spread = float(f"{width * math.sqrt(held * held @ ranked.weights / ranked.total):.3g}") or 1.0
    return Summary(column, reference, ranked.bins(total), spread, low, high, whole, special)


def _levels(column: int, table: Table, weights: Floats, total: float) -> Summary:
    # The first two counts are of unseen values and of blanks.
    shares = (np.bincount(table[column] + 2, weights, len(table.columns[column].levels) + 2) / total).round(6)
    return Summary(column, float(shares[2:].argmax()), Bins(tuple(shares[2:].tolist()), blank=float(shares[1])))


def _special_codes(network: Network) -> dict[int, set[float]]:
    codes: dict[int, set[float]] = {}
    for node in network.nodes:
        if isinstance(node, Number) and node.special:
            codes.setdefault(node.column, set()).update(node.special)
        elif isinstance(node, Blank) and node.code is not None:
            codes.setdefault(node.column, set()).add(node.code)
    return codes
