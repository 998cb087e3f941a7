"""Bring the decoded JSON of an older model file up to the present format, one format at a time.

The tree has not been checked yet. A step passes over what it does not recognise, and the decoder then refuses it.
"""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec

from pellucid.network.activations import Piecewise

Tree: TypeAlias = dict[str, Any]

_MEMBER = re.compile(r"(?P<name>.*): (?P<size>\d[\d,]*) conditions?(?P<dropped>, dropped)?", re.DOTALL)


def migrated(tree: Tree) -> Tree:
    while step := _STEPS.get(tree["format"]):
        step(tree)
        tree["format"] += 1
    return tree


def _from_1(tree: Tree) -> None:
    _mark_short_years(tree)
    match tree:
        case {"network": {"nodes": list(nodes)}}:
            nodes[:] = map(_typed, nodes)
    match tree:
        case {"outline": list(lines)}:
            tree["outline"] = _outline(lines) if lines else None
    match tree:
        case {"recipe": {"method": "fuzzy"}}:
            tree["fuzzy_sets"] = True


def _mark_short_years(tree: Tree) -> None:
    """Format 1 read two-digit years in any date column whose order of day and month it knew."""
    columns = tree.get("columns")
    for column in columns if isinstance(columns, list) else ():
        match column:
            case {"kind": "date", "date_order": "dmy" | "mdy"}:
                column["short_years"] = True


def _outline(lines: list[Any]) -> Tree:
    """Format 1 held a committee's summary as printed: a line for each member, and then the combiner's."""
    members = []
    for line in lines:
        if not (isinstance(line, str) and (found := _MEMBER.fullmatch(line))):
            break
        size = int(found["size"].replace(",", ""))
        members.append({"name": found["name"], "size": size, "dropped": bool(found["dropped"])})
    return {"members": members, "combiner": lines[len(members) :]}


def _typed(node: Any) -> Any:
    """Format 1 wrote a step or a ramp as a number whose activation goes between 0 and 1, and a code as a blank."""
    match node:
        case {"type": "blank", "code": None, **rest}:
            return {"type": "blank", **rest}
        case {"type": "blank", "code": _}:
            return node | {"type": "code"}
        case {"type": "number", "activation": dict(activation), **rest}:
            in_own_units = (rest.pop("center", 0), rest.pop("scale", 1)) == (0, 1)
            if in_own_units and (condition := _step_or_ramp(activation)):
                return rest | condition
    return node


def _step_or_ramp(activation: Tree) -> Tree | None:
    try:
        shape = msgspec.convert(activation, Piecewise)
    except msgspec.ValidationError:
        return None
    if shape.slope_before or shape.slope_after:
        return None
    first, last = shape.knots[0], shape.knots[-1]
    match [height for knot in shape.knots for height in (knot.before, knot.after)]:
        case [0, 1] | [1, 0]:
            return {"type": "step", "cut": first.x, "above": first.after == 1, "closed": first.closed}
        case [0, 0, 1, 1]:
            return {"type": "ramp", "zero": first.x, "full": last.x}
        case [1, 1, 0, 0]:
            return {"type": "ramp", "zero": last.x, "full": first.x}
    return None


_STEPS: dict[int, Callable[[Tree], None]] = {1: _from_1}
