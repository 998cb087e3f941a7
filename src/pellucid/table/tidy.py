"""From rows of text to columns: rows that are not data go, and columns of numbers become numbers."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from pellucid.arrays import Array
from pellucid.errors import PellucidError, counted
from pellucid.table.layout import Layout, Row, filled, is_comment, log
from pellucid.table.numbers import Mark, is_blank, is_number, parse_numbers, shown_mark, shown_unit, unclear_mark
from pellucid.table.totals import TOTAL_WORDS

FOOTER_ROWS = 20
_SAMPLE_CELLS = 100
_TOTAL = re.compile(rf"(?i){TOTAL_WORDS}(?: ?\(.*\))?:?")
_AVERAGE = re.compile(r"(?i)(?:average|mean):?")
_ROW_COUNT = re.compile(r"\(\d+ rows?(?: affected)?\)")
_RULE = re.compile(r"[-=_+:| ]*(?:---|===)[-=_+:| ]*")
# A leading zero, or more digits than a double holds, marks a code and not a quantity.
_CODE = re.compile(r"^ *(?:0\d+|\d{17,}) *$", re.MULTILINE)
_POINT_GROUP = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)")


def batches(rows: Iterable[Row], layout: Layout, size: int) -> Iterator[pd.DataFrame]:
    """Give the data as frames of text, at least one. Rows are held back until they cannot be a footer."""
    numbered = _without_filler(rows, layout)
    held: list[tuple[int, Row]] = []
    while True:
        held.extend(islice(numbered, size + FOOTER_ROWS - len(held)))
        if len(held) < size + FOOTER_ROWS:
            break
        yield _frame(held[:size], layout)
        del held[:size]
    if n_footer := footer_length([row for _, row in held[-2 * FOOTER_ROWS :]]):
        log.info(f"Skipped {counted(n_footer, 'row')} of totals or notes under the table.")
        del held[-n_footer:]
    for start in range(0, max(len(held), 1), size):
        yield _frame(held[start : start + size], layout)


def is_filler(row: Row, layout: Layout) -> bool:
    """Tell an empty row, a ruled line, a comment or the header over again."""
    if row and row[0][:1].isalnum():
        return len(row) > 1 and row == layout.header
    text = "".join(row).strip().removesuffix("\x1a")  # DOS ends a file so
    if not text or is_comment(row, layout.positions[-1] + 1):
        return True
    return len(row) > 1 and (
        row == layout.header or (("--" * 2 in text or "===" in text) and bool(_RULE.fullmatch(text)))
    )


def footer_length(rows: list[Row]) -> int:
    """Count the totals and notes that end these rows."""
    end = len(rows)
    while end > max(1, len(rows) - FOOTER_ROWS) and _is_footer(rows[end - 1], rows[: end - 1]):
        end -= 1
    return len(rows) - end


def _is_footer(row: Row, above: list[Row]) -> bool:
    if len(above[0]) < 2 or not filled(row):
        return False
    first, *others = filled(row)
    label = row[first].strip()
    column = [other[first].strip() for other in above if first < len(other)]
    if label in column or (is_number(label) and not _ROW_COUNT.fullmatch(label)):
        return False
    # "Average" is a common category too, so it needs more: a total above it, or cells left out.
    average = _AVERAGE.fullmatch(label) and (
        _TOTAL.fullmatch("".join(column[-1:])) or len(filled(row)) < len(filled(above[-1]))
    )
    if average or _TOTAL.fullmatch(label) or _ROW_COUNT.fullmatch(label):
        return all(is_blank(row[position]) or is_number(row[position]) for position in others)
    # A note is a phrase alone on its line, unlike the values above it.
    n_words = sorted(len(cell.split()) for cell in column)
    return not others and first == 0 and len(label.split()) > n_words[len(n_words) // 2] + (":" not in label)


def _without_filler(rows: Iterable[Row], layout: Layout) -> Iterator[tuple[int, Row]]:
    for number, row in enumerate(islice(rows, layout.start, None), layout.start + 1):
        if not is_filler(row, layout):
            yield number, row


def _frame(rows: list[tuple[int, Row]], layout: Layout) -> pd.DataFrame:
    width = layout.positions[-1] + 1
    unnamed = sorted(set(range(width)).difference(layout.positions))
    for number, row in rows:
        if len(row) < width or (len(row) > width and "".join(row[width:]).strip()):
            raise PellucidError(
                f"Row {number:,} of the file (starting {row[0][:30]!r}) has {counted(len(row), 'cell')}, "
                f"but the table has {counted(width, 'column')}. Check that the file is complete and that cells "
                "which hold the delimiter are in quotes, or set --delimiter or --skip-rows."
            )
        if unnamed and any(row[position].strip() for position in unnamed):
            raise PellucidError(f"Row {number:,} of the file has a value in a column with no name. Name that column.")
    cells = np.array([row if len(row) == width else row[:width] for _, row in rows], dtype=object).reshape(
        len(rows), width
    )
    return pd.DataFrame(cells[:, layout.positions], columns=layout.names, dtype=object)


class Converter:
    """Turns columns of text into numbers, keeping to the decimal marks that earlier rows have shown."""

    def __init__(self, decimal: Mark | None, doubt_points: bool) -> None:
        self._decimal = decimal
        self._doubt_points = doubt_points  # whether 1.234 needs proof, as it does among semicolons
        self._shown: dict[str, Mark] = {}

    def observe(self, cells: pd.DataFrame) -> None:
        """Note the marks that a sample of each column proves, for the columns that prove none."""
        kinds = cells.dtypes.items()
        head = cells.head(1_000).loc[:, [dtype.kind == "O" and name not in self._shown for name, dtype in kinds]]
        for name, column in zip(head.columns, head.to_numpy(dtype=object, na_value="").T, strict=True):
            texts = pd.unique(column)[: max(10, min(_SAMPLE_CELLS, 5_000 // cells.shape[1]))]
            if _mostly_numbers(texts) and (mark := shown_mark(texts)):
                self._shown[str(name)] = mark

    def is_plain(self, name: str, sample: "pd.Series") -> bool:
        """Tell whether a column that starts so needs no more care than any parser of floats gives."""
        texts = pd.unique(_texts(sample))
        joined = "\n".join(text for text in texts if not is_blank(text))
        plain = r"[-+\d.eE \n]+" if self.trusts_points(name) else r"[-+\d \n]+"
        return bool(re.fullmatch(plain, joined)) and not _CODE.search(joined) and _mostly_numbers(texts[:20])

    def trusts_points(self, name: str) -> bool:
        """Tell whether 1.234 in this column is sure to be a decimal."""
        if mark := self._decimal or self._shown.get(name):
            return mark == "."
        return "," not in self._shown.values() and (bool(self._shown) or not self._doubt_points)

    def convert(self, cells: pd.DataFrame, numbers: Collection[str], *, keep_codes: bool) -> pd.DataFrame:
        """Parse those of the named columns that hold only numbers and blanks. Empty text becomes missing."""
        self.observe(cells)
        columns, units = {}, {}
        for name, column in cells.items():
            if column.dtype.kind != "O":
                columns[name] = column
            elif name in numbers and (values := self._numbers(str(name), column, keep_codes)) is not None:
                columns[name] = pd.Series(values, index=cells.index)
                if unit := shown_unit(_texts(column.head(1_000))):
                    units[name] = unit
            else:
                columns[name] = column.mask(column == "").astype("str") if column.dtype == object else column
        frame = pd.DataFrame(columns, index=cells.index, copy=False)
        if units:
            frame.attrs["units"] = units  # so that a model trained on kg can refuse lb
        return frame

    def convert_only(self, cells: pd.DataFrame, numbers: Collection[str]) -> pd.DataFrame:
        """Leave all other columns as written, since touching each in every short piece of a wide table is slow."""
        self.observe(cells)
        parsed = self.convert(cells.loc[:, cells.columns.isin(numbers)], numbers, keep_codes=False)
        frame = pd.concat([cells.drop(columns=parsed.columns), parsed], axis=1)[cells.columns]
        frame.attrs = parsed.attrs
        return frame

    def _numbers(self, name: str, column: "pd.Series", keep_codes: bool) -> Array | None:
        if keep_codes and not _mostly_numbers(_texts(column.iloc[np.flatnonzero(column.notna())[:_SAMPLE_CELLS]])):
            return None
        texts = _texts(column)
        joined = "\n".join(texts.tolist())
        if keep_codes and _CODE.search(joined):
            return None
        mark = self._mark(name, texts, joined)
        values, stray = parse_numbers(texts, name, mark)
        if stray.any() or (keep_codes and joined.strip() and np.isnan(values).all()):
            return None
        if keep_codes and _is_label(texts, values):
            return None
        whole = (mark or ".") not in joined
        if whole and len(values) and (np.abs(values) < 2**53).all() and (values == np.rint(values)).all():
            return values.astype(np.int64)
        return values

    def _mark(self, name: str, texts: Array, joined: str) -> Mark | None:
        if self._decimal or ("." not in joined and "," not in joined):
            return self._decimal
        if name not in self._shown and (own := shown_mark(texts[:_SAMPLE_CELLS]) or shown_mark(pd.unique(texts))):
            self._shown[name] = own
        if name in self._shown:
            return self._shown[name]
        if len(marks := set(self._shown.values())) == 1:
            return marks.pop()
        if (self._doubt_points or marks) and (found := _POINT_GROUP.search(joined)):
            raise unclear_mark(name, found[0])
        return None


def _is_label(texts: Array, values: Array) -> bool:
    """Tell categories such as None, 1, 2 or 3G, 4G, 5G from a few quantities."""
    if len(pd.unique(values)) > 10:
        return False
    return any(re.fullmatch(r"(?i)none|\d+[a-z]", text.strip()) for text in pd.unique(texts))


def _texts(column: "pd.Series") -> Array:
    return column.to_numpy(dtype=object, na_value="")


def _mostly_numbers(texts: Array) -> bool:
    present = [text for text in texts[:_SAMPLE_CELLS] if not is_blank(text)]
    return 2 * sum(map(is_number, present)) >= len(present)
