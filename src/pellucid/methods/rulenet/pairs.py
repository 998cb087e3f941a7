"""Pairs of columns that say nothing apart and much together, as in an exclusive or. Greedy growth cannot see them."""

from itertools import compress

import numpy as np
from scipy.special import chdtri

from pellucid.arrays import Bools
from pellucid.methods.rulenet.bins import BinnedColumn, Bins
from pellucid.methods.rulenet.lines import Draft
from pellucid.network.conditions import Category, Condition
from pellucid.scorecard.card import Path
from pellucid.table.rounding import shortest

MAX_TESTS = 120
MAX_ROWS = 10_000
FALSE_ALARMS = 0.002


class Pairs:
    """One test of each number, near its middle, and a few of each category."""

    def __init__(self, bins: Bins, draft: Draft, allowed: Bools) -> None:
        examples = draft.fit.examples
        self.rows = slice(None, None, 1 + (len(examples) - 1) // MAX_ROWS)
        weights, kinds = examples.weights[self.rows], examples.table.columns
        self.tests: list[tuple[BinnedColumn, int]] = []
        answers = []
        for binned in compress(bins.columns, allowed):
            codes = binned.codes[self.rows]
            if kinds[binned.column].kind == "category" and not binned.n_levels:
                levels = range(min(binned.n_choices - 1, 3))
                self.tests += [(binned, level) for level in levels]
                answers += [codes == level for level in levels]
            elif binned.n_choices < 0 and len(binned.centers) > 2:
                below = np.bincount(codes, weights, len(binned.centers))[:-1].cumsum()
                middle = int(np.abs(below[:-1] - below[-1] / 2).round(6).argmin())
                self.tests.append((binned, middle))
                answers.append((codes > middle) & (codes < len(below)))
            if len(answers) >= MAX_TESTS:
                break
        matrix = np.array(answers, np.float32).reshape(len(answers), len(weights))
        self.centred = matrix - (matrix @ weights / weights.sum()).astype(np.float32)[:, None]
        columns = np.array([binned.column for binned, _ in self.tests])
        self.allowed = columns[:, None] != columns

    def strongest(self, draft: Draft, least: float) -> Path | None:
        """The pair whose product the residuals follow most, if that gains at least so much, and beyond chance."""
        if not self.allowed.any():
            return None
        point, z, squares = draft.fit.point, self.centred, self.centred**2
        gains = sum(
            ((z * g) @ z.T) ** 2 / ((squares * h) @ squares.T + np.float32(0.1))
            for g, h in zip(
                point.g[:, self.rows].astype(np.float32), point.h[:, self.rows].astype(np.float32), strict=True
            )
        )
        gains = np.triu(gains * self.allowed).round(2)
        if gains.max() < max(least, chdtri(len(point.g), 2 * FALSE_ALARMS / self.allowed.sum())):
            return None
        return tuple(self._condition(*self.tests[k], draft) for k in np.unravel_index(gains.argmax(), gains.shape))

    @staticmethod
    def _condition(binned: BinnedColumn, place: int, draft: Draft) -> Condition:
        kind = draft.fit.examples.table.columns[binned.column].kind
        if kind == "category" and not binned.n_levels:
            return Category(binned.column, (int(binned.centers[place]),))
        edge = float(binned.highs[place]), float(binned.lows[place + 1])
        cut = binned.cuts[place] if binned.cuts else shortest(*edge, kind == "date")
        return binned.step(cut)
