"""Reading rows by a stored schema, as scoring does."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Array, Bools, Floats
from pellucid.errors import PellucidError, counted, suggestion, warn
from pellucid.table.categories import fold, group_by, match_levels
from pellucid.table.cells import Cells, Texts, as_texts
from pellucid.table.dates import find_order, parse_dates, to_days
from pellucid.table.frames import Frame, default_names
from pellucid.table.numbers import Mark, is_blank, parse_numbers, shown_unit
from pellucid.table.schema import BLANK, UNSEEN, Column, Table

_BLOCK_ROWS = 4096  # a block of a row-major table stays in the cache while its columns are read in turn
_CELLS_PER_LINE = 8


def encode_table(frame: Frame, columns: Sequence[Column], needed: Iterable[int]) -> Table:
    """Read the needed columns. Pass the result's ``unseen`` to ``warn_unseen``."""
    arrays: list[Array | None] = [None] * len(columns)
    numbers, unseen = {}, {}
    for index, position in locate(frame, columns, sorted(set(needed))).items():
        column = columns[index]
        cells = frame.cells(position)
        unit = ""
        if column.kind == "number":
            unit = shown_unit(cells.texts) if isinstance(cells, Texts) else frame.units.get(frame.names[position], "")
            _check_unit(column, unit)
        values = arrays[index] = encode_column(frame, cells, column)
        if column.unit == "%" and not unit:
            _check_percentages(column, values)
        if column.kind != "category":
            numbers[column.name] = values
        elif count := int(np.count_nonzero(values == UNSEEN)):
            unseen[column.name] = count
    check_finite(frame, numbers)
    return Table(tuple(columns), tuple(arrays), frame.n_rows, unseen)


def warn_unseen(counts: Mapping[str, int]) -> None:
    if found := [f"{name!r} ({counted(count, 'row')})" for name, count in counts.items() if count]:
        warn(f"Categories not seen in training match no listed value. They are in {', '.join(found)}.")


def encode_column(frame: Frame, cells: Cells, column: Column) -> Array:
    if column.kind == "category":
        cells = as_texts(cells)
        return cells.spread(match_levels(column, cells.texts), BLANK, np.int32)
    if column.kind == "date":
        return _encode_dates(frame, cells, column)
    if isinstance(cells, Texts) or cells.dtype.kind == "M":
        cells = as_texts(cells)
        numbers, stray = read_numbers(cells.texts, column.name, column.decimal or None)
        refuse_stray(frame, cells, stray, column)
        return cells.spread(numbers, np.nan)
    return cells if cells.dtype in (np.float32, np.float64) else cells.astype(np.float64)


def read_numbers(texts: Sequence[str], column: str, decimal: Mark | None = None) -> tuple[Floats, Bools]:
    """Parse the texts with their blank markers emptied, since one marker makes plain numbers slow to read."""
    return parse_numbers(["" if is_blank(text) else text for text in texts], column, decimal)


def blank_texts(texts: Sequence[str]) -> Bools:
    """Mark the texts that stand for a blank among numbers or dates."""
    return np.fromiter(map(is_blank, texts), bool, len(texts))


def refuse_stray(frame: Frame, cells: Texts, stray: Bools, column: Column, other_cure: str = "") -> None:
    if stray.any():
        rows = np.flatnonzero(cells.spread(stray, False, bool))
        more = f" (and {counted(len(rows) - 1, 'more row')} cannot be read)" if len(rows) > 1 else ""
        raise PellucidError(
            f"Column {column.name!r} holds {column.kind}s, but row {frame.row_number(rows[0])} has "
            f"{cells.texts[cells.codes[rows[0]]][:80]!r}{more}. Correct the cell or leave it empty.{other_cure}"
        )


def check_finite(frame: Frame, numbers: Mapping[str, Floats]) -> dict[str, int]:
    """Refuse infinity, and count each column's blanks."""
    blanks = dict.fromkeys(numbers, 0)
    step = _BLOCK_ROWS if any(not values.flags.contiguous for values in numbers.values()) else 64 * _BLOCK_ROWS
    # Memory is read a cache line at a time, so a few columns of a row-major table cost as much as all of them.
    matrix = frame.matrix if len(frame.names) <= _CELLS_PER_LINE * len(numbers) else None
    for start in range(0, frame.n_rows, step):
        if matrix is not None and np.isfinite(np.vdot(rows := matrix[start : start + step], rows)):
            continue
        for name, values in numbers.items():
            block = values[start : start + step]
            if n_blank := len(block) - int(np.count_nonzero(np.isfinite(block))):
                blanks[name] += n_blank
                if (infinite := np.isinf(block)).any():
                    raise PellucidError(
                        f"Column {name!r} has infinity in row {frame.row_number(start + int(infinite.argmax()))}. "
                        "Give a finite number, or leave the cell empty (NaN)."
                    )
    return blanks


def _check_unit(column: Column, unit: str) -> None:
    if unit == "%" and not column.unit:
        raise PellucidError(
            f"Column {column.name!r} had plain numbers in training, and here it has percentages. "
            "Write 35% as 35 or as 0.35, whichever training had."
        )
    if unit and column.unit and fold(unit) != fold(column.unit):
        raise PellucidError(
            f"Column {column.name!r} was in {column.unit!r} in training, and here it is in {unit!r}. "
            f"Convert the numbers to {column.unit!r}."
        )


def _check_percentages(column: Column, values: Floats) -> None:
    """A workbook keeps a cell that shows 35% as 0.35."""
    sizes = np.abs(values[~np.isnan(values)])
    if (sizes <= 1).all() and (sizes % 1).any():
        raise PellucidError(
            f"Column {column.name!r} had percentages in training, and here it has plain numbers of at most 1, which "
            "may be shares. Write them with a % sign, as in 35%."
        )


def with_date_orders(frame: Frame, columns: Sequence[Column], needed: Iterable[int]) -> list[Column]:
    """Where training showed no order of day and month, take the one that these rows prove, for the later rows too."""
    settled = list(columns)
    unsettled = [index for index in needed if columns[index].kind == "date" and not columns[index].date_order]
    for index, position in locate(frame, columns, unsettled).items() if unsettled else ():
        if isinstance(cells := frame.cells(position), Texts):
            order = find_order(*parse_dates(cells.texts), columns[index].name, "Write them as YYYY-MM-DD.")
            settled[index] = replace(columns[index], date_order=order)
    return settled


def _encode_dates(frame: Frame, cells: Cells, column: Column) -> Floats:
    if not isinstance(cells, Texts) and cells.dtype.kind == "M":
        return to_days(cells)
    cells = as_texts(cells)
    day_first, month_first = parse_dates(cells.texts)
    if not column.date_order:
        # Even where these rows prove an order, the next rows of a stream may not.
        unclear = (day_first != month_first) & ~np.isnan(day_first + month_first)
        find_order(day_first[unclear], month_first[unclear], column.name, "Write them as YYYY-MM-DD.")
    days = {"dmy": day_first, "mdy": month_first, "": np.fmax(day_first, month_first)}[column.date_order]
    order = {"dmy": " The day comes first.", "mdy": " The month comes first.", "": ""}[column.date_order]
    refuse_stray(frame, cells, np.isnan(days) & ~blank_texts(cells.texts), column, order)
    return cells.spread(days, np.nan)


def locate(frame: Frame, columns: Sequence[Column], needed: list[int]) -> dict[int, int]:
    """Find each needed column's position in the frame."""
    names = tuple(column.name for column in columns)
    if _by_position(frame, names):
        if len(frame.names) != len(names):
            raise PellucidError(
                f"X has {len(frame.names)} features, but Pellucid is expecting {len(names)} features as input. "
                "Without names to match, give every column of the training table, in its order."
            )
        return {index: index for index in needed}
    positions = {name: position for position, name in enumerate(frame.names)}
    if any(names[index] not in positions for index in needed):
        positions.update(_loose_matches(positions, names))
    if absent := [names[index] for index in needed if names[index] not in positions]:
        hint = suggestion(absent[0], set(frame.names) - set(names))
        listed = ", ".join(map(repr, absent))
        raise PellucidError(f"The table lacks {counted(len(absent), 'column')} that the model uses: {listed}.{hint}")
    return {index: positions[names[index]] for index in needed}


def _by_position(frame: Frame, names: tuple[str, ...]) -> bool:
    """Tell whether either side has no names. Labels such as 2, 0, 1 are a reordered array's, and say so."""
    if not frame.named:
        return True
    return names == default_names(len(names)) and not any(
        name.isdigit() or fold(name).startswith("column_") for name in frame.names
    )


def _loose_matches(positions: dict[str, int], names: tuple[str, ...]) -> dict[str, int]:
    """Pair the names left over on both sides that are alike but for case and padding, where only one pair is."""
    wanted, spare = sorted(set(names) - set(positions)), sorted(set(positions) - set(names))
    offered = group_by(map(fold, spare))
    return {
        wanted[group[0]]: positions[spare[offered[key][0]]]
        for key, group in group_by(map(fold, wanted)).items()
        if len(group) == 1 and len(offered.get(key, ())) == 1
    }
