"""One column's cells, whichever library held them: an array of numbers or times, or coded texts."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from pellucid.arrays import Array, Ints
from pellucid.errors import PellucidError

_NUMERIC_OBJECTS = frozenset({"floating", "integer", "mixed-integer-float", "decimal"})
_MAX_EXACT_INTEGER = 2**53


class Texts(NamedTuple):
    """Each row's index into ``texts``, or -1 for a missing cell, so that text is worked on once a value."""

    codes: Ints
    texts: list[str]
    declared: bool = False  # the dtype says that these are categories, even if they look like numbers
    ordered: bool = False  # and that the texts stand in their order

    def spread(self, per_text: Any, missing: float, dtype: type = np.float64) -> Array:
        """Turn a value for each text into a value for each row."""
        lookup: Array = np.empty(len(self.texts) + 1, dtype)
        lookup[:-1], lookup[-1] = per_text, missing
        return lookup.take(self.codes)

    def totals(self, weights: Array) -> Array:
        """Sum the rows' weights for each text."""
        return np.bincount(self.codes + 1, weights, len(self.texts) + 1)[1:]


Cells: TypeAlias = Array | Texts


def from_numpy(values: Array) -> Cells:
    kind = values.dtype.kind
    if kind in "fiuM":
        return values
    if kind == "m":
        return np.asarray(values / np.timedelta64(1, "D"))
    if kind == "c":
        raise PellucidError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if kind == "O" and pd.api.types.infer_dtype(values) in _NUMERIC_OBJECTS:
        numbers = np.where(pd.isna(values), np.nan, values).astype(np.float64)
        if not (np.abs(numbers) > _MAX_EXACT_INTEGER).any():
            return numbers
    return as_texts(values)


def from_pandas(series: "pd.Series[Any]") -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_numpy(series.to_numpy())
    if isinstance(dtype, pd.StringDtype):
        codes, distinct = series.array.factorize()
        return Texts(codes, np.asarray(distinct).tolist())
    if isinstance(dtype, pd.CategoricalDtype):
        if dtype.ordered:
            return Texts(series.cat.codes.to_numpy(np.intp), [_text(value) for value in dtype.categories], True, True)
        return as_texts(series.array)._replace(declared=True)
    if dtype.kind in "fiu":
        floats = np.float32 if dtype.kind == "f" and getattr(dtype, "itemsize", 8) == 4 else np.float64
        return series.to_numpy(floats, na_value=np.nan) if series.hasnans else series.to_numpy()
    if isinstance(dtype, pd.DatetimeTZDtype):
        return np.asarray(series.dt.tz_convert(None))
    return from_numpy(series.to_numpy()) if dtype.kind == "m" else as_texts(series.array)


def from_arrow(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_string(column.type):
        coded = column.combine_chunks().dictionary_encode()
        return Texts(coded.indices.fill_null(-1).to_numpy(), coded.dictionary.to_pylist())
    return from_pandas(column.to_pandas(date_as_object=False))


def from_polars(series: Any) -> Cells:
    dtype = series.dtype
    if dtype.is_numeric() or dtype.is_temporal():
        return from_numpy(series.to_numpy())
    if dtype.is_nested() or dtype.is_object():
        return from_numpy(object_array(series.to_list()))
    kind = dtype.base_type().__name__
    if kind == "Enum":
        codes = series.to_physical().cast(int).fill_null(-1)
        return Texts(codes.to_numpy(), dtype.categories.to_list(), True, True)
    distinct = series.drop_nulls().unique(maintain_order=True)
    if not len(distinct):
        return np.full(len(series), np.nan)
    codes = series.replace_strict(distinct, np.arange(len(distinct)), default=-1)
    return Texts(codes.to_numpy(), [_text(value) for value in distinct.to_list()], kind == "Categorical")


def object_array(values: Iterable[Any]) -> Array:
    """Keep each value as it is, where ``np.array`` would turn NaN among texts into 'nan'."""
    return np.fromiter(values, object)


def as_texts(cells: Any) -> Texts:
    if isinstance(cells, Texts):
        return cells
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists or dicts in the cells
        codes, distinct = pd.factorize(np.where(pd.isna(cells), np.array(None), object_array(map(str, cells))))
    return Texts(codes, [_text(value) for value in distinct])


def take_cells(cells: Cells, rows: Ints) -> Cells:
    if not isinstance(cells, Texts):
        return cells[rows]
    if cells.ordered:
        return cells._replace(codes=cells.codes[rows])
    kept = cells.codes[rows]
    present = np.bincount(kept + 1, minlength=len(cells.texts) + 1)[1:] > 0
    codes = Texts(kept, cells.texts).spread(present.cumsum() - 1, -1, np.intp)
    return Texts(codes, [cells.texts[code] for code in np.flatnonzero(present)], cells.declared)


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # One blank makes whole numbers floats, which must not change how they are spelt.
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
