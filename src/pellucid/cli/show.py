"""`pellucid show`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import ModelFile


def show(
    model: ModelFile, /, *, full: bool = False, svg: Annotated[Path | None, Parameter(metavar="FILE")] = None
) -> None:
    """Print a model's rules.

    Parameters
    ----------
    full
        Print a large network whole, not as a summary.
    svg
        Also write the network's diagram to this file.
    """
    from pellucid.model import load

    loaded = load(model)
    if svg:
        console.write(loaded.draw(), svg, [model])
    console.note(*loaded.notes_)
    console.result(loaded.rules(full))
