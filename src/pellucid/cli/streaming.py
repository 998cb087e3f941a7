"""Putting a file through a model piece by piece, so that memory does not grow with the file."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from pellucid import progress
from pellucid.arrays import Array
from pellucid.cli import console
from pellucid.cli.options import Reading
from pellucid.errors import PellucidError
from pellucid.model import Model
from pellucid.network.spec import Spec
from pellucid.table.encoding import encode_table, warn_unseen, with_date_orders
from pellucid.table.frames import as_frame, default_names
from pellucid.table.reading import read_chunks
from pellucid.table.schema import Table


def typed_chunks(spec: Spec, file: Path, reading: Reading) -> Iterator[tuple[pd.DataFrame, Table]]:
    """Yield the cells as written and as the model reads them. Unseen categories get one warning, at the end."""
    names = [column.name for column in spec.columns]
    numbers = [names[index] for index in spec.network.columns if spec.columns[index].kind == "number"]
    headless = {*names, spec.target} == set(default_names(len(names) + 1))
    # The reader leaves as text a column that the model knows by another spelling; --decimal holds there too.
    columns = [replace(column, decimal=reading.decimal or column.decimal) for column in spec.columns]
    unseen: Counter[str] = Counter()
    n_rows = 0
    for chunk in read_chunks(
        file, numbers=numbers, known=[] if headless else [*names, spec.target], **reading.keywords
    ):
        if headless:
            _check_width(chunk.frame, spec, file)
        frame = as_frame(chunk.frame, n_rows)
        columns = with_date_orders(frame, columns, spec.network.columns)
        table = encode_table(frame, columns, spec.network.columns)
        unseen.update(table.unseen)
        n_rows += table.n_rows
        yield chunk.cells, table
        progress.advance("Scoring", round(100 * (chunk.fraction or 0)), 100 if chunk.fraction else None)
    warn_unseen(unseen)


def scored_chunks(
    model: Model, file: Path, reading: Reading, more: Callable[[Table], dict[str, Array]] | None = None
) -> Iterator[pd.DataFrame]:
    """Yield the input's cells, then `prediction`, `p_<class>` and any more columns."""
    spec = model.spec
    header: list[str] = []
    for cells, table in typed_chunks(spec, file, reading):
        columns = model._results(table) | (more(table) if more else {})
        header = header or _make_way(list(cells.columns), list(columns))
        yield pd.concat([cells.set_axis(header, axis=1), pd.DataFrame(columns, index=cells.index)], axis=1)


def _make_way(names: list[str], added: list[str]) -> list[str]:
    """Rename the input's columns that have the name of a result, as in a file that was scored before."""
    taken = {*names, *added}
    renamed = {}
    for name in filter(names.__contains__, added):
        other = name
        while other in taken:
            other = f"input_{other}"
        taken.add(other)
        renamed[name] = other
    if renamed:
        changes = ", ".join(f"{old!r} is now {new!r}" for old, new in renamed.items())
        console.note(f"The table already has columns named like the results, so {changes}.")
    return [renamed.get(name, name) for name in names]


def _check_width(frame: pd.DataFrame, spec: Spec, file: Path) -> None:
    """Without a header, a column's name is its place, so a missing column would shift all that follow it."""
    trained, found = default_names(len(spec.columns) + 1), tuple(frame.columns)
    only_target_absent = found == trained[:-1] and spec.target == trained[-1]
    if found == default_names(len(found)) and found != trained and not only_target_absent:
        raise PellucidError(
            f"{file} has {len(found)} columns and no header, and the training table had {len(trained)}. "
            f"Give the same columns in the same order; the target, {spec.target}, may be left empty."
        )
