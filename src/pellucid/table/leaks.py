"""Columns that alone give the class away."""

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.errors import warn
from pellucid.table.categories import class_table
from pellucid.table.evidence import are_counts
from pellucid.table.schema import Table
from pellucid.table.target import Target

_SAMPLE_ROWS = 1000
_FEWEST_ERRORS = 10  # where the commonest class alone makes fewer, a perfect column may be chance
_LEAK_ERRORS = 0.02


def warn_of_leaks(table: Table, target: Target) -> None:
    rows = _sample(target.codes)
    classes, counts = target.codes[rows], target.counts[rows]
    if not are_counts((table[column] for column in table.usable), target.codes, target.counts):
        counts = np.ones(len(classes))
    totals = np.bincount(classes, counts)
    baseline = totals.sum() - totals.max()
    if baseline < _FEWEST_ERRORS:
        return
    leaks = [
        repr(table.columns[column].name)
        for column in table.usable
        if _predicts(table[column][rows], classes, counts, _LEAK_ERRORS * baseline)
    ]
    if leaks:
        warn(
            f"{' or '.join(leaks)} alone gives {target.name!r} away, and may leak the answer. If it is not known "
            "before the outcome, leave it out with column_types={COLUMN: 'ignore'} or --type COLUMN=ignore."
        )


def _sample(classes: Ints) -> Ints | slice:
    """Take evenly spaced rows of each class, so that a rare class is not missed."""
    if len(classes) <= _SAMPLE_ROWS:
        return slice(None)
    members = [np.flatnonzero(classes == code) for code in range(classes.max() + 1)]
    return np.concatenate([rows[:: 1 + len(rows) * len(members) // _SAMPLE_ROWS] for rows in members])


def _predicts(values: Array, classes: Ints, counts: Floats, allowed: float) -> bool:
    """Tell whether giving each value its commonest class makes few errors, and few rules."""
    numeric = values.dtype.kind == "f"
    groups = values + 1
    if numeric:
        order = values.argsort()
        values, classes, counts = values[order], classes[order], counts[order]
        is_new = (values[1:] != values[:-1]) & ~np.isnan(values[:-1])
        # Most columns are cleared by the values met once, whose classes change too often along the line.
        alone = classes[1:-1][is_new[1:] & is_new[:-1]]
        if np.count_nonzero(alone[1:] != alone[:-1]) > allowed + classes.max() + 1:
            return False
        groups = np.concatenate(([0], is_new.cumsum()))
    table = class_table(groups, classes, counts)
    errors = counts.sum() - table.T.copy().max(axis=0).sum()
    if errors > allowed:
        return False
    if numeric:  # each class may take one stretch of the line, and the blanks another
        errors += max(0, np.count_nonzero(np.diff(table.argmax(axis=1))) - table.shape[1])
    else:  # a value met once predicts nothing
        errors += np.count_nonzero(np.count_nonzero(table, axis=1) * (table.sum(axis=1) <= 1))
    return bool(errors <= allowed)
