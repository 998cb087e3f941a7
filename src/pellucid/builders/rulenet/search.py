"""Find the line that would help a draft most."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.builders.rulenet import cuts, kernels
from pellucid.builders.rulenet.bins import BinnedColumn, Bins
from pellucid.builders.rulenet.kernels import BLANK_SHARE, HIGH, KIND, LOW, NET, PRICE
from pellucid.builders.rulenet.lines import Draft, Path, opposite
from pellucid.builders.rulenet.settings import Settings
from pellucid.network.activations import polyline, step
from pellucid.network.graph import Blank, Category, Input, Number
from pellucid.network.scorecard import turned
from pellucid.network.scoring import input_values
from pellucid.table.examples import Examples
from pellucid.table.rounding import shortest
from pellucid.threads import Mapper

# A parent's screening is reused for this many rounds, since one new line changes the residuals little.
SCREEN_LIFE = 4
SCREEN_STRIDE, SCAN_STRIDE = 8, 2


@dataclass(frozen=True)
class Candidate:
    path: Path
    share: Floats
    net: float  # its gain less its price
    price: float
    ridge: float


@dataclass(frozen=True)
class _Pair:
    """A parent and a column, with the sums that `kernels` scores them by."""

    parent: Path
    share: Floats
    binned: BinnedColumn
    rows: Floats
    h: Floats


class Search:
    """Each round screens (parent, column) pairs roughly, and then searches a shortlist of them exactly."""

    def __init__(self, examples: Examples, settings: Settings, run: Mapper) -> None:
        self.examples, self.settings, self.run = examples, settings, run
        self.bins = Bins(examples, run)
        self.place = {binned.column: k for k, binned in enumerate(self.bins.columns)}
        self.screened: dict[Path, tuple[int, Floats]] = {}
        self.round = 0
        prices, n_classes = settings.prices, examples.n_classes
        self.scale = 1 + prices.per_class * (n_classes - 1) if n_classes > 2 else 1.0
        self.terms = [self._terms(prices.condition), self._terms(prices.condition + prices.parent)]

    def _terms(self, price: float) -> Floats:
        prices = self.settings.prices
        scaled = self.scale * np.array([price, prices.searched_cut, prices.width_credit])
        return np.append(scaled, [prices.step_ridge, prices.ramp_ridge])

    def best(self, draft: Draft, hint: Path = ()) -> Candidate | None:
        """The best line to add, if any pays. The hint is a line whose parent and column deserve a look."""
        self.round += not hint
        rows, h = draft.fit.whitened(), draft.fit.point.h
        parents = self._parents(draft)
        self._screen(draft, parents, np.ascontiguousarray(rows[:, :, 0].T), h)
        shortlist = self._shortlist(draft, parents, hint)
        shares = {parent: draft.share(parent) for parent in {parent for parent, _ in shortlist}}
        pairs = [_Pair(parent, shares[parent], self.bins.columns[k], rows, h) for parent, k in shortlist]
        found = list(self.run(self._scan, pairs))
        nets = np.array([best[:, NET] for best in found]).max(1).round(6)
        for (parent, k), net in zip(shortlist, nets, strict=True):
            self.screened[parent][1][k] = net
        winner = int(nets.argmax())
        return self._candidate(pairs[winner], found[winner]) if nets[winner] > 0 else None

    def _parents(self, draft: Draft) -> list[Path]:
        paths = [*draft.paths, *map(opposite, draft.leaves)]
        return [path for path in paths if len(path) < self.settings.max_depth]

    def _screen(self, draft: Draft, parents: list[Path], g: Floats, h: Floats) -> None:
        bins, stride = self.bins, 0 if self.settings.crisp else SCREEN_STRIDE

        def screen(parent: Path) -> Floats:
            share, terms = draft.share(parent), self.terms[bool(parent)]
            nets = kernels.screen(bins.by_row, bins.starts, bins.centers, bins.n_choices, share, g, h, stride, terms)
            # A column appears once on a path, so no line is implied by its parent.
            nets[[self.place[condition.column] for condition in parent]] = -np.inf
            return nets.round(6)

        stale = [
            p for p in parents if not p or p not in self.screened or self.screened[p][0] + SCREEN_LIFE <= self.round
        ]
        for parent, nets in zip(stale, self.run(screen, stale), strict=True):
            self.screened[parent] = self.round, nets

    def _shortlist(self, draft: Draft, parents: list[Path], hint: Path) -> list[tuple[Path, int]]:
        half, n_columns = self.settings.shortlist // (4 if hint else 2), len(self.place)
        nets = np.concatenate([self.screened[parent][1] for parent in parents])
        # Screening underrates a second condition on a column in use, since it overlooks the first.
        used = list({self.place[path[0].column] for path in draft.paths[1:]})
        nets[used] += 2 * (nets[used] + self.terms[0][0] + self.terms[0][1])
        top = np.argsort(-nets[:n_columns], kind="stable")[:half].tolist()
        below = n_columns + np.argsort(-nets[n_columns:], kind="stable")[:half]
        pairs = [(parents[k // n_columns], k % n_columns) for k in top + below[nets[below] > -self.scale].tolist()]
        if hint and (pair := (hint[:-1], self.place[hint[-1].column])) not in pairs:
            pairs.append(pair)
        return pairs

    def _scan(self, pair: _Pair) -> Floats:
        binned, rows = pair.binned, pair.rows.reshape(len(pair.rows), -1)
        stride = 0 if self.settings.crisp else SCAN_STRIDE if len(binned.centers) > 17 else 1
        terms = self.terms[bool(pair.parent)]
        return kernels.scan(binned.codes, binned.centers, binned.n_choices, pair.share, rows, pair.h, stride, terms)

    def _candidate(self, pair: _Pair, found: Floats) -> Candidate:
        """Make the kernel's finding a condition on the raw values."""
        crisp, ramp = found
        binned, prices, table = pair.binned, self.settings.prices, self.examples.table
        date = table.columns[binned.column].kind == "date"
        cut = 0.0
        # A sharp edge inside a bin looks like a narrow ramp until the step is put on the edge itself.
        if crisp[KIND] == kernels.STEP and crisp[NET] > 0.5 * ramp[NET]:
            cut = shortest(*self._place_step(pair, crisp), date)
            if self._separates(pair, cut):
                ramp[NET] = -np.inf
        best = ramp if ramp[NET] > crisp[NET] + kernels.TOLERANCE else crisp
        condition: Input
        if best[KIND] == kernels.BLANK:
            condition = Blank(binned.column)
        elif best[KIND] == kernels.LEVEL:
            condition = Category(binned.column, (int(binned.centers[int(best[LOW])]),))
        elif best is crisp:
            condition = Number(binned.column, step(cut), float(best[BLANK_SHARE]))
        else:
            low, high = binned.centers[[int(best[LOW]), int(best[HIGH])]].tolist()
            low, high = cuts.short_knots(low, high, date)
            condition = Number(binned.column, polyline((low, 0.0), (high, 1.0)), round(float(best[BLANK_SHARE]), 2))
        share = pair.share * input_values(condition, table)
        if isinstance(condition, Number):
            mean = round(float(share @ self.examples.weights / (pair.share @ self.examples.weights)), 9)
            if not (binned.has_blanks and pair.share[binned.codes == len(binned.centers) - 1].any()):
                # With no blank to learn from, a blank goes with most rows, or gets a ramp's mean.
                condition = replace(condition, blank=round(mean, 2 if best is ramp else 0))
            if mean > 0.5:
                condition, share = turned(condition), pair.share - share
        ridge = prices.ramp_ridge if best is ramp else prices.step_ridge
        return Candidate((*pair.parent, condition), share, float(best[NET]), float(best[PRICE]), ridge)

    def _separates(self, pair: _Pair, cut: float) -> bool:
        """Tell whether a cut leaves one class on each side. No ramp can then be better, whatever its price."""
        values, y = self.examples.table[pair.binned.column], self.examples.y
        sides = (y[side & (pair.share > 0)] for side in (values > np.float64(cut), values <= np.float64(cut)))
        return all(len(side) and side.min() == side.max() for side in sides)

    def _place_step(self, pair: _Pair, found: Floats) -> tuple[float, float]:
        """Give the range in which a step's cut may lie, trying every value in the two bins beside it."""
        binned, prices, low = pair.binned, self.settings.prices, int(found[LOW])
        edge = float(binned.highs[low]), float(binned.lows[low + 1])
        if binned.lows[low] == edge[0] and binned.highs[low + 1] == edge[1]:
            return edge
        values, codes = self.examples.table[binned.column], binned.codes
        near = np.flatnonzero((codes >= low) & (codes <= low + 1) & (pair.share > 0))
        near = near[np.argsort(-values[near])]
        outer = pair.share * np.append(np.arange(len(binned.centers) - 1) > low + 1, found[BLANK_SHARE])[codes]
        base, base_h = np.tensordot(outer, pair.rows, 1), pair.h @ outer**2
        share, falling = pair.share[near], values[near].astype(float)
        rows, h = pair.rows[near] * share[:, None, None], (pair.h[:, near] * share**2).T
        gains = cuts.gains_by_cut(falling, rows, h, base, base_h, prices.step_ridge).round(6)
        best = int(np.count_nonzero(falling >= edge[1])) - 1
        if not 0 <= best < len(gains):
            return edge
        if (improvement := gains.max() - gains[best] - prices.finer_cut * self.scale) > 0:
            best = int(gains.argmax())
            found[NET] += improvement
        return cuts.plateau(falling, gains, best)
