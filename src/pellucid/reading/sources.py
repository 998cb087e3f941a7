"""Opening a table of any format as chunks of cells. Fitting and scoring both read through here."""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, NamedTuple, TypedDict, cast

import pyarrow as pa

from pellucid.errors import PellucidError, suggestion
from pellucid.files import FilePath, as_path
from pellucid.reading.blocks import Line, Rows
from pellucid.reading.delimited import Delimited
from pellucid.reading.layout import check_names, find_layout
from pellucid.reading.numbers import Mark
from pellucid.reading.text import decoded, find_encoding
from pellucid.reading.tidy import records
from pellucid.reading.typed import Typed, is_arff, open_binary, open_folder, read_arff

# A gzip file may unpack to this size or to this many times its own, whichever is more.
MAX_GZIP_BYTES = 250_000_000
MAX_GZIP_RATIO = 200

_HEAD_ROWS = 1_000
_HEAD_CELLS = 200_000


class ReadOptions(TypedDict, total=False):
    """The keywords of `read_table`, each of which overrules a guess."""

    encoding: str | None
    delimiter: str | None
    decimal: Mark | None
    header: bool | None
    header_rows: int | None
    skip_rows: int | None
    sheet: str | int | None


class Origin(NamedTuple):
    """What is known of a table's numbers before any is read."""

    format: str = ""  # the delimiter, "workbook", or nothing where columns have types
    decimal: Mark | None = None  # the user's word


class Source(NamedTuple):
    chunks: Iterator[pa.Table]  # at least one; text is as written, and an empty cell is null
    origin: Origin
    fraction: Callable[[int], float | None]  # of the table, once so many rows are read


@contextmanager
def open_table(path: FilePath, options: ReadOptions, known: Sequence[str] | None = None) -> Iterator[Source]:
    """For scoring, give the model's columns as ``known``: they settle where the header is."""
    if options.get("decimal") not in (None, ".", ","):
        raise PellucidError(f"The decimal mark must be '.' or ',', not {options['decimal']!r}.")
    for name, count, least in ("skip", options.get("skip_rows"), 0), ("header", options.get("header_rows"), 1):
        if count is not None and count < least:
            raise PellucidError(f"--{name}-rows ({name}_rows) must be {least} or more, not {count}.")
    if (folder := as_path(path)).is_dir():
        yield _declared(open_folder(folder), options)
        return
    with opened(path) as (stream, raw):
        size = raw.seek(0, 2)
        raw.seek(0)
        if isinstance(grid := _grid(stream, options), Typed):
            yield _declared(grid, options)
            return
        is_text = isinstance(grid, Delimited)
        header, at_top = (options.get("header"), options.get("header_rows")), options.get("skip_rows") is not None
        layout = find_layout(_head(grid.head()), known or (), *header, at_top, grid.numbered)
        chunks = records(grid.blocks(layout.start, layout.width), layout, keep_empty=is_text and known is not None)
        origin = Origin(
            grid.dialect["delimiter"] if isinstance(grid, Delimited) else "workbook", options.get("decimal")
        )
        yield Source(chunks, origin, lambda _: raw.tell() / size if is_text else None)


def _declared(typed: Typed, options: ReadOptions) -> Source:
    def chunks() -> Iterator[pa.Table]:
        for chunk in typed.batches:
            check_names(chunk.column_names)
            yield chunk

    return Source(chunks(), Origin("", options.get("decimal")), lambda done: done / max(typed.n_rows, 1))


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


def _grid(stream: IO[bytes], options: ReadOptions) -> Delimited | Rows | Typed:
    """Tell the format from the content, since names mislead: many an .xls file is text."""
    if not (magic := _magic(stream)):
        raise PellucidError("The file is empty.")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from pellucid.reading.workbook import Sheet

        return Rows(Sheet(stream, options.get("sheet"), options.get("decimal")).rows, options.get("skip_rows") or 0)
    if options.get("sheet") is not None:
        raise PellucidError("The file is not a workbook, so it has no sheets. Leave out --sheet.")
    if typed := open_binary(stream):
        return typed
    stream.seek(0)
    encoding = find_encoding(stream, options.get("encoding"))
    with decoded(stream, encoding) as text:
        if is_arff(head := text.read(1 << 18)):
            return read_arff(head + text.read())
    return Delimited(stream, encoding, options.get("delimiter"), options.get("skip_rows"))


def _head(rows: Iterator[Line]) -> list[Line]:
    head: list[Line] = []
    for line, row in rows:
        head.append((line, row))
        if len(head) >= _HEAD_ROWS or (len(head) > 10 and len(head) * len(row) > _HEAD_CELLS):
            break
    return head
