"""`pellucid compare`"""

from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import READING, ROLES, RUNNING, SPLITTING, File, Reading, Roles, Running, Splitting
from pellucid.errors import PellucidError


def compare(
    file: File,
    /,
    *,
    roles: Roles = ROLES,
    methods: Annotated[tuple[str, ...] | None, Parameter(metavar="A,B")] = None,
    splitting: Splitting = SPLITTING,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> None:
    """Cross-validate every method and two baselines on the same folds, and say which differences are more than noise.

    Parameters
    ----------
    methods
        The methods to try, as in rulenet,lattice. [default: all]
    """
    if not running.folds:
        raise PellucidError("A comparison needs held-out rows. Give --folds 2 or more.")
    from pellucid.cli.labelled import read_labelled
    from pellucid.review import comparison

    data = read_labelled(file, roles, reading, splitting)
    names = methods and [name.strip() for name in ",".join(methods).split(",")]
    with running.workers():
        holdout = data.holdout(splitting, running)
        found = comparison.compared(data.X, data.y, data.weights, names, data.column_types, holdout, running.jobs)
    console.note(*found.notes)
    console.result(found)
