"""Bring the decoded JSON of an older model file up to the present format, one format at a time.

The tree has not been checked yet. A step passes over what it does not recognise, and the decoder then refuses it.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

Tree: TypeAlias = dict[str, Any]


def migrated(tree: Tree) -> Tree:
    while step := _STEPS.get(tree["format"]):
        step(tree)
        tree["format"] += 1
    return tree


def _from_1(tree: Tree) -> None:
    """Format 1 read two-digit years in any date column whose order of day and month it knew."""
    columns = tree.get("columns")
    for column in columns if isinstance(columns, list) else ():
        match column:
            case {"kind": "date", "date_order": "dmy" | "mdy"}:
                column["short_years"] = True


_STEPS: dict[int, Callable[[Tree], None]] = {1: _from_1}
