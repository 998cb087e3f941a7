"""Rank a table's columns by information value, and flag leaks and near-copies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from pellucid.arrays import Floats, Ints
from pellucid.errors import PellucidError, check_columns
from pellucid.files import FilePath
from pellucid.review.profile.binning import bins_of
from pellucid.review.profile.page import ColumnProfile, Profile
from pellucid.scorecard import constraints
from pellucid.table.evidence import as_evidence
from pellucid.table.examples import Examples
from pellucid.table.frames import as_frame
from pellucid.table.inference import infer_table
from pellucid.table.loading import read_table
from pellucid.table.schema import Table
from pellucid.table.target import default_positive, encode_target, find_label

_COPY_ROWS, _COPY_COLUMNS = 2_000, 2_000  # near-copies are sought on so many rows, among so many of the best columns
_COPY_CORRELATION = 0.95


def profile(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    positive: Any = None,
    cuts: Mapping[str, Sequence[Any]] | None = None,
    special_codes: Mapping[str, Sequence[float]] | Sequence[float] | None = None,
    column_types: Mapping[str, str] | None = None,
) -> Profile:
    """Say what each column tells of the class alone: its bins, weights of evidence and information value.

    The options are those of RuleNetClassifier. With more than two classes, `positive` is set against all the others.
    """
    target = encode_target(y, sample_weight)
    table, notes = infer_table(as_frame(X), target, column_types)
    sizes = np.bincount(target.codes, target.counts)
    k = default_positive(target.classes, sizes)[0] if positive is None else find_label(target.classes, positive)
    if len(sizes) > 2:
        notes.append(f"{target.classes[k]} is set against all other classes. positive (--positive) chooses another.")
    events = (target.codes == k).astype(np.intp)
    worth = as_evidence(Examples(table, events, target.counts, 2)).worth
    given = constraints.values("cuts", cuts, table.columns)
    codes = constraints.special_codes(special_codes, table.columns, table.arrays)
    found = {}
    for index in table.usable:
        column = table.columns[index]
        bins = bins_of(column, table[index], events, target.counts, given.get(index, ()), codes.get(index, ()), worth)
        found[index] = ColumnProfile(column.name, tuple(bins))
    order = sorted(found, key=lambda index: -round(found[index].information_value, 12))
    for copy, original in _near_copies(table, order[:_COPY_COLUMNS], events).items():
        found[copy] = replace(found[copy], copy_of=found[original].name)
    label = str(target.classes[k])
    return Profile(target.name, label, tuple(found[index] for index in order), (*target.notes, *notes))


def _near_copies(table: Table, order: list[int], events: Ints) -> dict[int, int]:
    """For each column that ranks the rows almost as a better one does, or in reverse, the first such column."""
    if len(order) < 2:
        return {}
    rows = np.random.default_rng(0).permutation(table.n_rows)[:_COPY_ROWS]
    ranks = np.array([rankdata(_sortable(table, index, events, rows)) for index in order])
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-300
    alike = np.tril(np.abs(ranks @ ranks.T) >= _COPY_CORRELATION, -1)
    return {order[k]: order[int(row.argmax())] for k, row in enumerate(alike) if row.any()}


def _sortable(table: Table, index: int, events: Ints, rows: Ints) -> Floats:
    """A category's levels stand in the order of their rates, which a copy under other names shares."""
    values = table[index][rows]
    if table.columns[index].kind != "category":
        blank = np.isnan(values)
        return np.where(blank, 0.0 if blank.all() else np.median(values[~blank]), values)
    places = np.unique(values, return_inverse=True)[1]
    return np.asarray((np.bincount(places, events[rows]) + 0.5) / (np.bincount(places) + 1))[places]


def read_bins(bins: FilePath | pd.DataFrame) -> dict[str, dict[str, list[str]]]:
    """Turn a profile's table, or its edited file, into `cuts` and `special_codes` for a fit or another profile."""
    wanted = ["column", "up_to", "code"]
    table = bins if isinstance(bins, pd.DataFrame) else read_table(bins, header=True, header_rows=1, text=wanted)
    check_columns(table.columns, "The table of bins", *wanted)
    found: dict[str, dict[str, list[str]]] = {"cuts": {}, "special_codes": {}}
    for row, (name, *cells) in enumerate(table[wanted].astype(object).fillna("").itertuples(index=False), 2):
        for option, text in zip(found.values(), (str(own).strip() for own in cells), strict=True):
            if text and name == "":
                raise PellucidError(f"Row {row} of the bins has a cut or a code, but no column. Name its column.")
            if text:
                option.setdefault(str(name), []).append(text)
    return found
