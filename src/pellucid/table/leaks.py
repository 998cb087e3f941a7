"""Columns that a model should not trust: ids, and those that alone give the class away."""

import re

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.errors import warn
from pellucid.table.categories import class_table
from pellucid.table.schema import Table
from pellucid.table.target import Target

_ID_NAME = re.compile(
    r"\b(id|uuid|guid)$|^id\b|^(index|idx|row|rownum|unnamed 0)$"
    r"|^(customer|client|user|patient|passenger|member|account|employee|order|loan|case|record|row)id$"
)
_SERIAL_NAME = re.compile(r"\b(no|nr|num|number|key|code|serial)$|^$")
_MEASURE_NAME = re.compile(r"\b(years?|yr|age)\b")
_MEASURE_RANGES = ((10, 120), (1800, 2100))  # ages and years
FEWEST_IDS = 10
_ROWS_PER_ID = 5  # a column named like an id may repeat its values this often
_DENSITY = 0.6  # the share of its range that a running number still fills in a sample of the rows
_HEAD = 32

_SAMPLE_ROWS = 1000
_FEWEST_ERRORS = 10  # where the commonest class alone makes fewer, a perfect column may be chance
_LEAK_ERRORS = 0.02


def is_text_id(name: str, n_distinct: int, n_rows: float) -> bool:
    """Tell whether a text column's values are too seldom repeated to learn from."""
    if n_distinct < 2 * FEWEST_IDS:
        return n_distinct >= FEWEST_IDS and n_distinct > 0.9 * n_rows
    return n_rows < 2 * n_distinct or is_named_id(name, n_distinct, n_rows)


def is_named_id(name: str, n_distinct: int, n_rows: float) -> bool:
    words = _words(name)
    if _ID_NAME.search(words):
        return n_distinct >= FEWEST_IDS and n_rows < _ROWS_PER_ID * n_distinct
    return bool(_SERIAL_NAME.search(words)) and n_distinct >= 2 * FEWEST_IDS and n_distinct > 0.95 * n_rows


def is_number_id(name: str, values: Floats, counts: Floats) -> bool:
    """Tell whether a column is named like an id and holds whole numbers that seldom repeat."""
    words = _words(name)
    if not (_ID_NAME.search(words) or _SERIAL_NAME.search(words)):
        return False
    filled = ~np.isnan(values)
    return _whole(values[filled]) and is_named_id(name, len(np.unique(values[filled])), counts[filled].sum())


def is_running_number(name: str, values: Floats, counts: Floats) -> bool:
    """Tell whether a column counts the rows, up or down, with few gaps."""
    n_rows, span = len(values), abs(float(values[-1]) - float(values[0])) + 1
    if n_rows < 2 * FEWEST_IDS or not _DENSITY * span <= n_rows <= span or not _rises(values[:_HEAD], values):
        return False
    low, high = sorted((values[0], values[-1]))
    if _MEASURE_NAME.search(_words(name)) or any(start <= low and high <= end for start, end in _MEASURE_RANGES):
        return False
    return _rises(values, values) and _whole(values) and round(counts.sum()) == n_rows


def warn_of_leaks(table: Table, target: Target) -> None:
    rows = _sample(target.codes)
    classes, counts = target.codes[rows], target.counts[rows]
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


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def _rises(part: Floats, values: Floats) -> bool:
    """Tell whether each step of ``part`` goes the way that the whole column goes."""
    return bool((np.diff(part) * np.sign(values[-1] - values[0]) > 0).all())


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
