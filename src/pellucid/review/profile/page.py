"""A profile as data, and that data as text, a table and HTML."""

from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd
import pyarrow as pa

from pellucid.arrays import Floats
from pellucid.errors import counted
from pellucid.files import FilePath, as_path, atomic_write
from pellucid.reading.writing import write_table
from pellucid.review.profile.binning import Bin
from pellucid.rules.page import NarrowRules, Rule
from pellucid.rules.wording import percent
from pellucid.table.schema import FEWEST_ROWS

_STRENGTHS = ((0.3, "strong"), (0.1, "medium"), (0.02, "weak"), (0.0, "hardly any"))
_LEAK_AUC = 0.97
_LEAK_EVENTS, _LEAK_SHARE, _LEAK_PURITY = 30, 0.25, 0.995  # of a bin that holds the rarer class alone


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    bins: tuple[Bin, ...]
    copy_of: str = ""  # a better column that ranks the rows almost alike

    @cached_property
    def counts(self) -> Floats:
        """Each bin's other rows and events."""
        return np.array([(own.others, own.events) for own in self.bins])

    @cached_property
    def weights_of_evidence(self) -> Floats:
        """A bin of one class gets half a row of the other, or no weight at all if it is too small to tell."""
        counts = self.counts
        shares = np.where(counts > 0, counts, 0.5) / counts.sum(axis=0)
        telling = counts.all(axis=1) | (counts.sum(axis=1) >= FEWEST_ROWS)
        return np.asarray(np.where(telling, np.log(shares[:, 0] / shares[:, 1]), 0.0))

    @cached_property
    def information_value(self) -> float:
        shares = self.counts / self.counts.sum(axis=0)
        return max(float((shares[:, 0] - shares[:, 1]) @ self.weights_of_evidence), 0.0)

    @property
    def may_leak(self) -> bool:
        """It all but separates the classes, or one bin holds much of the rarer class and nothing else."""
        totals = self.counts.sum(axis=0)
        others, events = (self.counts / totals)[np.argsort(-self.weights_of_evidence)].T
        rare = self.counts[:, totals.argmin()]
        pure = (rare >= max(_LEAK_EVENTS, _LEAK_SHARE * totals.min())) & (
            rare >= _LEAK_PURITY * self.counts.sum(axis=1)
        )
        auc = events @ (others.cumsum() - others / 2)
        return bool(pure.any() or (auc >= _LEAK_AUC and totals.min() >= FEWEST_ROWS))

    @property
    def flags(self) -> str:
        return "; ".join(filter(None, ["may leak" * self.may_leak, self.copy_of and f"near-copy of {self.copy_of}"]))


@dataclass(frozen=True)
class Profile:
    """The columns, the most telling first. `str()` prints them, and a notebook shows them as tables."""

    target: str
    positive: str
    columns: tuple[ColumnProfile, ...]
    notes: tuple[str, ...]

    @property
    def information_values(self) -> "pd.Series[float]":
        return pd.Series(
            {own.name: own.information_value for own in self.columns}, name="information_value", dtype=float
        )

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each bin. Edit `up_to` and `code`, and `read_bins` makes constraints for a fit of them."""
        rows = [
            (
                column.name,
                own.words,
                own.up_to,
                own.code,
                size,
                own.events,
                own.events / size if size else np.nan,
                woe,
                column.information_value,
                column.flags,
            )
            for column in self.columns
            for own, size, woe in zip(column.bins, column.counts.sum(axis=1), column.weights_of_evidence, strict=True)
        ]
        names = "column bin up_to code rows events rate weight_of_evidence information_value flags"
        return pd.DataFrame(rows, columns=names.split())

    def save(self, path: FilePath) -> None:
        """Write the bins as CSV or, by the name's ending, as .xlsx or .parquet."""
        with atomic_write(path, binary=True) as file:
            write_table([pa.Table.from_pandas(self.to_frame())], file, as_path(path).suffix)

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.tables()))

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return "".join(table._repr_html_() for table in self.tables()) + notes

    def tables(self) -> tuple[NarrowRules, ...]:
        """The ranking, and the bins of each column that tells anything."""
        if not self.columns:
            return (NarrowRules("No column can be used.", (), (Rule("", 0, (), {}),), (), 1),)
        others, events = self.columns[0].counts.sum(axis=0)
        title = (
            f"What each column alone tells of whether {self.target} is {self.positive}. "
            f"That holds in {percent(events / (others + events))} of {counted(round(others + events), 'row')}."
        )
        ranking = [
            Rule(own.name, 0, (f"{own.information_value:.3f}", _strength(own), own.flags), {}) for own in self.columns
        ]
        legend = ["The higher the information value, the better the column's bins part the classes."]
        if any(own.may_leak for own in self.columns):
            legend.append('"may leak": it gives the answer away. Leave it out unless it is known before the outcome.')
        if any(own.copy_of for own in self.columns):
            legend.append('"near-copy": it ranks the rows almost as the other column does, so a model needs only one.')
        first = NarrowRules(title, ("information value", "evidence", "flags"), tuple(ranking), tuple(legend), 4)
        lines = [line for own in self.columns if len(own.bins) > 1 for line in _lines(own)]
        meaning = (
            f"Weight of evidence is ln(the bin's share of the other rows / its share of the {self.positive} rows). "
            f"Under 0, {self.positive} is commoner in the bin than overall."
        )
        headings = "rows", f"% {self.positive}", "weight of evidence"
        title = "The bins. A column is not listed if no cut makes a clear difference."
        return (first, NarrowRules(title, headings, tuple(lines), (meaning,), 4)) if lines else (first,)


def _strength(column: ColumnProfile) -> str:
    return next(words for least, words in _STRENGTHS if column.information_value >= least)


def _lines(column: ColumnProfile) -> list[Rule]:
    lines = [Rule(column.name, 0, ("", "", ""), {})]
    for own, size, woe in zip(column.bins, column.counts.sum(axis=1), column.weights_of_evidence, strict=True):
        lines.append(
            Rule(own.words, 1, (f"{size:,.0f}", percent(own.events / size) if size else "", f"{woe:+z.2f}"), {})
        )
    return lines
