"""A file of labelled rows for a model that is already fitted."""

from pathlib import Path
from typing import Any

import pandas as pd

from pellucid.cli.options import Reading
from pellucid.errors import PellucidError, suggestion
from pellucid.network.spec import Spec
from pellucid.table.reading import read_table


def read_for(spec: Spec, file: Path, reading: Reading) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    options = reading.keywords
    options["text"] = [column.name for column in spec.columns if column.kind in ("category", "date")]
    table = read_table(file, **options)
    if spec.target not in table.columns:
        near = suggestion(spec.target, table.columns)
        raise PellucidError(f"{file} has no column {spec.target!r}, which the model predicts.{near}")
    return table.drop(columns=spec.target), table[spec.target]
