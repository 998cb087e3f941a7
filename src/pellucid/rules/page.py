"""Rules as data, and that data as text, a DataFrame and HTML."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
from rich.cells import cell_len

from pellucid.rules.wording import printable

WIDTH = 100
RULE_WIDTH = 118


@dataclass(frozen=True)
class Rule:
    """One line of the page."""

    text: str
    depth: int  # how far it is indented
    cells: tuple[str, ...]  # its figures as printed, one for each heading
    data: dict[str, Any]  # the same and more as plain values
    pieces: tuple[str, ...] = ()  # the text, cut where a long line may break


@dataclass(frozen=True)
class Rules:
    """A model's page. `str()` prints it, and a notebook shows it as a table."""

    title: str
    headings: tuple[str, ...]
    lines: tuple[Rule, ...]
    legend: tuple[str, ...]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.lines)

    def __len__(self) -> int:
        return len(self.lines)

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each line."""
        return pd.DataFrame([line.data for line in self.lines])

    def __repr__(self) -> str:
        rows = [("", *self.headings)] if self.headings else []
        rows += [(text, *line.cells) for line in self.lines for text in _broken(line)]
        return "\n\n".join(filter(None, [printable(self.title), aligned(rows), paragraphs(self.legend)]))

    def _repr_html_(self) -> str:
        # The class names keep a notebook from reading a pair of dollar signs as mathematics.
        legend = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in self.legend)
        return f'<div class="pellucid-rules tex2jax_ignore mathjax_ignore">{self._tables_html()}{legend}</div>'

    def _tables_html(self) -> str:
        return f"<table><caption>{escape(self.title)}</caption>{self.table_html()}</table>"

    def table_html(self) -> str:
        """The head and body of the page's table."""
        head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in ("rule", *self.headings))
        body = "".join(
            f'<tr><td style="text-align:left;padding-left:{0.5 + 1.5 * line.depth}em">{escape(line.text)}</td>'
            + "".join(f"<td>{escape(cell)}</td>" for cell in line.cells)
            + "</tr>"
            for line in self.lines
        )
        return f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"


def paragraphs(texts: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(printable(text), WIDTH, break_on_hyphens=False) for text in texts)


def _broken(line: Rule) -> list[str]:
    indent, (first, *rest) = "   " * line.depth, line.pieces or [line.text]
    texts = [indent + first]
    for piece in rest:
        if len(texts[-1]) + len(piece) < RULE_WIDTH:
            texts[-1] += f" {piece}"
        else:
            texts.append(f"{indent}        {piece}")
    return texts


def aligned(rows: list[tuple[str, ...]]) -> str:
    """Lay out a table as text: the first column to the left, the others to the right."""
    rows = [tuple(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, k: int) -> str:
        padding = " " * (widths[k] - cell_len(text))
        return padding + text if k else text + padding

    return "\n".join("   ".join(padded(text, k) for k, text in enumerate(row)).rstrip() for row in rows)
