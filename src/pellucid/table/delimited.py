"""Delimited text: its encoding, its dialect and its rows."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, TextIO

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from pellucid.arrays import Array
from pellucid.errors import PellucidError
from pellucid.table.layout import Layout, Row, check_width, log
from pellucid.table.numbers import BLANK_SPELLINGS, is_number

_ENCODING_BYTES = 1 << 20
_DIALECT_CHARACTERS = 1 << 16
_MAX_LINE = 1 << 24
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_SURELY_TEXT = re.compile(r"(?!true|false)[^\W\d]", re.IGNORECASE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def find_encoding(stream: IO[bytes], encoding: str | None) -> str:
    if encoding is None:
        head = stream.read(_ENCODING_BYTES)
        if len(head) == _ENCODING_BYTES and (end := head.rfind(b"\n")) > 0:
            head = head[: end + end % 2]  # whole characters, in UTF-16 too
        matches = from_bytes(
            head, cp_isolation=["utf_8", "utf_16", "cp1252", "cp1251"], threshold=10, preemptive_behaviour=False
        )
        if (best := matches.best()) is None:
            raise _not_text()
        # Legacy text is almost never valid UTF-8 by chance, whichever reading looks more like a language.
        encoding = "utf_8" if any("utf_8" in match.could_be_from_charset for match in matches) else best.encoding
        if not encoding.startswith("utf"):
            log.info(f"Read the file as {encoding}. If letters look wrong, name its encoding with --encoding.")
    try:
        "".encode(encoding)
        return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise PellucidError(f"{encoding!r} is not a known encoding. Try utf-8, cp1252 or utf-16.") from None


@contextmanager
def decoded(stream: IO[bytes], encoding: str) -> Iterator[TextIO]:
    """Read the stream as text from its start, and leave it open."""
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        yield text
    except UnicodeError as error:
        raise PellucidError(
            f"The file is not all {encoding.removesuffix('-sig')} text. Name its encoding, as in --encoding cp1252."
        ) from error
    finally:
        if not stream.closed:
            text.detach()


class Delimited:
    """A file of delimited text, which can be read from its start any number of times."""

    def __init__(self, stream: IO[bytes], encoding: str, delimiter: str | None, skip_rows: int | None) -> None:
        self._stream, self._encoding = stream, encoding
        with decoded(stream, encoding) as text:
            head = text.read(_DIALECT_CHARACTERS) + text.readline(_MAX_LINE)
        if re.search(r"[\0-\x08\x0e-\x19]", head):
            raise _not_text()
        if re.match(r'\s*(?:<[?!]|<html|<table|\[\s*[{\[]|\{\s*")', head, re.IGNORECASE):
            raise PellucidError("The file holds JSON, XML or HTML. Save the table as CSV or xlsx.")
        declared = _SEP_LINE.match(head)
        self._has_sep_line = declared is not None
        delimiter = _DELIMITER_NAMES.get(delimiter or "", delimiter) or (declared[1] if declared else None)
        if delimiter and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise PellucidError(f"The delimiter must be one character, 'tab' or 'space', not {delimiter!r}.")
        self.dialect = _find_dialect(head.splitlines()[skip_rows or self._has_sep_line :], delimiter)

    def rows(self) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
        with decoded(self._stream, self._encoding) as text:
            ended = False

            def lines() -> Iterator[str]:
                nonlocal ended
                yield from iter(text.readline, "")
                ended = True

            reader = csv.reader(lines(), **self.dialect)
            if self._has_sep_line:
                next(reader)
                yield []
            line = reader.line_num
            try:
                for row in reader:
                    if ended:  # only an open quote makes the reader look past the last line for a row
                        raise _open_quote(line + 1)
                    line = reader.line_num
                    yield row
            except csv.Error as error:
                raise _open_quote(line + 1) from error

    def read_regular(self, layout: Layout, plain: Collection[str], first: Row) -> pd.DataFrame | None:
        """Read all rows at once, ``plain`` columns as numbers, or give None unless each is as long as the first."""
        n_cells = len(first)
        numbers = {position for name, position in zip(layout.names, layout.positions, strict=True) if name in plain}
        n_delimiters, padded = self._scan(layout.start, n_cells)
        numbers -= padded
        # pandas is faster where it finds out for itself that a column is text.
        texts = {p for p, cell in enumerate(first) if p not in numbers and not _SURELY_TEXT.match(cell)}
        try:
            frame = self._parse(layout.start, n_cells, numbers, texts)
            if mixed := [
                position
                for position, dtype in enumerate(frame.dtypes)
                if not (dtype.kind in "if" if position in numbers else isinstance(dtype, pd.StringDtype))
            ]:
                frame[mixed] = self._parse(layout.start, n_cells, set(), set(mixed), mixed)[mixed]
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            return None
        # pandas may pad a short row or cut a long one, and does not say so.
        if n_delimiters != len(frame) * (n_cells - 1):
            return None
        if frame.drop(columns=layout.positions).notna().any(axis=None):
            return None
        return frame[layout.positions].set_axis(layout.names, axis=1)

    def _parse(
        self, start: int, n_cells: int, numbers: set[int], texts: set[int], only: list[int] | None = None
    ) -> pd.DataFrame:
        columns: dict[str, Any] = {
            "names": list(range(n_cells)),
            "usecols": only,
            "dtype": dict.fromkeys(texts, "str"),
            "na_values": {position: BLANK_SPELLINGS if position in numbers else [""] for position in range(n_cells)},
        }
        with self._body(start) as text, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            # Given a path, pandas reads in parallel.
            direct = isinstance(self._stream, io.BufferedReader) and self._encoding == "utf-8-sig" and start <= 1
            frame: pd.DataFrame = pd.read_csv(
                Path(self._stream.name).resolve() if direct else text,
                skiprows=start if direct else 0,
                compression=None,
                index_col=False,
                keep_default_na=False,
                **columns,
                **self.dialect,
            )
        return frame

    def _scan(self, start: int, n_cells: int) -> tuple[int, set[int]]:
        """Count the delimiters outside quotes from row ``start`` on, and find the columns that may hold a 007.

        A stray quote only costs a closer reading.
        """
        count = -sum(len(row) - 1 for row in islice(self.rows(), start) if row) - self._has_sep_line
        quoted = 0
        wide = len("00".encode(self._encoding)) - len("0".encode(self._encoding)) > 1
        padded = np.full(n_cells, wide)
        self._stream.seek(0)
        while block := self._stream.read(1 << 19) + self._stream.readline(_MAX_LINE):
            codes = np.frombuffer(block + bytes(-len(block) % 64), np.uint8)
            delimiters, inside = (
                np.packbits(codes == ord(self.dialect[key]), bitorder="little").view("<u8")
                for key in ("delimiter", "quotechar")
            )
            # A running XOR of the quote bits marks what is quoted: first within each word, then across words.
            for shift in (1, 2, 4, 8, 16, 32):
                inside ^= inside << shift
            before = np.bitwise_xor.accumulate(np.append(np.uint64(quoted), inside >> 63))
            delimiters &= ~(inside ^ -before[:-1])
            counts = np.bitwise_count(delimiters)
            if len(zeros := _leading_zeros(codes, ord(self.dialect["delimiter"]))):
                # All rows have as many delimiters, so the number of those before a byte tells its column.
                later = np.bitwise_count(delimiters[zeros >> 6] >> (zeros & 63).astype(np.uint64))
                padded[(count + counts.cumsum(dtype=np.int64)[zeros >> 6] - later) % max(n_cells - 1, 1)] = True
            count += int(counts.sum())
            quoted = int(before[-1])
        padded[-1] |= padded[0]  # no delimiter parts a row's last cell from the next row's first
        return count, set(np.flatnonzero(padded).tolist())

    @contextmanager
    def _body(self, start: int) -> Iterator[TextIO]:
        with decoded(self._stream, self._encoding) as text:
            reader = csv.reader(iter(text.readline, ""), **self.dialect)
            for _ in range(start):
                next(reader, None)
            yield text


def _leading_zeros(codes: Array, delimiter: int) -> Array:
    """Give the places of the zeros that start a cell or a word and have a digit after them."""
    starts = np.append(True, (codes[:-2] <= ord('"')) | (codes[:-2] == delimiter))
    return np.flatnonzero(starts & (codes[:-1] == ord("0")) & (codes[1:] - np.uint8(ord("0")) < 10))


def _find_dialect(lines: list[str], delimiter: str | None) -> dict[str, Any]:
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "//"))][:100] or lines[:100]
    candidates = [delimiter] if delimiter else _likely_delimiters(lines)
    check_width(min((lines[-1].count(mark) + 1 for mark in candidates if lines and mark != " "), default=0))
    delimiter, quote, escape = candidates[0], '"', None
    sample = "\n".join([line for line in lines if any(mark in line for mark in candidates)][:40])
    quoted_singly = bool(re.search(rf"(?m)(?:^|[{re.escape(''.join(candidates))}])'[^'\n]*'", sample))
    if len(candidates) > 1 or quoted_singly or '\\"' in sample:
        from clevercsv import Detector  # slow to import, and most files leave it nothing to decide

        found = Detector().detect(sample[: sample.find("\n", 8_000) + 1 or 20_000], delimiters=candidates)
        if found is not None and found.delimiter in candidates:
            delimiter = found.delimiter
            quote = "'" if quoted_singly and found.quotechar == "'" else quote
            escape = "\\" if found.escapechar == "\\" else None
    padded = (
        delimiter == " " or f"{delimiter} {quote}" in sample or sample.count(delimiter + " ") == sample.count(delimiter)
    )
    return {"delimiter": delimiter, "quotechar": quote, "escapechar": escape, "skipinitialspace": padded}


def _likely_delimiters(lines: list[str]) -> list[str]:
    """Give the marks that most lines have outside quotes; a lone column gets one that no text has."""
    bare = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in bare[-60:]) > len(bare[-60:])]
    marks = marks or [mark for mark in "\t;|," if mark in bare[-1] and any(mark in line for line in bare[:-1])]
    marks = marks or [mark for mark in "\t;|," if mark in bare[0]]
    if marks == [","] and "," not in bare[0] and all(map(is_number, bare[1:])):
        return ["\x1f"]
    # Decimal commas are on every line but the header.
    first = next((line for line in bare if any(line.count(mark) == bare[-1].count(mark) > 0 for mark in marks)), "")
    marks = [mark for mark in marks if mark in first] or marks
    if len(marks) > 1 and all(map(is_number, (cell for cell in bare[-1].split(marks[0]) if "," in cell))):
        marks = [mark for mark in marks if mark != ","]
    if marks:
        return marks
    n_words = {len(line.split()) for line in bare}
    return [" "] if len(n_words) == 1 and n_words != {1} and len(bare) > 1 else [","]


def _not_text() -> PellucidError:
    return PellucidError(
        "The file is not text, a workbook or Parquet. Save the table as CSV or xlsx or, if it is text, name its "
        "encoding with --encoding."
    )


def _open_quote(line: int) -> PellucidError:
    return PellucidError(
        f"A quote opens in the row at line {line:,} and never closes. Check that the file is complete."
    )
