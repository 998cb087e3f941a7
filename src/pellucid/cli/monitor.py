"""`pellucid monitor`"""

from json import dumps
from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import READING, File, ModelFile, Reading
from pellucid.errors import check_columns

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
    import numpy as np

    from pellucid.cli.labelled import read_weights
    from pellucid.cli.streaming import typed_chunks
    from pellucid.model import load
    from pellucid.review.drift import Watch

    spec = load(model).spec
    watch, labels = Watch(spec, threshold, alpha), target or spec.target
    for cells, frame, table in typed_chunks(spec, file, reading):
        check_columns(frame.names, file, target, weight)
        y = cells[labels].to_pandas() if labels in frame.names else None
        watch.add(table, y, np.ones(table.n_rows) if weight is None else read_weights(frame, weight, file))
    found = watch.result()
    if found.performance is None:
        console.note(f"Accuracy is not measured, as {file} has no labels in a column {labels!r}.")
    console.result(dumps(found.to_dict(), indent=2) if json else found)
    return DRIFTED if found.drifted else 0
