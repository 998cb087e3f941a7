"""`pellucid predict`"""

from pathlib import Path

from pellucid.cli import console
from pellucid.cli.options import READING, File, ModelFile, Reading


def predict(
    model: ModelFile,
    file: File,
    /,
    *,
    out: Path | None = None,
    cutoff: float | None = None,
    reading: Reading = READING,
) -> None:
    """Score a table. The result is CSV: its columns, the prediction, and each class's chance.

    Parameters
    ----------
    out
        Where to write the CSV. [default: standard output]
    cutoff
        With two classes, predict the positive one where its chance is over this. [default: the model's, 0.5]
    """
    from pellucid.cli.streaming import scored_chunks
    from pellucid.model import load
    from pellucid.table.writing import write_csv

    loaded = load(model)
    if cutoff is not None:
        loaded = loaded.with_cutoff(cutoff)
    with console.data_output(out, [model, file]) as output:
        write_csv(scored_chunks(loaded, file, reading), output)
