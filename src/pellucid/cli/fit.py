"""`pellucid fit`"""

import os
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pellucid.cli import console
from pellucid.cli.options import DECIDING, METHOD, READING, RUNNING, Deciding, File, Method, Reading, Roles, Running
from pellucid.errors import PellucidError
from pellucid.files import check_output

if TYPE_CHECKING:
    from pellucid.model import Model


def fit(
    file: File,
    /,
    *,
    roles: Roles,
    out: Path | None = None,
    method: Method = METHOD,
    deciding: Deciding = DECIDING,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> None:
    """Learn rules from a table, say how good they are, and save the model.

    Parameters
    ----------
    out
        Where to save the model. [default: the table's name with .model.json, in this folder]
    """
    check_output(out or _default_path(file), [file])
    from pellucid.cli.training import present, read_labelled, train

    data = read_labelled(file, roles, reading)
    with running.workers():
        model = train(data, method, running, deciding)
        # Saved first, so that neither a closed pipe nor Ctrl-C in the cross-validation loses it.
        path = out or _default_path(file, model)
        model.save(path)
        console.tell(f"Saved the model to {path}")
        present(model, data, running)


def _default_path(file: Path, model: "Model | None" = None) -> Path:
    """Give the first of loans.model.json, loans-2.model.json, ... that is free or already holds this model."""
    stem = Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem
    paths = (Path(f"{stem}{f'-{number}' if number > 1 else ''}.model.json") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path) or (model is not None and _holds(path, model)))


def _holds(path: Path, model: "Model") -> bool:
    from msgspec.json import encode

    from pellucid.model import load

    try:
        return path.is_file() and encode(load(path).spec) == encode(model.spec)
    except PellucidError:
        return False
