"""`pellucid show`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pellucid.cli import console
from pellucid.cli.options import ModelFile
from pellucid.errors import PellucidError


def show(
    model: ModelFile,
    /,
    *,
    lines: bool = False,
    csv: bool = False,
    out: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    full: bool = False,
    svg: Annotated[Path | None, Parameter(metavar="FILE")] = None,
) -> None:
    """Print a model's card, or its rules.

    Parameters
    ----------
    lines
        Print a card as numbered IF lines.
    csv
        Print a card as CSV, to edit and give to pellucid edit --card.
    out
        Write that table to this file instead: CSV, or a workbook if the name ends in .xlsx.
    full
        Print a large network whole, not as a summary.
    svg
        Also write the network's diagram to this file.
    """
    import pyarrow as pa

    from pellucid.model import load
    from pellucid.reading.writing import write_table
    from pellucid.rules.layout import Card

    if lines and (csv or out):
        raise PellucidError("--csv and --out give the card, not its lines. Leave out --lines.")
    loaded = load(model)
    if svg:
        console.write(loaded.draw(), svg, [model])
    if csv or out:
        with console.data_output(out, [model]) as file:
            write_table([pa.Table.from_pandas(loaded.card())], file, out.suffix if out else "")
        return
    console.note(*loaded.notes_)
    page = loaded.rules(full)
    console.result(page.as_lines if lines and isinstance(page, Card) else page)
