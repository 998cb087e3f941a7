"""The second view of a rule network: numbered IF lines, which `drop_line` and `rename` speak of."""

import math
from typing import Any

from pellucid.network.conditions import Blank, Category, Ramp, Step
from pellucid.rules import wording
from pellucid.rules.page import NarrowRules, Rule, Rules
from pellucid.rules.scale import chance_formula, decision, history, rate_heading, title
from pellucid.scorecard.card import Scorecard
from pellucid.spec import Spec

_START = {"line": 0, "parent": 0, "name": "start", "column": "", "condition": "", "if_blank": math.nan}


def lines_page(spec: Spec, card: Scorecard) -> Rules:
    alone = spec.positive is not None
    headings = ["line", *(["points"] if alone else map(str, spec.classes)), "rows"]
    if spec.positive is not None:
        headings.append(rate_heading(spec))

    def rule(text: str, depth: int, points: tuple[float, ...], rows: tuple[float, ...], **data: Any) -> Rule:
        total = sum(rows) if rows else math.nan
        cells = [
            str(data["line"] or ""),
            *(wording.signed(points[k]) for k in spec.scored),
            f"{total:,.0f}" * bool(rows),
        ]
        data |= {"points" if alone else f"points_{spec.classes[k]}": points[k] for k in spec.scored} | {"rows": total}
        if spec.positive is not None:
            data["rate"] = rows[spec.positive] / total if total > 0 else math.nan
            cells.append(wording.percent(data["rate"]) if total > 0 else "")
        return Rule(text, depth, tuple(cells), data)

    lines = [rule("Start at", 0, card.start, spec.class_rows, **_START)]
    for index, line in enumerate(card.lines):
        depth, condition = len(card.paths[index]) - 1, _condition_text(spec, card, index)
        lines.append(
            rule(
                f"{'AND' if depth else 'IF'} {condition}" + (f"  [{line.name}]" if line.name else ""),
                depth,
                line.points,
                line.rows,
                line=index + 1,
                parent=0 if line.parent is None else line.parent + 1,
                name=line_name(spec, card, index),
                column=spec.columns[line.condition.column].name,
                condition=condition,
                if_blank=line.condition.if_blank,
            )
        )
    return NarrowRules(title(spec), tuple(headings), tuple(lines), (*_legend(spec, card), *history(spec)), 2)


def line_name(spec: Spec, card: Scorecard, index: int) -> str:
    """The user's name for a line, or else its conditions from the top down."""
    return card.lines[index].name or " AND ".join(wording.condition_text(t, spec.columns) for t in card.paths[index])


def _condition_text(spec: Spec, card: Scorecard, index: int) -> str:
    line = card.lines[index]
    test, column = line.condition, spec.columns[line.condition.column]
    text = wording.condition_text(test, spec.columns)
    if isinstance(test, Ramp) and spec.positive is not None and (points := line.points[spec.positive]):
        full, zero = (wording.cell(x, column) for x in (test.full, test.zero))
        reach = f"from {full} on" if test.full > test.zero else f"up to {full}"
        text = f"{column.name}: {wording.signed(points)} {reach}, fading to 0 at {zero}"
    if isinstance(test, Step | Ramp | Category) and test.blank:
        text += ", or blank" if test.blank == 1 else f" (a blank gets {wording.number(test.blank)} of the points)"
    return text


def _legend(spec: Spec, card: Scorecard) -> list[str]:
    how = "Add to the start the points of each line that applies. A blank passes no test unless the line says so."
    if any(line.parent is not None for line in card.lines):
        how += " An AND line applies only as far as the line that it stands under does."
    if any(isinstance(line.condition, Ramp) for line in card.lines):
        how += " Points fade in a straight line."
    tests = [line.condition for line in card.lines if not isinstance(line.condition, Blank)]
    return [how, *wording.special_codes(tests, spec.columns), f"{chance_formula(spec, card)} {decision(spec)}"]
