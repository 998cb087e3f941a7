"""`pellucid monitor`"""

from json import dumps
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import READING, File, ModelFile, Reading
from pellucid.errors import PellucidError, check_columns

if TYPE_CHECKING:
    import pandas as pd

    from pellucid.arrays import Floats

DRIFTED = 1
_Name = Annotated[str | None, Parameter(metavar="COLUMN")]


def monitor(
    model: ModelFile,
    file: File,
    /,
    *,
    threshold: float = 0.1,
    alpha: float = 0.01,
    target: _Name = None,
    weight: _Name = None,
    json: bool = False,
    reading: Reading = READING,
) -> int:
    """Check new rows for drift from the training rows. The exit status is 1 on drift, and 0 without.

    Parameters
    ----------
    threshold
        The PSI past which a shift matters.
    alpha
        The chance of any false alarm that the test of sampling noise allows.
    target
        The column of labels. [default: the model's target, if the table has it]
    weight
        A column that says how much each row counts. Give it if the model was fitted with one.
    json
        Print JSON in place of the page.
    """
    from pellucid.cli.streaming import typed_chunks
    from pellucid.model import load
    from pellucid.review.drift import Watch

    spec = load(model).spec
    watch, labels = Watch(spec, threshold, alpha), target or spec.target
    for cells, table in typed_chunks(spec, file, reading):
        check_columns(cells.columns, file, target, weight)
        watch.add(table, cells.get(labels), _weights(cells, weight, watch.n_rows, reading))
    found = watch.result()
    if found.performance is None:
        console.note(f"Accuracy is not measured, as {file} has no labels in a column {labels!r}.")
    console.result(dumps(found.to_dict(), indent=2) if json else found)
    return DRIFTED if found.drifted else 0


def _weights(cells: "pd.DataFrame", name: str | None, first_row: int, reading: Reading) -> "Floats":
    """Read one chunk's weights, which may all be zero."""
    import numpy as np

    from pellucid.table.encoding import encode_table
    from pellucid.table.frames import as_frame
    from pellucid.table.schema import Column

    if name is None:
        return np.ones(len(cells))
    frame = as_frame(cells, first_row)
    weights = encode_table(frame, [Column(name, "number", decimal=reading.decimal or "")], [0])[0]
    if len(bad := np.flatnonzero(~(weights >= 0))):
        raise PellucidError(f"Row {frame.row_number(bad[0])} needs a weight of 0 or more in {name!r}.")
    return weights.astype(float)
