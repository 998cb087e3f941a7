"""One thin view of the tables that users bring: pandas, polars, NumPy, lists and dicts."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pellucid.arrays import Array, Ints
from pellucid.errors import PellucidError
from pellucid.reading.layout import check_width
from pellucid.reading.sources import Origin
from pellucid.table.cells import Cells, from_arrow, from_numpy, from_pandas, from_polars, take_cells
from pellucid.table.notation import Notation, recall


@dataclass(frozen=True)
class Frame:
    """Named columns that are read only when asked for."""

    names: tuple[str, ...]
    named: bool
    n_rows: int
    read: Callable[[int], Cells]
    first_row: int = 0
    rows: Ints | None = None  # positions in the user's table, if only some are taken
    matrix: Array | None = None  # the whole table, if it is floats stored row by row
    origin: Origin = field(default_factory=Origin)
    notations: Mapping[str, Notation] = field(default_factory=dict)  # of the numbers that `read_table` has parsed

    def cells(self, column: int) -> Cells:
        cells = self.read(column)
        return cells if self.rows is None else take_cells(cells, self.rows)

    def take(self, rows: Array | slice) -> "Frame":
        taken = (np.arange(self.n_rows) if self.rows is None else self.rows)[rows]
        return replace(self, rows=taken, n_rows=len(taken), matrix=None)

    def row_number(self, position: int) -> int:
        """Give the number, from 1, that a row has in the user's table."""
        return self.first_row + 1 + int(position if self.rows is None else self.rows[position])


def as_frame(X: Any, first_row: int = 0) -> Frame:
    """View ``X`` as a Frame. ``first_row`` counts the rows that came before it in a stream."""
    if isinstance(X, Frame):
        return X
    labels, shape, read = _open(X)
    if shape[1] == 0:
        raise PellucidError(f"The table has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    check_width(shape[1])
    if labels is None or labels == list(range(shape[1])):
        row_major = type(X) is np.ndarray and X.dtype.kind == "f" and X.flags.c_contiguous
        return Frame(default_names(shape[1]), False, shape[0], read, first_row, matrix=X if row_major else None)
    names = tuple(map(str, labels))
    if len(set(names)) < len(names):
        repeated = ", ".join(repr(name) for name, count in Counter(names).items() if count > 1)
        raise PellucidError(f"Column names are repeated: {repeated}. Give each column a name of its own.")
    origin, notations = recall(X) if isinstance(X, pd.DataFrame) else (Origin(), {})
    return Frame(names, True, shape[0], read, first_row, origin=origin, notations=notations)


def default_names(n_columns: int) -> tuple[str, ...]:
    return tuple(f"column_{number}" for number in range(1, n_columns + 1))


def _open(X: Any) -> tuple[list[Any] | None, tuple[int, ...], Callable[[int], Cells]]:
    """Give the column labels, if any, the shape, and a function that reads one column."""
    if hasattr(type(X), "toarray"):
        raise PellucidError("Sparse input is not supported. Make it dense with X.toarray().")
    if isinstance(X, Mapping) or (isinstance(X, Sequence) and X and isinstance(X[0], Mapping)):
        X = _from_dicts(X)
    if isinstance(X, pd.DataFrame):
        labels = X.columns.tolist()
        return labels, X.shape, lambda column: from_pandas(X[labels[column]])
    if (polars := sys.modules.get("polars")) and isinstance(X, polars.DataFrame | polars.LazyFrame):
        table = X.lazy().collect()
        return table.columns, table.shape, lambda column: from_polars(table.to_series(column))
    if isinstance(X, pa.Table):
        names = [name for name in X.column_names if not name.startswith("__index_level_")]
        return names, (len(X), len(names)), lambda column: from_arrow(X[names[column]])
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _open(pd.DataFrame(X))
    matrix = _as_matrix(X)
    return None, matrix.shape, lambda column: from_numpy(matrix[:, column])


def _from_dicts(X: Any) -> pd.DataFrame:
    one_row = isinstance(X, Mapping) and not any(map(pd.api.types.is_list_like, X.values()))
    try:
        return pd.DataFrame([X] if one_row else X)
    except (ValueError, TypeError, AttributeError) as error:
        raise PellucidError(f"X is not a table ({error}). Give columns of one length, or a dict a row.") from error


def _as_matrix(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan if X.dtype.kind in "fiu" else np.array(None), X.data)
    matrix = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if matrix.ndim == 0:
        raise PellucidError(f"X must be a table, not {type(X).__name__}. To read a file, use pellucid.read_table.")
    if matrix.ndim == 1 and matrix.dtype == object and matrix.size and pd.api.types.is_list_like(matrix[0]):
        raise PellucidError("The rows of X differ in length. Give each row a cell for every column, None if blank.")
    if matrix.ndim != 2:
        raise PellucidError(
            f"X must have rows and columns, but its shape is {matrix.shape}. "
            "Reshape your data: X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one row."
        )
    return matrix
