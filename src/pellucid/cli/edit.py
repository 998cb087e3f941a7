"""`pellucid edit`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import DECIDING, READING, Deciding, ModelFile, Reading, Whole
from pellucid.errors import PellucidError
from pellucid.files import check_output


def edit(
    model: ModelFile,
    /,
    *,
    out: Path,
    drop_line: Annotated[tuple[Whole, ...], Parameter(metavar="N", show_default=False)] = (),
    refit: bool = False,
    data: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    weight: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    deciding: Deciding = DECIDING,
    reading: Reading = READING,
) -> None:
    """Change a fitted model, print its new rules, and save it under a new name.

    Parameters
    ----------
    out
        Where to save the changed model.
    drop_line
        Drop this line and those under it. The first line after the start is 1. May be repeated.
    refit
        Fit the points again on --data, with the conditions as they are.
    data
        A table with the model's columns and its target, for --refit and --recall.
    weight
        A column of --data that says how much each row counts.
    """
    check_output(out, [model, *([data] if data else [])])
    from pellucid.cli.labelled import read_for, read_weights
    from pellucid.model import load

    changed = load(model)
    if (refit or deciding.recall is not None) != (data is not None):
        raise PellucidError("--refit and --recall need --data FILE, and --data needs one of them.")
    if weight is not None and data is None:
        raise PellucidError("--weight names a column of --data. Give that too, with --refit or --recall.")
    X = y = weights = None
    if data is not None:
        X, y = read_for(changed.spec, data, reading)
        weights = None if weight is None else read_weights(X, weight, data)
    for line in sorted(set(drop_line), reverse=True):
        changed = changed.drop_line(line)
    changed = deciding.applied(changed.refit(X, y, weights) if refit else changed, X, y, weights)
    changed.save(out)
    console.tell(f"Saved the model to {out}")
    console.result(changed.rules())
