"""`pellucid compare`"""

from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import READING, RUNNING, File, Reading, Roles, Running
from pellucid.errors import PellucidError


def compare(
    file: File,
    /,
    *,
    roles: Roles,
    methods: Annotated[tuple[str, ...] | None, Parameter(metavar="A,B")] = None,
    group_by: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    time_by: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> None:
    """Cross-validate every method and two baselines on the same folds, and say which differences are more than noise.

    Parameters
    ----------
    methods
        The methods to try, as in rulenet,lattice. [default: all]
    group_by
        Keep rows with the same value in this column on one side of each split.
    time_by
        Learn from the earlier rows by this column, and test on the later.
    """
    if not running.folds:
        raise PellucidError("A comparison needs held-out rows. Give --folds 2 or more.")
    from pellucid.cli.training import read_labelled
    from pellucid.review import comparison

    data = read_labelled(file, roles, reading)
    with running.workers():
        found = comparison.compare(
            data.X,
            data.y,
            data.weights,
            methods=methods and [name.strip() for name in ",".join(methods).split(",")],
            column_types=data.column_types,
            group_by=group_by,
            time_by=time_by,
            n_folds=running.folds,
            n_jobs=running.jobs,
            random_state=running.seed,
        )
    console.note(*found.notes)
    console.result(found)
