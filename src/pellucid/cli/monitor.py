"""`pellucid monitor`"""

from json import dumps
from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import READING, File, ModelFile, Reading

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
    from pellucid.errors import PellucidError, suggestion
    from pellucid.model import load
    from pellucid.review.drift import Watch
    from pellucid.table.encoding import encode_table
    from pellucid.table.frames import as_frame
    from pellucid.table.schema import Column

    spec = load(model).spec
    watch, labels = Watch(spec, threshold, alpha), target or spec.target
    for cells, table in typed_chunks(spec, file, reading):
        for name in (target, weight):
            if name is not None and name not in cells:
                raise PellucidError(f"{file} has no column {name!r}.{suggestion(name, cells.columns)}")
        weights = None
        if weight is not None:
            column = Column(weight, "number", decimal=reading.decimal or "")
            weights = encode_table(as_frame(cells, watch.n_rows), [column], [0])[0]
        watch.add(table, cells.get(labels), weights)
    found = watch.result()
    if found.performance is None:
        console.note(f"Accuracy is not measured, as {file} has no labels in a column {labels!r}.")
    console.result(dumps(found.to_dict(), indent=2) if json else found)
    return DRIFTED if found.drifted else 0
