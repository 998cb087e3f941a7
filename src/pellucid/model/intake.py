"""Reading rows for a fitted model, in one piece or in many, and warning of those that look unlike its training."""

from collections import Counter

import numpy as np

from pellucid.errors import counted, warn
from pellucid.network.summaries import Summary
from pellucid.rules.reasons import never_blank
from pellucid.rules.wording import number
from pellucid.spec import Spec
from pellucid.table.encoding import ColumnReader, encode_table, warn_unseen
from pellucid.table.frames import Frame
from pellucid.table.schema import BLANK, Column, Table

_SAMPLE_ROWS = 2_000
_FEW_ROWS = 8  # so few may all be extreme by chance, and must lie far out
_FAR = 3


class Intake:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._used, self.n_rows = spec, spec.network.columns, 0
        self._readers: dict[int, ColumnReader] = {}
        self._unseen: Counter[Column] = Counter()
        self._blanks = dict.fromkeys(sorted(never_blank(spec).intersection(self._used)), 0)
        numbers = (
            s for s in spec.summaries.columns if s.column in self._used and spec.columns[s.column].kind == "number"
        )
        self._ranges = [_Range(summary) for summary in numbers]

    def read(self, frame: Frame) -> Table:
        table = encode_table(frame, self._spec.columns, self._used, self._readers)
        self._unseen.update(table.unseen)
        self.n_rows += table.n_rows
        for column in self._blanks:
            values = table[column]
            self._blanks[column] += int(
                np.count_nonzero(np.isnan(values) if values.dtype.kind == "f" else values == BLANK)
            )
        for found in self._ranges:
            found.add(table)
        return table

    def warn(self) -> None:
        warn_unseen(self._unseen, self.n_rows)
        if blanks := [f"{self._spec.columns[k].name!r} ({counted(n, 'row')})" for k, n in self._blanks.items() if n]:
            warn(f"Training had no blank in {', '.join(blanks)}. Such rows are scored, but on a guess. Fill them in.")
        for found in self._ranges:
            if found.is_elsewhere:
                name, summary = self._spec.columns[found.summary.column].name, found.summary
                warn(
                    f"Most of {name!r} is outside its range in training, which was about {number(summary.low)} to "
                    f"{number(summary.high)}. Here it is {found.low:.6g} to {found.high:.6g}. Check its unit."
                )


class _Range:
    """Counts a column's values beyond each end of training's range, as a change of unit would put them."""

    def __init__(self, summary: Summary) -> None:
        self.summary, self.low, self.high = summary, np.inf, -np.inf
        low, high = summary.low, summary.high
        margin = (high - low) / 10
        # Where training reaches down to zero, shares in place of percentages show against its first decile.
        small = min(summary.bins.edges, default=0.0) / _FAR if low >= 0 else -np.inf
        far = (low / _FAR if low > 0 else low - _FAR * (high - low)), max(_FAR * high, high + 10 * margin, low + 1)
        self._limits = (max(low - margin, small), high + margin), far
        self._counts, self._n_rows = np.zeros((2, 2)), 0

    def add(self, table: Table) -> None:
        values = table[self.summary.column][:: 1 + table.n_rows // _SAMPLE_ROWS]
        # Zero is the same in any unit.
        values = values[(values < 0) | (values > 0)]
        values = values[~np.isin(values, self.summary.special)] if self.summary.special else values
        if len(values) and self.summary.low < self.summary.high:
            self.low, self.high = min(self.low, float(values.min())), max(self.high, float(values.max()))
            self._counts += [
                (np.count_nonzero(values < low), np.count_nonzero(values > high)) for low, high in self._limits
            ]
            self._n_rows += len(values)

    @property
    def is_elsewhere(self) -> bool:
        return bool(2 * self._counts[int(self._n_rows < _FEW_ROWS)].max() > self._n_rows)
