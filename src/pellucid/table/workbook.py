"""A workbook's sheet as rows of text, to be tidied as delimited text is."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pellucid.errors import PellucidError, suggestion
from pellucid.table.layout import Row, check_width, log
from pellucid.table.numbers import Mark

MAX_UNPACKED_BYTES = 2_000_000_000


class Sheet:
    def __init__(self, stream: IO[bytes], sheet: str | int | None, decimal: Mark | None) -> None:
        self._decimal = decimal
        try:
            _check_size(stream)
            stream.seek(0)
            self._sheet = _choose(CalamineWorkbook.from_filelike(stream), sheet)
        except PasswordError as error:
            raise PellucidError("The workbook has a password. Save a copy without one.") from error
        except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise PellucidError(
                f"The file is a damaged workbook or another kind of archive ({error}). Save it again, or unpack it."
            ) from error
        check_width(self._sheet.width)

    def rows(self) -> Iterator[Row]:
        if self._sheet.height:
            for row in self._sheet.iter_rows():
                yield [self._text(cell) for cell in row]

    def _text(self, cell: object) -> str:
        if isinstance(cell, float):
            text = repr(cell).removesuffix(".0")
            if self._decimal == ",":
                return text.replace(".", ",")
            # A stored 1.234 must not pass for a number with a thousands mark.
            return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
        if isinstance(cell, bool):
            return str(cell).upper()
        if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
            return str(cell.date())
        return str(cell) if isinstance(cell, str | int | datetime.date | datetime.time | datetime.timedelta) else ""


def _check_size(stream: IO[bytes]) -> None:
    if stream.read(2) != b"PK":
        return
    with zipfile.ZipFile(stream) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise PellucidError(
            f"The workbook unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}. Save the sheet as CSV."
        )


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose(book: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
    names = book.sheet_names
    if wanted is not None:
        if wanted in names:
            return _load(book, str(wanted))
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            return _load(book, names[int(wanted) - 1])
        raise PellucidError(
            f"The workbook has no sheet {wanted!r}.{suggestion(str(wanted), names)} "
            f"Its sheets, counted from 1, are {', '.join(map(repr, names))}."
        )
    shown = [
        s.name
        for s in book.sheets_metadata
        if s.typ == SheetTypeEnum.WorkSheet and s.visible == SheetVisibleEnum.Visible
    ]
    if not shown:
        raise PellucidError("The workbook has no visible sheet of cells. Name one with --sheet.")
    sheets = [_load(book, name) for name in shown]
    most = max(sheet.height * sheet.width for sheet in sheets)
    # A cover or a page of notes is small beside the data.
    chosen = next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= most)
    if len(names) > 1:
        log.info(f"Read the sheet {chosen.name!r}, one of {len(names)}. Choose another with --sheet.")
    return chosen
