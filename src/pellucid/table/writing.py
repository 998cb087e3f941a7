"""CSV that a spreadsheet can open without running any cell as a formula."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_HARMLESS = re.compile(r" *(?:[-+][$€£]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?%?|-+) *")
_PLAIN_NUMBERS = re.compile(r"(?:-?[0-9][0-9.]*+(?:e-?[0-9]+)?\0|\0)*+")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets also split at semicolons and tabs


def write_csv(frames: Iterable[pd.DataFrame], out: TextIO) -> None:
    """Write frames with the same columns under one header. Text that starts like a formula gets an apostrophe."""
    for index, frame in enumerate(frames):
        if index == 0:
            out.write(",".join(_field(str(name)) for name in frame.columns) + "\n")
        rows = zip(*_columns(frame), strict=True)
        out.write("".join([(line or '""') + "\n" for line in map(",".join, rows)]))


def _columns(frame: pd.DataFrame) -> Iterator[list[str]]:
    # The frame is unpacked whole, since a Series for each column of each piece of a wide table is slow.
    cells, blanks = frame.astype(object).to_numpy().T, frame.isna().to_numpy(dtype=bool).T
    for column, blank, dtype in zip(cells, blanks, frame.dtypes, strict=True):
        fields = list(map(str, column.tolist()))
        is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        # Numbers seldom repeat, so one look at them all is much quicker than one at each.
        if not is_numeric and not _PLAIN_NUMBERS.fullmatch("\0".join(fields) + "\0"):
            fields = list(map({cell: _field(cell) for cell in set(fields)}.__getitem__, fields))
        for row in blank.nonzero()[0].tolist():
            fields[row] = ""
        yield fields


def _field(text: str) -> str:
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
