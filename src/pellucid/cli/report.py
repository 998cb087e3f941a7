"""`pellucid report`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pellucid.cli.options import JUDGING, READING, REPORTING, RUNNING, Judging, ModelFile, Reading, Reporting, Running
from pellucid.files import check_output


def report(
    model: ModelFile,
    file: Path,
    /,
    *,
    out: Path,
    weight: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    judging: Judging = JUDGING,
    reporting: Reporting = REPORTING,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> None:
    """Write the reviewer's report on a saved model, as one HTML file.

    Parameters
    ----------
    file
        The table that the model was fitted on. New rows go in --test.
    out
        Where to write the report.
    weight
        The column that said, in the fit, how much each row counts.
    """
    check_output(out, [model, file, *judging.files])
    judging.check_folds(running.folds, reported=True)
    from pellucid.cli.labelled import Labelled, read_for, read_weights
    from pellucid.cli.training import present_report
    from pellucid.model import load

    loaded = load(model)
    X, y = read_for(loaded.spec, file, reading)
    test = read_for(loaded.spec, judging.test, reading) if judging.test else None
    data = Labelled(X, y, None if weight is None else read_weights(X, weight, file), test=test)
    with running.workers():
        present_report(loaded, data, running, judging, reporting, out)
