"""Rows that belong together, such as one patient's visits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pellucid.arrays import Ints
from pellucid.errors import PellucidError, counted
from pellucid.table.categories import fold
from pellucid.table.cells import Cells, Texts, object_array
from pellucid.table.frames import Frame, as_frame
from pellucid.table.schema import Column

GROUPS = "it groups the rows, and those with the same value are one unit of evidence"  # a reason to be left out


def grouping_column(columns: Sequence[Column]) -> str | None:
    return next((column.name for column in columns if column.reason == GROUPS), None)


def group_codes(cells: Cells) -> Ints:
    """Number the groups from 0, whatever their spelling's case. A row with a blank is a group of its own."""
    if isinstance(cells, Texts):
        texts = object_array(fold(text) or None for text in cells.texts)
        codes = cells.spread(pd.factorize(texts, sort=True)[0], -1, np.intp)
    else:
        codes = pd.factorize(cells, sort=True)[0]
    return np.unique(np.where(codes < 0, -1 - np.arange(len(codes)), codes), return_inverse=True)[1]


def as_column(groups: Any, n_rows: int) -> Frame:
    """View the user's `groups` as a table of one column."""
    if np.shape(groups) not in ((n_rows,), (n_rows, 1)):
        raise PellucidError(
            f"groups has shape {np.shape(groups)}, but there are {counted(n_rows, 'row')}. "
            "Give each row's group, as in groups=X['patient']."
        )
    return as_frame(pd.DataFrame(groups))
