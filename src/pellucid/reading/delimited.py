"""Delimited text: its dialect, and its rows, which Arrow parses a block of lines at a time."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from pellucid.errors import PellucidError
from pellucid.reading.blocks import Block, Line, Row, block_of
from pellucid.reading.layout import check_width
from pellucid.reading.numbers import is_number
from pellucid.reading.text import decoded, not_text

BLOCK_CHARACTERS = 1 << 21
_DIALECT_CHARACTERS = 1 << 16
_MAX_ROW = 1 << 24
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class Delimited:
    def __init__(self, stream: IO[bytes], encoding: str, delimiter: str | None, skip_rows: int | None) -> None:
        self._stream, self._encoding = stream, encoding
        with decoded(stream, encoding) as text:
            head = text.read(_DIALECT_CHARACTERS) + text.readline(_MAX_ROW)
        if re.search(r"[\0-\x08\x0e-\x19]", head):
            raise not_text()
        if re.match(r'\s*(?:<[?!]|<html|<table|\[\s*[{\[]|\{\s*")', head, re.IGNORECASE):
            raise PellucidError("The file holds JSON, XML or HTML. Save the table as CSV or xlsx.")
        declared = _SEP_LINE.match(head)
        delimiter = _DELIMITER_NAMES.get(delimiter or "", delimiter) or (declared[1] if declared else None)
        if delimiter and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
            raise PellucidError(f"The delimiter must be one ASCII character, 'tab' or 'space', not {delimiter!r}.")
        self._skipped = skip_rows or int(declared is not None)
        lines = head.splitlines()[self._skipped :]
        self.dialect = _find_dialect(lines, delimiter)
        # R quotes the row numbers that it writes, and gives them no name.
        self.numbered = all(re.match(r'"\d+"', line) for line in lines[1:20])

    def head(self) -> Iterator[Line]:
        """Give rows from the top, for finding out where the table starts and how wide it is."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * _MAX_ROW))
        with decoded(self._stream, self._encoding) as text:
            reader, line = csv.reader(iter(lambda: text.readline(_MAX_ROW), ""), **self.dialect), 1
            try:
                for place, row in enumerate(reader):
                    if place >= self._skipped:
                        yield line, row
                    line = reader.line_num + 1
            except csv.Error as error:
                raise _open_quote(line) from error

    def blocks(self, line: int, width: int) -> Iterator[Block]:
        """Give the rows from this line on. An empty line is a row only in a file of one column."""
        with decoded(self._stream, self._encoding) as text:
            list(islice(iter(text.readline, ""), line - 1))
            rest = b""
            # Each column of each block costs a few calls, so a wide table gets longer blocks.
            while more := text.read(max(BLOCK_CHARACTERS, BLOCK_CHARACTERS * width >> 9)) + text.readline(_MAX_ROW):
                data = rest + more.encode(errors="replace").removesuffix(b"\x1a")  # DOS ends a file so
                block, stop, unfinished = self._parse(data + b"\n" * (data[-1:] not in b"\r\n"), line, width)
                rest = b"".join(data.splitlines(keepends=True)[stop - line :]) if unfinished else b""
                line = stop
                yield block
                if len(rest) > _MAX_ROW:
                    break
            if rest:
                raise _open_quote(line)

    def _parse(self, data: bytes, first: int, width: int) -> tuple[Block, int, bool]:
        """Give the whole rows, the line after them, and whether the data ended inside quotes.

        One more line is appended to learn that: it comes back as a row of its own, or as the end of the open cell.
        """
        delimiter, quote, names = self.dialect["delimiter"], self.dialect["quotechar"], list(map(str, range(width)))
        if self.dialect["skipinitialspace"]:
            data = _unpadded(data, delimiter.encode(), quote.encode())
        ragged: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        marks = {"delimiter": delimiter, "quote_char": quote, "escape_char": self.dialect["escapechar"] or False}
        types = dict.fromkeys(names, pa.string())
        cells = read_csv(
            pa.BufferReader(data + b"end"),
            ReadOptions(use_threads=False, block_size=len(data) + 4, column_names=names),
            ParseOptions(**marks, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside),
            ConvertOptions(check_utf8=False, column_types=types, null_values=[""], strings_can_be_null=True),
        )
        places = np.delete(np.arange(len(cells) + len(ragged)), list(ragged))
        spans = np.ones(len(cells) + len(ragged), np.intp)
        n_lines = data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
        if len(spans) <= n_lines:  # some cells hold line breaks
            joined = pc.binary_join_element_wise(*cells.columns, ",", null_handling="replace")
            spans[places] += pc.count_substring_regex(joined, r"\r\n?|\n").to_numpy()
            spans[list(ragged)] = [len((text + ".").encode().splitlines()) for text in ragged.values()]
        lines = first + spans.cumsum() - spans
        odd = [(int(lines[place]), self._split(text)) for place, text in ragged.items()]
        block = Block(cells, lines[places], {}).joined(block_of(odd, width))
        block = block.take(slice(-1))
        if (empty := block.empty()).any():
            texts = data.splitlines()
            gaps = [line for line in block.lines[empty].tolist() if not texts[line - first].strip(b" ")]
            block.ragged.update((line, []) for line in gaps)
            block = block.take(~np.isin(block.lines, gaps)) if width > 1 else block
        return block, int(lines[-1]), lines[-1] < first + n_lines

    def _split(self, text: str) -> Row:
        return next(csv.reader(text.splitlines(keepends=True), **self.dialect), [])


def _unpadded(data: bytes, delimiter: bytes, quote: bytes) -> bytes:
    """Drop the spaces that start a cell, since Arrow would not see a quote behind them."""
    parts = (b"\n" + data).split(quote)
    parts[::2] = [re.sub(b"(?<=[\r\n" + re.escape(delimiter) + b"]) +", b"", part) for part in parts[::2]]
    return quote.join(parts)[1:]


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
    marked = [place for place, line in enumerate(bare) if re.search(r"[\t;|,]", line)]
    if len(marked) > 1 and not all(map(is_number, bare[1:])):
        bare = bare[: max(marked[-1] + 1, len(bare) - 5)]  # without the notes under a short table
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


def _open_quote(line: int) -> PellucidError:
    return PellucidError(
        f"A quote opens in the row at line {line:,} and never closes. Check that the file is complete."
    )
