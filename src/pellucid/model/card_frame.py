"""A card as a table that people edit. `card_reading` reads it back."""

from typing import Any

import numpy as np
import pandas as pd

from pellucid.rules.cells import cell_text, guard_text
from pellucid.scorecard.blocks import blocks_of
from pellucid.scorecard.card import Scorecard
from pellucid.scorecard.editing import PRINTED_DECIMALS
from pellucid.spec import Spec

START = "start"


def points_columns(spec: Spec) -> dict[int, tuple[str, str]]:
    """For each class that has points, the names of its two columns."""
    endings = {k: "" if spec.positive is not None else f"_{spec.classes[k]}" for k in spec.scored}
    return {k: (f"points{ending}", f"points_to{ending}") for k, ending in endings.items()}


def card_frame(spec: Spec, card: Scorecard) -> pd.DataFrame:
    """Cuts and values are written as words, which a spreadsheet will neither round nor take for dates."""

    def figures(points: tuple[float, ...], points_to: tuple[float, ...], counts: tuple[float, ...]) -> dict[str, Any]:
        found = {
            name: round(ends[k], PRINTED_DECIMALS)
            for k, names in points_columns(spec).items()
            for name, ends in zip(names, (points, points_to), strict=True)
        }
        found["rows"] = round(sum(counts), 6) if counts else np.nan
        if spec.positive is not None:
            found["rate"] = round(counts[spec.positive] / sum(counts), 4) if sum(counts) else np.nan
        return found

    texts = dict.fromkeys(("label", "reason_code", "reason"), "")
    start = {"when": "", "column": "", "values": START, "shape": "flat"}
    rows = [start | figures(card.start, card.start, spec.class_rows) | texts]
    for block in blocks_of(card, spec.columns):
        column = spec.columns[block.column]
        rows += (
            {"when": guard_text(block.guard, spec.columns), "column": column.name}
            | {
                "values": cell_text(row.cell, column, for_sheet=True),
                "shape": "slope" if row.cell.kind == "slope" else "flat",
            }
            | figures(row.points, row.points_to, row.entry.rows)
            | {"label": column.label, "reason_code": row.entry.reason_code, "reason": row.entry.reason}
            for row in block.rows
        )
    return pd.DataFrame(rows)
