"""Columns cut once into a few bins each, so that the search can work on histograms."""

from dataclasses import dataclass

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.builders.rulenet.kernels import N_BINS, bin_sorted
from pellucid.table.examples import Examples
from pellucid.table.schema import BLANK
from pellucid.threads import Mapper

# A category's rarer levels share one bin and are never tested.
MAX_LEVELS = 250


@dataclass(frozen=True)
class BinnedColumn:
    """Arrays over bins end with an entry for the bin of blanks."""

    column: int
    codes: Array
    centers: Floats  # each bin's median, or its level
    lows: Floats
    highs: Floats
    n_choices: int  # how many levels may be tested; -1 for numbers
    has_blanks: bool


class Bins:
    def __init__(self, examples: Examples, run: Mapper) -> None:
        table = examples.table

        def binned(column: int) -> BinnedColumn:
            bin_column = _bin_category if table.columns[column].kind == "category" else _bin_numbers
            return bin_column(column, table[column], examples.weights)

        self.columns: list[BinnedColumn] = list(run(binned, table.usable))
        self.by_row = np.ascontiguousarray(np.array([c.codes for c in self.columns]).T)
        self.starts = np.cumsum([0, *(len(c.centers) for c in self.columns)])
        self.centers = np.concatenate([c.centers for c in self.columns])
        self.n_choices = np.array([c.n_choices for c in self.columns])


def _bin_numbers(column: int, values: Floats, weights: Floats) -> BinnedColumn:
    values = np.array(values, dtype=float)
    codes, bins = np.empty(len(values), np.uint8), np.zeros((3, N_BINS + 1))
    order = values.argsort()
    centers, lows, highs = bins[:, : bin_sorted(values, order, weights, codes, bins) + 1]
    return BinnedColumn(column, codes, centers, lows, highs, -1, bool(np.isnan(values[order[-1]])))


def _bin_category(column: int, levels: Ints, weights: Floats) -> BinnedColumn:
    shifted = levels - BLANK
    masses = np.bincount(shifted, weights)
    common = np.argsort(-masses[1:], kind="stable")[: min(np.count_nonzero(masses[1:]), MAX_LEVELS)]
    bin_of = np.full(len(masses), len(common), np.uint8)
    bin_of[0], bin_of[common + 1] = len(common) + 1, np.arange(len(common))
    centers = np.append(common.astype(float), [-1.0, -1.0])
    return BinnedColumn(column, bin_of[shifted], centers, centers, centers, len(common), bool(masses[0]))
