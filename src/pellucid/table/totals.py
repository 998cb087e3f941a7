"""Totals and subtotals among the data, told by their arithmetic, since a label such as Total may be a category."""

import re

import numpy as np
import pandas as pd

from pellucid.arrays import Floats
from pellucid.errors import counted
from pellucid.table.layout import log
from pellucid.table.numbers import is_blank, is_number

TOTAL_WORDS = r"(?:(?:grand )?totals?|sum|summe|gesamt|totale|totaal|somme|итого|всего)"
_LABEL = re.compile(rf"(?i)(?:all|(?:.+ |sub[- ]?|sous-|zwischen)?{TOTAL_WORDS}(?:(?: for | of |: | ?\().+)?):?")
_NEAR_ROWS = 64
_BLOCK_ROWS = 512
_GROUP_ROWS = 5_000  # past this many rows without a subtotal, only the last row is looked at
_MOST_COLUMNS = 50
_TOLERANCE = 1e-5  # a spreadsheet adds the values before it rounds them


class Totals:
    """Finds the rows whose numbers all add up those above: since the last such row, or from the top."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._sums = np.zeros((2, 0))  # of the group, and of the table
        self._n_rows = np.zeros(2, int)  # likewise
        self._n_found = 0

    def find(self, cells: pd.DataFrame, frame: pd.DataFrame) -> list[int]:
        """Give the places of the totals in the table's next rows, which come as written and with numbers parsed."""
        numeric = [str(name) for name, dtype in frame.dtypes.items() if dtype.kind in "if"]
        if not self._names:
            self._names = numeric[-_MOST_COLUMNS:]
            self._sums = np.zeros((2, len(self._names)))
        if not self._names or not set(numeric).issuperset(self._names):
            return []
        columns = [frame[name].to_numpy() for name in self._names]
        found, start = [], 0
        with np.errstate(invalid="ignore", over="ignore"):
            while start < len(frame):
                if self._n_rows[0] > _GROUP_ROWS:
                    self._add(np.array([_sum(column[start:-1]) for column in columns]), len(frame) - 1 - start)
                    start = len(frame) - 1
                stop = start + max(_NEAR_ROWS, min(int(self._n_rows[0]), _BLOCK_ROWS))
                block = np.column_stack([column[start:stop] for column in columns]).astype(float)
                block[np.isnan(block)] = 0
                place = self._first(block, cells, start)
                self._add(block[:place].sum(axis=0), len(block[:place]))
                if place is not None:
                    found.append(start + place)
                    self._sums[0] = self._n_rows[0] = 0
                start = stop if place is None else start + place + 1
        self._n_found += len(found)
        return found

    def report(self) -> None:
        if self._n_found:
            log.info(f"Skipped {counted(self._n_found, 'row')} of totals, whose numbers add up the rows above.")

    def _add(self, sums: Floats, n_rows: int) -> None:
        self._sums += sums
        self._n_rows += n_rows

    def _first(self, block: Floats, cells: pd.DataFrame, start: int) -> int | None:
        above = self._sums[:, None] + (block.cumsum(axis=0) - block)
        agrees = ((block == 0) | (np.abs(above - block) < _TOLERANCE * np.abs(block))).all(axis=2)
        for place in np.flatnonzero(agrees.any(axis=0) & block.any(axis=1)).tolist():
            n_added = self._n_rows[agrees[:, place]].max() + place
            if _is_total(cells.iloc[start + place], block[place], n_added):
                return int(place)
        return None


def _sum(values: Floats) -> float:
    total = float(values.sum(dtype=float))
    return total if total == total else float(np.nansum(values))


def _is_total(row: "pd.Series", sums: Floats, n_added: int) -> bool:
    """Tell whether a row that adds up does so by more than chance."""
    texts = [str(cell).strip() for cell in row.dropna() if not is_blank(str(cell))]
    words = [text for text in texts if not is_number(text)]
    n_digits = sum(len(f"{abs(value):.6g}".replace(".", "").strip("0")) for value in sums)
    has_gap = len(texts) < len(row)
    if words:
        return len(words) == 1 and bool(_LABEL.fullmatch(words[0])) and n_digits >= 2 and (has_gap or n_added > 1)
    return n_digits >= 3 and n_added >= 3 and (has_gap or len(sums.nonzero()[0]) > 1)
