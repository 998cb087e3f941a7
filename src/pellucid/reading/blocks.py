"""Rows of text with the lines that they stand on, a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pellucid.arrays import Array, Bools, Ints
from pellucid.errors import log

Row: TypeAlias = list[str]
Line: TypeAlias = tuple[int, Row]  # a row, and the line or sheet row at which it starts

_BLOCK_CELLS = 200_000
_LONGEST_GAP = 20  # more empty rows than this in a sheet are no records
_LISTED_RUNS = 1_000


class Block(NamedTuple):
    cells: pa.Table  # with null for an empty cell
    lines: Ints
    ragged: dict[int, Row]  # by line, the rows that had to be cut or padded to fit

    def take(self, rows: Array | slice) -> "Block":
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.take(np.arange(len(self.lines))[rows])
        return Block(cells, self.lines[rows], self.ragged)

    def joined(self, other: "Block") -> "Block":
        """Give the rows of both, in the order of their lines."""
        lines = np.concatenate([self.lines, other.lines])
        both = Block(pa.concat_tables([self.cells, other.cells]), lines, self.ragged | other.ragged)
        return both if (np.diff(lines) > 0).all() else both.take(lines.argsort())

    def rows(self, places: Ints) -> list[Row]:
        """Give some rows as they were written."""
        columns = (column.take(places).fill_null("").to_pylist() for column in self.cells.columns if len(places))
        pairs = zip(self.lines[places].tolist(), zip(*columns, strict=True), strict=True)
        return [self.ragged.get(line, list(row)) for line, row in pairs]

    def first_cells(self) -> pa.ChunkedArray:
        return pc.coalesce(*self.cells.columns) if self.cells[0].null_count else self.cells[0]

    def empty(self) -> Bools:
        return np.asarray(self.first_cells().is_null())


def block_of(rows: Sequence[Line], width: int) -> Block:
    fitted = [(row + [""] * (width - len(row)))[:width] for _, row in rows]
    cells = pa.array([cell or None for column in zip(*fitted, strict=True) for cell in column], pa.string())
    table = pa.table([cells.slice(k * len(rows), len(rows)) for k in range(width)], list(map(str, range(width))))
    lines = np.array([line for line, _ in rows], np.intp)
    return Block(table, lines, {line: row for line, row in rows if len(row) != width})


@dataclass(frozen=True)
class Rows:
    """A sheet's rows, offered as those of delimited text are."""

    read: Callable[[], Iterator[Line]]
    skipped: int
    numbered: ClassVar[bool] = False

    def head(self) -> Iterator[Line]:
        last = self.skipped
        for line, row in self.read():
            if line > last:
                yield from ((gap, [""] * len(row)) for gap in range(max(last + 1, line - _LONGEST_GAP), line))
                yield line, row
                last = line

    def blocks(self, start: int, width: int) -> Iterator[Block]:
        rows = ((line, row + [""] * (width - len(row))) for line, row in self.head() if line >= start)
        while part := list(islice(rows, 1 + _BLOCK_CELLS // width)):
            yield block_of(part, width)


def filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


def note_skipped(lines: Sequence[int], why: str) -> None:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    listed = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs[:_LISTED_RUNS]]
    if lines:
        more = f" and others up to {lines[-1]}" * (len(runs) > _LISTED_RUNS)
        log.info(f"Skipped line{'s' * (len(lines) > 1)} {', '.join(listed)}{more}: {why}.")
