"""Telling codes, such as 1, 2 and 3 for three regions, from amounts: their order says nothing about the classes."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import chdtri

from pellucid.arrays import Floats
from pellucid.table.categories import class_table, learn_category
from pellucid.table.cells import as_texts
from pellucid.table.schema import FEWEST_ROWS, Table
from pellucid.table.target import Target

_MOST_CODES = 12
_TURNING = 5  # with so many values, a rate that rises and then falls is still that of an amount
_FALSE_ALARMS = 0.01
_TESTED_ROWS = 5_000  # on more, a wobble that is too slight to matter would be significant


def with_codes(table: Table, target: Target, amounts: Collection[str]) -> tuple[Table, list[str]]:
    """Make a category of each column of a few whole numbers that fits far better in another order, with a note."""
    columns, arrays, names = list(table.columns), list(table.arrays), []
    for index in table.usable:
        column = columns[index]
        if column.whole and column.name not in amounts and _out_of_order(table[index], target):
            texts = as_texts(table[index])
            columns[index], arrays[index] = learn_category(column.name, texts, target.codes, target.counts, exact=False)
            names.append(repr(column.name))
    note = f"Read as codes, since the rates do not follow the numbers' order: {', '.join(names)}."
    return replace(table, columns=tuple(columns), arrays=tuple(arrays)), [note] * bool(names)


def _out_of_order(values: Floats, target: Target) -> bool:
    if not 3 <= len(np.unique(values[:500])) <= _MOST_CODES + 1:
        return False
    filled, n_classes = ~np.isnan(values), len(target.classes)
    distinct, places = np.unique(values[filled], return_inverse=True)
    counts = class_table(places, target.codes[filled], target.counts[filled], (len(distinct), n_classes))
    sizes, rates = counts.sum(axis=1), counts.sum(axis=0) / counts.sum()
    if not 3 <= len(distinct) <= _MOST_CODES or sizes.min() < FEWEST_ROWS:
        return False
    # With more classes, a middle class is commonest at middle values of a true amount.
    may_turn = len(distinct) >= _TURNING or n_classes > 2
    misfit = sum(_misfit(counts[:, k] / sizes, sizes, may_turn) / rates[k] for k in np.flatnonzero(rates))
    freedom = (n_classes - 1) * max(len(distinct) - 2 - may_turn, 1)
    return bool(misfit * min(1, _TESTED_ROWS / sizes.sum()) > chdtri(freedom, _FALSE_ALARMS))


def _misfit(rates: Floats, sizes: Floats, may_turn: bool) -> float:
    """The least sum of squares between the rates and any that only rise or only fall, or that turn once."""

    def squares(part: slice, rising: bool) -> float:
        fitted = isotonic_regression(rates[part], weights=sizes[part], increasing=rising).x
        return float((rates[part] - fitted) ** 2 @ sizes[part])

    if not may_turn:
        return min(squares(slice(None), rising) for rising in (True, False))
    turns = range(1, len(rates))
    return min(squares(slice(k), up) + squares(slice(k, None), not up) for k in turns for up in (True, False))
