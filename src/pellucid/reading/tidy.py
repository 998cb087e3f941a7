"""Telling records from the other rows of a table. A row that could be a record is one; any other is named."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pellucid.arrays import Array
from pellucid.errors import PellucidError, counted
from pellucid.reading.blocks import Block, Row, block_of, filled, note_skipped
from pellucid.reading.layout import Layout, is_comment, number_columns
from pellucid.reading.totals import Totals

_RULE = re.compile(r"(?=.*(?:---|===))[-=_+:| ]+")
_NOTE = re.compile(r"\(\d+ rows?(?: affected)?\)|[*©] ?\w+ .+|[^\W\d][\w ]*: \S.*")


class Kind(IntEnum):
    """A blank row or a note is a record after all if another record follows it."""

    RECORD, BLANK, NOTE, EMPTY, COMMENT, HEADER, TOTAL = range(7)


_WHY = {
    Kind.BLANK: "empty, under the table",
    Kind.NOTE: "notes under the table",
    Kind.EMPTY: "empty",
    Kind.COMMENT: "comments or ruled lines",
    Kind.HEADER: "the header over again",
    Kind.TOTAL: "totals or averages of the rows above",
}


def records(blocks: Iterable[Block], layout: Layout, keep_empty: bool) -> Iterator[pa.Table]:
    """Give the named columns of the records, in at least one chunk."""
    sorter, totals, started = _Sorter(layout, keep_empty), Totals(layout), False
    skipped: defaultdict[int, list[int]] = defaultdict(list)
    held: list[tuple[Block, Array]] = []

    def release(last_kept: Kind) -> Iterator[pa.Table]:
        for block, kinds in held:
            for place in np.flatnonzero(kinds > last_kept).tolist():
                skipped[kinds[place]].append(int(block.lines[place]))
            if (kept := kinds <= last_kept).any():
                yield _named(block if kept.all() else block.take(kept), layout)
        held.clear()

    for block in blocks:
        kinds = sorter.kinds(block)
        kinds[totals.find(block, kinds == Kind.RECORD)] = Kind.TOTAL
        if stop := int(np.flatnonzero(kinds == Kind.RECORD).max(initial=-1)) + 1:
            held.append((block.take(slice(stop)), kinds[:stop]))
            yield from release(Kind.NOTE)
            started = True
        if stop < len(kinds):
            held.append((block.take(slice(stop, None)), kinds[stop:]))
    yield from release(Kind.RECORD)
    if not started:
        yield _named(block_of([], layout.width), layout)
    for kind, lines in skipped.items():
        note_skipped(lines, _WHY[Kind(kind)])


class _Sorter:
    """Looks closely at the few rows of a block that might not be records."""

    def __init__(self, layout: Layout, keep_empty: bool) -> None:
        self.layout, self.width = layout, layout.positions[-1] + 1
        rows = [row for row in layout.sample if len(filled(row)) > 1]
        self.holds_values = layout.positions[0] in number_columns(rows)
        self.most_words = max((len(row[layout.positions[0]].split()) for row in rows), default=0)
        # A row of empty cells is a record of blanks, unless the table has a column that every record fills.
        self.empty = Kind.RECORD
        others = (set(filled(row)) for row in layout.sample if self._kind(row) == Kind.RECORD)
        if len(rows) > 1 and set(layout.positions).intersection(*others):
            self.empty = Kind.BLANK if keep_empty else Kind.EMPTY

    def kinds(self, block: Block) -> Array:
        first, positions = block.first_cells(), self.layout.positions
        kinds = np.where(block.empty(), self.empty, Kind.RECORD).astype(np.int8)
        odd = np.isin(block.lines, list(block.ragged))
        if len(positions) > 1:
            starts = [row[filled(row)[0]] for row in self.layout.headers]
            lone = pc.and_(block.cells[positions[1]].is_null(), pc.match_substring(first, " "))
            marked = pc.match_substring_regex(first, r"^(?:\s|#|//|```|--|==|\(\d+ row)")
            odd |= np.asarray(
                pc.or_(pc.or_(lone, marked), pc.is_in(first, pa.array(starts, pa.string()))).fill_null(False)
            )
        places = np.flatnonzero(odd)
        kinds[places] = [self._kind(row) for row in block.rows(places)]
        return kinds

    def _kind(self, row: Row) -> Kind:
        used = filled(row)
        if not used:
            return self.empty if len(row) >= self.width else Kind.BLANK if self.width == 1 else Kind.EMPTY
        if len(row) > 1 and row in self.layout.headers:
            return Kind.HEADER
        if is_comment(row, self.width) or all(_RULE.fullmatch(row[position]) for position in used):
            return Kind.COMMENT
        if self.width == 1 or used != self.layout.positions[:1]:
            return Kind.RECORD
        # A note stands alone on its line, and is unlike the values above it.
        text = row[used[0]].strip()
        n_words = len(text.split())
        unlike = self.holds_values or len(row) < self.width or n_words > max(5, 2 * self.most_words)
        is_note = (n_words > 1 + (text[0].isdigit()) and unlike) or (
            _NOTE.fullmatch(text) and n_words > self.most_words
        )
        return Kind.NOTE if is_note else Kind.RECORD


def _named(block: Block, layout: Layout) -> pa.Table:
    """Give the named columns, and refuse a row whose cells might stand under the wrong names."""
    width = layout.positions[-1] + 1
    odd = np.isin(block.lines, list(block.ragged))
    for position in set(range(block.cells.num_columns)).difference(layout.positions):
        odd |= np.asarray(block.cells[position].is_valid())
    places = np.flatnonzero(odd)
    for line, row in zip(block.lines[places].tolist(), block.rows(places), strict=True):
        if 0 < len(row) < width or not set(filled(row)).issubset(layout.positions):
            raise PellucidError(
                f"Line {line:,} (starting {row[0][:30]!r}) has {counted(len(row), 'cell')}, but the table has "
                f"{counted(len(layout.names), 'named column')}. Check that every column has a name, that the file is "
                "complete, and that cells which hold the delimiter are in quotes; or set --delimiter or --skip-rows."
            )
    return block.cells.select(layout.positions).rename_columns(layout.names)
