"""Files to DataFrames: delimited text, workbooks, Parquet and ARFF, gzipped or not, as people save them."""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Protocol, TypedDict, Unpack, cast

import pandas as pd

from pellucid.errors import PellucidError, suggestion
from pellucid.files import FilePath, as_path
from pellucid.table.delimited import Delimited, decoded, find_encoding
from pellucid.table.layout import COMMENT_STARTS, Layout, Row, find_layout
from pellucid.table.numbers import Mark
from pellucid.table.tidy import FOOTER_ROWS, Converter, batches, footer_length, is_filler
from pellucid.table.totals import Totals
from pellucid.table.typed_files import Parquet, is_arff, read_arff

# A gzip file may unpack to this size or to this many times its own, whichever is more.
MAX_GZIP_BYTES = 250_000_000
MAX_GZIP_RATIO = 200

_HEAD_ROWS = 1_000
_HEAD_CELLS = 200_000
_BATCH_CELLS = 200_000


class ReadOptions(TypedDict, total=False):
    """The keywords of `read_table`, each of which overrules a guess."""

    encoding: str | None
    delimiter: str | None
    decimal: Mark | None
    header: bool | None
    skip_rows: int | None
    sheet: str | int | None
    text: Iterable[str]


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of a file, indexed by their place among its rows of data, from 0."""

    cells: pd.DataFrame  # as written
    frame: pd.DataFrame  # with numbers parsed
    fraction: float | None  # of the file read so far


class _Grid(Protocol):
    def rows(self) -> Iterator[Row]: ...


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: Mark | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table from delimited text, a workbook, Parquet or ARFF, gzipped or not.

    Columns of numbers come back numeric, and all others as text. What was guessed or skipped is logged to the
    ``pellucid`` logger. Where the file can be read in two ways, a `PellucidError` names the option that settles it.

    Parameters
    ----------
    encoding, delimiter, decimal
        The text's encoding, the character between cells, and the decimal mark.
    header
        Whether the table starts with column names. Without them the columns are ``column_1``, ``column_2``, ...
    skip_rows
        How many rows, empty ones included, lie above the table.
    sheet
        A workbook's sheet, by name or by number from 1.
    text
        Columns to keep as written, even if they hold numbers.
    """
    options = ReadOptions(
        encoding=encoding, delimiter=delimiter, decimal=decimal, header=header, skip_rows=skip_rows, sheet=sheet
    )
    with opened(path) as (stream, _):
        source = _source(stream, options)
        if isinstance(source, Parquet | pd.DataFrame):
            frame = source.read() if isinstance(source, Parquet) else source
            return frame.astype(dict.fromkeys(_text_columns(text, list(frame.columns)), "str"))
        head, layout, converter = _survey(source, options, ())
        numbers = set(layout.names) - _text_columns(text, layout.names)
        regular = _read_regular(source, head, layout, converter, numbers) if isinstance(source, Delimited) else None
        cells = _read_tidily(source, layout) if regular is None else regular
        frame = converter.convert(cells, numbers, keep_codes=True)
        totals = Totals()
        if places := totals.find(cells, frame):
            # A total's label or gaps must not decide a column's type.
            cells = cells if regular is None else _read_tidily(source, layout)
            frame = converter.convert(cells.drop(index=places).reset_index(drop=True), numbers, keep_codes=True)
        totals.report()
        return frame


def _read_tidily(source: _Grid, layout: Layout) -> pd.DataFrame:
    parts = batches(source.rows(), layout, max(1, _BATCH_CELLS // len(layout.names)))
    return pd.concat([part.mask(part == "").astype("str") for part in parts], ignore_index=True)


def read_chunks(
    path: FilePath,
    *,
    numbers: Iterable[str] = (),
    known: Iterable[str] = (),
    chunk_rows: int = 10_000,
    **options: Unpack[ReadOptions],
) -> Iterator[Chunk]:
    """Read a table piece by piece. There is always a first chunk, which is empty if the file has only a header.

    Only the ``numbers`` columns are parsed, and one with stray text is left as text. ``known`` names, such as a
    model's columns, settle where the header is. Memory does not grow with delimited text or Parquet.
    """
    numbers = set(numbers).difference(options.get("text", ()))
    with opened(path) as (stream, raw):
        size = raw.seek(0, 2)
        raw.seek(0)
        source = _source(stream, options)
        start = 0
        for cells, frame in _pieces(source, options, numbers, list(known), chunk_rows):
            index = pd.RangeIndex(start, start + len(cells))
            start = index.stop
            fraction = None
            if isinstance(source, Delimited):
                fraction = raw.tell() / size
            elif isinstance(source, Parquet):
                fraction = start / max(source.n_rows, 1)
            yield Chunk(cells.set_axis(index), frame.set_axis(index), fraction)


def _pieces(
    source: _Grid | Parquet | pd.DataFrame, options: ReadOptions, numbers: set[str], known: list[str], size: int
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    if isinstance(source, Parquet):
        yield from source.batches(size)
    elif isinstance(source, pd.DataFrame):
        yield source, source
    else:
        _, layout, converter = _survey(source, options, known)
        totals = Totals()
        for cells in batches(source.rows(), layout, max(1, min(size, _BATCH_CELLS // len(layout.names)))):
            frame = converter.convert_only(cells, numbers)
            places = totals.find(cells, frame)
            yield (cells.drop(index=places), frame.drop(index=places)) if places else (cells, frame)
        totals.report()


@contextmanager
def opened(path: FilePath) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Give the file's content, unpacked, and the file itself. Both can seek, and errors name the file."""
    file = as_path(path)
    try:
        with ExitStack() as stack:
            raw: IO[bytes] = stack.enter_context(file.open("rb"))
            if not raw.seekable():
                pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, raw)
            packed = _magic(raw).startswith(b"\x1f\x8b")
            yield stack.enter_context(_unpacked(raw)) if packed else raw, raw
    except FileNotFoundError:
        near = suggestion(file.name, (other.name for other in islice(file.parent.glob("*"), 2_000)))
        raise PellucidError(f"The file {path} does not exist.{near}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise PellucidError(f"{path}: The gzip file is damaged or incomplete. Get it again.") from error
    except OSError as error:
        raise PellucidError(f"Cannot read {path}: {error.strerror or error}.") from error
    except PellucidError as error:
        raise PellucidError(f"{path}: {error}") from error.__cause__


def _unpacked(raw: IO[bytes]) -> IO[bytes]:
    limit = max(MAX_GZIP_BYTES, MAX_GZIP_RATIO * raw.seek(0, 2))
    raw.seek(0)
    stream = gzip.GzipFile(fileobj=raw, mode="rb")
    # The size that the file declares wraps at 4 GB, so it is measured.
    if stream.seek(limit + 1) > limit:
        raise PellucidError(
            f"The gzip file unpacks to over {limit:,} bytes, which is the limit for one of its size. Unpack it first."
        )
    stream.seek(0)
    return cast(IO[bytes], stream)


def _magic(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    magic = stream.read(6)
    stream.seek(0)
    return magic


def _source(stream: IO[bytes], options: ReadOptions) -> _Grid | Parquet | pd.DataFrame:
    """Tell the format from the content, since names mislead: many an .xls file is text."""
    if options.get("decimal") not in (None, ".", ","):
        raise PellucidError(f"The decimal mark must be '.' or ',', not {options['decimal']!r}.")
    if (options.get("skip_rows") or 0) < 0:
        raise PellucidError(f"The number of rows to skip must be 0 or more, not {options['skip_rows']}.")
    magic = _magic(stream)
    if not magic:
        raise PellucidError("The file is empty.")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from pellucid.table.workbook import Sheet

        return Sheet(stream, options.get("sheet"), options.get("decimal"))
    if options.get("sheet") is not None:
        raise PellucidError("The file is not a workbook, so it has no sheets. Leave out --sheet.")
    if magic.startswith(b"PAR1") and not magic.decode("latin-1").replace("\t", " ").isprintable():
        return Parquet(stream)
    encoding = find_encoding(stream, options.get("encoding"))
    with decoded(stream, encoding) as text:
        if is_arff(head := text.read(1 << 18)):
            return read_arff(head + text.read())
    return Delimited(stream, encoding, options.get("delimiter"), options.get("skip_rows"))


def _survey(grid: _Grid, options: ReadOptions, known: Sequence[str]) -> tuple[list[Row], Layout, Converter]:
    skip_rows = options.get("skip_rows")
    head: list[Row] = []
    for row in grid.rows():
        head.append(row)
        n_rows = len(head) - (skip_rows or 0)
        if n_rows >= _HEAD_ROWS or (n_rows > 10 and n_rows * len(row) > _HEAD_CELLS):
            break
    layout = find_layout(head, options.get("header"), skip_rows, known)
    semicolons = isinstance(grid, Delimited) and grid.dialect["delimiter"] == ";"
    return head, layout, Converter(options.get("decimal"), doubt_points=semicolons)


def _read_regular(
    source: Delimited, head: list[Row], layout: Layout, converter: Converter, numbers: set[str]
) -> pd.DataFrame | None:
    """Let pandas parse a file whose rows are all data, or give None if some need tidying."""
    rows = [row for row in head[layout.start :] if row]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1 or len(rows[0]) <= layout.positions[-1]:
        return None
    sample = pd.DataFrame(rows, dtype=object)[layout.positions].set_axis(layout.names, axis=1)
    converter.observe(sample)
    plain = {name for name in numbers if converter.is_plain(name, sample[name])}
    cells = source.read_regular(layout, plain, rows[0])
    if cells is not None and (doubtful := {name for name in plain if _needs_text(cells[name], converter)}):
        cells = source.read_regular(layout, plain - doubtful, rows[0])
    if cells is None:
        return None
    first = cells.iloc[:, 0]
    odd = first.isna()
    if first.dtype.kind == "O":
        odd |= first.str.startswith((*COMMENT_STARTS, "--", "==", " ")) | (first == layout.names[0])
    whole = cells[odd].set_axis(layout.positions, axis=1).reindex(columns=range(len(rows[0])))
    if any(is_filler(row, layout) for row in _as_rows(whole)):
        return None
    return None if footer_length(_as_rows(cells.tail(2 * FOOTER_ROWS))) else cells


def _needs_text(column: "pd.Series", converter: Converter) -> bool:
    """Tell whether later rows belie a plain start: a code of 17 digits, or a doubtful 1.234."""
    if column.dtype.kind == "i":
        return bool(column.max() >= 10**16)
    return column.dtype.kind == "f" and not converter.trusts_points(str(column.name))


def _as_rows(cells: pd.DataFrame) -> list[Row]:
    return cast(list[Row], cells.astype("str").to_numpy(dtype=object, na_value="").tolist())


def _text_columns(text: Iterable[str], names: Sequence[str]) -> set[str]:
    """Give those that the file has: a model's text columns need not all be there."""
    return ({text} if isinstance(text, str) else set(text)).intersection(names)
