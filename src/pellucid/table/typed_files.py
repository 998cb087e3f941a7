"""Parquet and ARFF, which declare their columns and need no tidying."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd

from pellucid.errors import PellucidError, import_extra
from pellucid.table.layout import check_names

_ARFF_START = re.compile(r"(?:[ \t]*(?:%[^\r\n]*)?[\r\n])*+[ \t]*@relation\s", re.IGNORECASE)
_ARFF_TYPE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+){}\b.*$"""


class Parquet:
    def __init__(self, stream: IO[bytes]) -> None:
        parquet = import_extra("pyarrow.parquet", "parquet")
        with _parquet_errors():
            self._file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
        self._names = [name for name in self._file.schema_arrow.names if not name.startswith("__index_level_")]
        check_names(self._names)
        self.n_rows: int = self._file.metadata.num_rows

    def read(self) -> pd.DataFrame:
        with _parquet_errors():
            return self._frame(self._file.read(), exact=False)

    def batches(self, size: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Give each batch twice: with whole numbers and decimals exact, and as ``read`` gives it."""
        with _parquet_errors():
            for batch in self._file.iter_batches(size) if self.n_rows else [self._file.read()]:
                yield self._frame(batch, exact=True), self._frame(batch, exact=False)

    def _frame(self, batch: Any, *, exact: bool) -> pd.DataFrame:
        batch = batch.select(self._names)
        frame: pd.DataFrame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=exact, date_as_object=exact)
        decimals = [field.name for field in batch.schema if str(field.type).startswith("decimal") and not exact]
        return frame.astype(dict.fromkeys(decimals, float))


@contextmanager
def _parquet_errors() -> Iterator[None]:
    try:
        yield
    except (import_extra("pyarrow", "parquet").ArrowException, OSError) as error:
        raise PellucidError(f"The Parquet file is damaged or incomplete ({error}). Get it again.") from error


def is_arff(head: str) -> bool:
    return _ARFF_START.match(head) is not None


def read_arff(text: str) -> pd.DataFrame:
    """Read numeric attributes as floats, nominal ones as categories, and strings and dates as text."""
    import arff

    # liac-arff knows no dates, truncates a fraction in an integer attribute, and wants a space after each keyword.
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(_ARFF_TYPE.format("date"), r"\1string", text)
    text = re.sub(_ARFF_TYPE.format("integer"), r"\1numeric", text)
    text = re.sub(r"(?im)^[ \t]*(@relation|@attribute)\t", r"\1 ", text)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise PellucidError(f"The ARFF file is malformed: {error}") from error
    names = [name for name, _ in content["attributes"]]
    check_names(names)
    types = {
        name: "category" if isinstance(kind, list) else "str" if kind == "STRING" else "float64"
        for name, kind in content["attributes"]
    }
    return pd.DataFrame(content["data"], columns=names).astype(types)
