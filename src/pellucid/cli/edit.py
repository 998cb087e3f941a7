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
    """
    check_output(out, [model, *([data] if data else [])])
    from pellucid.cli.labelled import read_for
    from pellucid.model import load

    changed = load(model)
    if (refit or deciding.recall is not None) != (data is not None):
        raise PellucidError("--refit and --recall need --data FILE, and --data needs one of them.")
    X, y = read_for(changed.spec, data, reading) if data else (None, None)
    for line in sorted(set(drop_line), reverse=True):
        changed = changed.drop_line(line)
    changed = deciding.applied(changed.refit(X, y) if refit else changed, X, y)
    changed.save(out)
    console.tell(f"Saved the model to {out}")
    console.result(changed.rules())
