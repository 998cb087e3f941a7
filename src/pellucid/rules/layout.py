"""A card as data, and that data as text of at most 100 characters a line, or as HTML."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from pellucid.rules.page import WIDTH, Rules, paragraphs
from pellucid.rules.wording import printable

_GAP = "  "
_LEAST_LABEL, _MOST_LABEL = 14, 34
_LEAST_TEXT = 20
_HEADING_WIDTH = 14


class CardRow(NamedTuple):
    text: str
    rate: str  # how fast a slope runs
    points: tuple[str, ...]
    figures: tuple[str, ...]


class CardBlock(NamedTuple):
    label: str
    rows: tuple[CardRow, ...]


class Section(NamedTuple):
    title: str  # when its blocks apply, unless always
    blocks: tuple[CardBlock, ...]


@dataclass(frozen=True, repr=False)
class Card(Rules):
    """A rule network's page. It prints as blocks. `lines`, `to_frame()` and `as_lines` give the IF lines."""

    as_lines: Rules
    instruction: str
    points_headings: tuple[str, ...]
    figure_headings: tuple[str, ...]
    sections: tuple[Section, ...]
    key: tuple[tuple[str, str], ...]  # totals and their chances

    @property
    def rows(self) -> list[CardRow]:
        return [row for section in self.sections for block in section.blocks for row in block.rows]

    def __repr__(self) -> str:
        title = paragraphs(self.title.rsplit("\n", 1))
        tables = ("\n".join(table.lines()) for table in _tables(self))
        return "\n\n".join(filter(None, [title, *tables, *self._key_lines(), paragraphs(self.legend)]))

    def _key_lines(self) -> Iterator[str]:
        width = max((len(cell) for pair in self.key for cell in pair), default=0) + len(_GAP)
        n_parts = math.ceil(len(self.key) / ((WIDTH - len("Chance")) // width))
        for k in range(n_parts):
            part = self.key[k * len(self.key) // n_parts : (k + 1) * len(self.key) // n_parts]
            rows = zip(("Total ", "Chance"), zip(*part, strict=True), strict=True)
            yield "\n".join(name + "".join(cell.rjust(width) for cell in cells) for name, cells in rows)

    def table_html(self) -> str:
        headings = (*self.points_headings, *self.figure_headings)
        head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
        parts = [f'<thead><tr><th scope="col" colspan="2" {_LEFT}>{escape(self.instruction)}</th>{head}</tr></thead>']
        for section in self.sections:
            if section.title:
                cell = f'<th scope="rowgroup" colspan="{2 + len(headings)}" {_LEFT}>{escape(section.title)}</th>'
                parts.append(f'<tbody class="when"><tr>{cell}</tr></tbody>')
            parts += (f"<tbody>{''.join(_rows_html(block, len(headings)))}</tbody>" for block in section.blocks)
        return "".join(parts)

    def _tables_html(self) -> str:
        rows = zip(("Total", "Chance"), zip(*self.key, strict=True), strict=False)
        key = "".join(
            f'<tr><th scope="row">{name}</th><td>{"</td><td>".join(map(escape, cells))}</td></tr>'
            for name, cells in rows
        )
        return super()._tables_html() + (f"<table>{key}</table>" if key else "")


class _Table:
    """The card's rows for some of its classes, in columns of text."""

    def __init__(self, card: Card, classes: Sequence[int], label_width: int) -> None:
        self.card, self.classes, self.label_width = card, classes, label_width
        self.headings = [
            printable(text) for text in (*(card.points_headings[k] for k in classes), *card.figure_headings)
        ]
        columns = zip(self.headings, *map(self._cells, card.rows), strict=True)
        self.widths = [max([min(cell_len(heading), _HEADING_WIDTH), *map(len, cells)]) for heading, *cells in columns]
        self.room = WIDTH - label_width - sum(self.widths) - len(_GAP) * (1 + len(self.widths))
        self._beside = max((cell_len(printable(row.text)) for row in card.rows if row.rate), default=0) + len(_GAP)

    def lines(self) -> Iterator[str]:
        longest = max((cell_len(part) for row in self.card.rows for part in self._words(row)), default=0)
        left = max(self.label_width + len(_GAP) + longest, len(self.card.instruction))

        def line(words: str, cells: Sequence[str]) -> str:
            padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(cells, self.widths, strict=False))
            return _GAP.join([_padded(words, left), *padded]).rstrip()

        parts = [_wrapped(heading, width)[::-1] for heading, width in zip(self.headings, self.widths, strict=True)]
        for height, cells in reversed(list(enumerate(zip_longest(*parts, fillvalue="")))):
            yield line("" if height else self.card.instruction, cells)
        gap: list[str] = []
        for section in self.card.sections:
            title = _wrapped(printable(section.title), WIDTH) if section.title else []
            for block in filter(self._is_shown, section.blocks):
                yield from (*gap, *title)
                gap, title = [""], []
                body = [
                    (part, () if k else self._cells(row))
                    for row in block.rows
                    for k, part in enumerate(self._words(row))
                ]
                for name, found in zip_longest(_wrapped(printable(block.label), self.label_width), body):
                    words, cells = found or ("", ())
                    yield line((_padded(name or "", self.label_width) + _GAP + words).rstrip(), cells)

    def _cells(self, row: CardRow) -> tuple[str, ...]:
        return (*(row.points[k] for k in self.classes), *row.figures[: len(self.card.figure_headings)])

    def _is_shown(self, block: CardBlock) -> bool:
        """Where the classes are split over several tables, each leaves out the blocks that give it nothing."""
        is_whole = len(self.classes) == len(self.card.points_headings)
        return is_whole or any(row.points[k] != "0" for row in block.rows for k in self.classes)

    def _words(self, row: CardRow) -> list[str]:
        text = printable(row.text)
        if row.rate and self._beside + len(row.rate) <= self.room:
            return [_padded(text, self._beside) + row.rate]
        first, *rest = _wrapped(text, self.room, indent=2)
        return [first, *(f"  {part}" for part in (*rest, *_wrapped(row.rate, self.room - 2)) if part)]


def _tables(card: Card) -> list[_Table]:
    """Fit the page with as few tables as can be, and then with as few labels broken."""
    longest = max(
        (cell_len(printable(block.label)) for section in card.sections for block in section.blocks), default=0
    )
    least = min(max((cell_len(row.text) for row in card.rows), default=0), _LEAST_TEXT)
    narrow, groups = min(longest, _LEAST_LABEL), [list[int]()]
    for k in range(len(card.points_headings)):
        if groups[-1] and _Table(card, [*groups[-1], k], narrow).room < least:
            groups.append([])
        groups[-1].append(k)
    spare = min(_Table(card, group, narrow).room for group in groups) - least
    return [_Table(card, group, min(longest, _MOST_LABEL, narrow + max(spare, 0))) for group in groups]


_LEFT = 'style="text-align:left;vertical-align:top"'


def _rows_html(block: CardBlock, n_cells: int) -> Iterator[str]:
    for place, row in enumerate(block.rows):
        label = f'<th scope="rowgroup" rowspan="{len(block.rows)}" {_LEFT}>{escape(block.label)}</th>' * (not place)
        rate = f" <small>({escape(row.rate)})</small>" * bool(row.rate)
        cells = "".join(f"<td>{escape(cell)}</td>" for cell in (*row.points, *row.figures)[:n_cells])
        yield f"<tr>{label}<td {_LEFT}>{escape(row.text)}{rate}</td>{cells}</tr>"


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _wrapped(text: str, width: int, indent: int = 0) -> list[str]:
    """Break text after a space or an underscore, or before a capital, where it can. Later lines are narrower."""
    if cell_len(text) <= width:
        return [text]
    lines, narrow = [""], max(width - indent, 4)
    for word in re.split(r"(?<=[ _])|(?<=[a-z])(?=[A-Z])" if " " not in text else "(?<= )", text):
        for piece in chop_cells(word, narrow):
            if cell_len((lines[-1] + piece).rstrip()) > (narrow if len(lines) > 1 else width):
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines if line.strip()]
