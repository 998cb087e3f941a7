"""Made-up rows to ask a black box about. Each mixes the cells of two near rows, so that it stays plausible."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from pellucid.arrays import Ints
from pellucid.table.frames import as_frame
from pellucid.table.schema import Table

NEIGHBOURS = 10


def mixtures(table: Table, copies: int, rng: np.random.Generator) -> Ints:
    """Give the row that each cell is taken from, as (n_columns, copies * n_rows). Row i stems from row i % n_rows."""
    own = np.tile(np.arange(table.n_rows), copies)
    near = _neighbours(table)
    other = near[own, rng.integers(near.shape[1], size=len(own))]
    return np.where(rng.random((len(table.columns), len(own))) < 0.5, own, other)


def _neighbours(table: Table) -> Ints:
    """Numbers differ by their ranks, so that no unit or outlier decides what is near. Blanks rank last."""
    distances = np.diag(np.full(table.n_rows, np.inf))
    levels = [table[k] for k in table.usable if table.columns[k].kind == "category"]
    numbers = [np.nan_to_num(table[k], nan=np.inf) for k in table.usable if table.columns[k].kind != "category"]
    if levels:
        distances += len(levels) * cdist(codes := np.column_stack(levels), codes, "hamming")
    if numbers:
        distances += cdist(ranks := rankdata(np.column_stack(numbers), axis=0) / table.n_rows, ranks, "cityblock")
    return distances.argsort(axis=1, kind="stable")[:, : min(NEIGHBOURS, table.n_rows - 1)]


def mixed_table(table: Table, sources: Ints) -> Table:
    arrays = tuple(None if cells is None else cells[rows] for cells, rows in zip(table.arrays, sources, strict=True))
    return replace(table, arrays=arrays, n_rows=sources.shape[1])


def mixed_input(X: Any, sources: Ints) -> Any:
    """Give the same rows in the user's container, with its column names and dtypes."""
    if isinstance(X, pd.DataFrame):
        columns = [X.iloc[:, k].take(rows).reset_index(drop=True) for k, rows in enumerate(sources)]
        return pd.concat(columns, axis=1).set_axis(X.columns, axis=1)
    if (polars := sys.modules.get("polars")) and isinstance(X, polars.DataFrame):
        return polars.DataFrame([column.gather(rows) for column, rows in zip(X, sources, strict=True)])
    if isinstance(X, pa.Table):
        return pa.table({name: X[name].take(rows) for name, rows in zip(as_frame(X).names, sources, strict=True)})
    return np.take_along_axis(X, sources.T, axis=0)


def can_mix(X: Any) -> bool:
    frames = (pd.DataFrame, pa.Table, getattr(sys.modules.get("polars"), "DataFrame", pd.DataFrame))
    return isinstance(X, frames) or (isinstance(X, np.ndarray) and X.ndim == 2)
