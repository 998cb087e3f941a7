"""Tables written as Parquet, xlsx or CSV, so that a spreadsheet runs no cell as a formula."""

import datetime
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pellucid.errors import PellucidError

_FORMULA = r"^(?:[\t\r]|[\s\pZ\v\x1c-\x1f\x85]*[-=+@＝＋－＠])"
_HARMLESS = r"^ *(?:[-+][$€£]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?%?|-+) *$"
_MAY_START_FORMULA = np.isin(np.arange(256), [*range(1, 33), *b"-=+@\xc2\xe1\xe2\xe3\xef"])  # by its first byte
_NEEDS_QUOTES = b'",;\t\r\n'  # some spreadsheets also split at semicolons and tabs
_PLAIN_NUMBER = re.compile(r"(?!-0$|-?(?:\.?[0-9]){16})-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_table(tables: Iterable[pa.Table], out: IO[bytes], suffix: str) -> None:
    """Write one or more tables of one schema under one header: as ``.parquet``, as ``.xlsx``, or else as CSV."""
    tables = iter(tables)
    first = next(tables)
    batches = (batch for table in chain([first], tables) for batch in table.to_batches() if len(batch))
    {".parquet": _parquet, ".xlsx": _xlsx}.get(suffix.lower(), _csv)(first.schema, batches, out)


def _parquet(schema: pa.Schema, batches: Iterator[pa.RecordBatch], out: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(out, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _csv(schema: pa.Schema, batches: Iterator[pa.RecordBatch], out: IO[bytes]) -> None:
    out.write((",".join(_fields(pa.array(schema.names, pa.string())).to_pylist()) or '""').encode() + b"\n")
    for batch in batches:
        *fields, last = map(_fields, batch.columns)
        if not fields:  # an empty line would be no row
            last = pc.replace_substring_regex(last.fill_null(""), "^$", '""')
        last = pc.binary_join_element_wise(last, "", "\n", null_handling="replace")
        out.write(_buffers(pc.binary_join_element_wise(*fields, last, ",", null_handling="replace"))[0])


def _fields(column: pa.Array) -> pa.Array:
    kind = column.type
    if kind == pa.string():
        return _escaped(column)
    if pa.types.is_dictionary(kind):
        return _fields(column.dictionary).take(column.indices)
    if pa.types.is_floating(kind):
        column = pa.array(column.to_numpy(zero_copy_only=False), from_pandas=True)  # NaN becomes null
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.string())
    if pa.types.is_large_string(kind):
        return _escaped(column.cast(pa.string()))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+($|[-+Z])", r"\1")
    return _escaped(pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string()))


def _buffers(texts: pa.Array) -> tuple[bytes, Any]:
    """Give the bytes of all cells, and where each cell starts in them."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return bytes(memoryview(data or b"")[bounds[0] : bounds[-1]]), bounds[:-1] - bounds[0]


def _escaped(texts: pa.Array) -> pa.Array:
    # A look at the bytes clears most columns, at a small part of the cost of matching each cell.
    data, starts = _buffers(texts) if len(texts) else (b"", None)
    if data and _MAY_START_FORMULA.take(np.frombuffer(data, np.uint8).take(starts, mode="clip")).any():
        runs = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS))
        texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
    if any(byte in data for byte in _NEEDS_QUOTES):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, b"[%s]" % _NEEDS_QUOTES), quoted, texts)
    return texts


def _xlsx(schema: pa.Schema, batches: Iterator[pa.RecordBatch], out: IO[bytes]) -> None:
    import xlsxwriter

    _check_limit(len(schema), _SHEET_COLUMNS, "columns")
    rows = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    with TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(out, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet()
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        sheet.set_column(0, len(schema) - 1, 18)  # a date in a narrower column shows as ####
        with sheet.row_data_fh:
            for row, cells in enumerate(chain([schema.names], rows)):
                _check_limit(row + 1, _SHEET_ROWS, "rows")
                for place, cell in enumerate(cells):
                    if isinstance(cell, datetime.date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
                        sheet.write_datetime(row, place, cell, day if type(cell) is datetime.date else moment)
                    elif cell is not None and cell == cell and cell != "":
                        _write_cell(sheet, row, place, cell)
            book.close()


def _write_cell(sheet: Any, row: int, place: int, cell: object) -> None:
    text = str(cell)
    _check_limit(len(text), _CELL_CHARACTERS, "characters in a cell")
    if isinstance(cell, bool):
        sheet.write_boolean(row, place, cell)
    elif math.isfinite(cell) if isinstance(cell, float) else row and _PLAIN_NUMBER.fullmatch(text):
        sheet.write_number(row, place, float(text))
    elif text.startswith("<r>") and text.endswith("</r>"):  # write_string would take this for XML
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text)


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise PellucidError(f"An xlsx sheet holds at most {limit:,} {what}. Write a .csv or .parquet file instead.")
