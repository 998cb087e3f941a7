"""The page of a rule network: a line of points for each condition."""

from typing import Any

from pellucid.errors import counted
from pellucid.network.conditions import Ramp
from pellucid.network.scorecard import Scorecard
from pellucid.rules import wording
from pellucid.rules.page import Rule, Rules
from pellucid.spec import Spec


def points_page(spec: Spec, card: Scorecard) -> Rules:
    shown = scored_classes(spec, card)
    alone = len(shown) == 1
    headings = ["if blank", *(["points"] if alone else map(str, spec.classes)), "rows"]
    if spec.positive is not None:
        headings.append(f"% {spec.classes[spec.positive]}")

    def rule(
        text: str, depth: int, blank: str, points: tuple[float, ...], rows: tuple[float, ...], **data: Any
    ) -> Rule:
        total = sum(rows)
        cells = [blank, *(wording.signed(points[k]) for k in shown), f"{total:,.0f}" if rows else ""]
        data |= {"points" if alone else f"points_{spec.classes[k]}": points[k] for k in shown} | {"rows": total}
        if spec.positive is not None:
            data["rate"] = rows[spec.positive] / total if total else float("nan")
            cells.append(f"{data['rate']:.0%}" if total else "")
        return Rule(text, depth, tuple(cells), data)

    lines = [rule("Start at", 0, "", card.start, spec.class_rows, **_START)]
    for index, line in enumerate(card.lines):
        depth = len(card.path(index)) - 1
        condition = wording.condition_text(line.condition, spec.columns)
        blank = line.condition.if_blank
        lines.append(
            rule(
                f"{'AND' if depth else 'IF'} {condition}" + (f"  [{line.name}]" if line.name else ""),
                depth,
                wording.share(blank),
                line.points,
                spec.line_rows[index] if index < len(spec.line_rows) else (),
                line=index + 1,
                parent=0 if line.parent is None else line.parent + 1,
                name=line_name(spec, card, index),
                column=spec.columns[line.condition.column].name,
                condition=condition,
                if_blank=blank,
            )
        )
    return Rules(title(spec, card.size), tuple(headings), tuple(lines), (*spec.remarks, *_legend(spec, card, alone)))


_START = {"line": 0, "parent": 0, "name": "start", "column": "", "condition": "", "if_blank": float("nan")}


def scored_classes(spec: Spec, card: Scorecard) -> list[int]:
    """With two classes only the positive one has points, and the other stays at its start."""
    if spec.positive is not None and not any(line.points[1 - spec.positive] for line in card.lines):
        return [spec.positive]
    return list(range(len(spec.classes)))


def line_name(spec: Spec, card: Scorecard, index: int) -> str:
    """The user's name for a line, or else its conditions from the top down."""
    conditions = (wording.condition_text(card.lines[k].condition, spec.columns) for k in card.path(index))
    return card.lines[index].name or " AND ".join(conditions)


def subject(spec: Spec) -> str:
    return spec.target if spec.positive is None else f"{spec.target} = {spec.classes[spec.positive]}"


def title(spec: Spec, size: int) -> str:
    return f"{subject(spec)}   ({counted(round(sum(spec.class_rows)), 'row')}, {counted(size, 'condition')})"


def decision(spec: Spec) -> str:
    if spec.positive is None:
        return "The prediction is the class with the highest chance; in a tie, the first of them."
    relation = "over" if spec.positive else "at least"
    return (
        f"The prediction is {spec.classes[spec.positive]} where that chance is {relation} "
        f"{wording.number(round(100 * spec.cutoff, 10))}%, and otherwise {spec.classes[1 - spec.positive]}."
    )


def _legend(spec: Spec, card: Scorecard, alone: bool) -> list[str]:
    doubling = wording.number(card.points_to_double)
    legend = []
    if not card.lines:
        legend.append("No rule found: no column tells the classes apart better than chance, so all get the base rate.")
    else:
        legend.append("Add to the start the points of each line that applies.")
        if any(line.parent is not None for line in card.lines):
            legend[0] += (
                " An AND line applies only as far as the line that it stands under does: multiply their shares."
            )
        if any(isinstance(line.condition, Ramp) for line in card.lines):
            legend[0] += (
                " Between its two ends a high or low condition applies in part, along a straight line,"
                " and its points and rows count by that share."
            )
        legend[0] += ' "If blank" is the condition\'s share for an empty cell.'
    if alone and spec.positive is not None:
        even = card.start[1 - spec.positive]
        steps = (round(even + k * card.points_to_double, 6) for k in _MARKS)
        marks = ", ".join(f"{wording.signed(at)}: {1 / (1 + 2.0**-k):.0%}" for at, k in zip(steps, _MARKS, strict=True))
        behind = f"({wording.number(even)} - points)" if even else "-points"
        chance = f"1 / (1 + 2^({behind} / {doubling}))"
        legend.append(f"The chance of {spec.classes[spec.positive]} is {chance}. Points to chance: {marks}.")
    else:
        legend.append(
            f"Each class has its own points. Its chance is 2^(points / {doubling}) over the sum for all classes."
        )
    return [*legend, *wording.special_codes(spec.network, spec.columns), decision(spec)]


_MARKS = (-4, -2, 0, 2, 4)
