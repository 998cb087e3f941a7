"""The account of one row: the lines that applied, the score that they add up to, and the main reasons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.network import scoring
from pellucid.network.scorecard import Scorecard
from pellucid.rules import wording
from pellucid.rules.changes import Change, smallest_change, value_text
from pellucid.rules.page import Rule, Rules
from pellucid.rules.points import decision, points_page
from pellucid.rules.reasons import NOT_ADDITIVE, Explainer
from pellucid.spec import Spec
from pellucid.table.schema import Label, Table


@dataclass(frozen=True, repr=False)
class Account(Rules):
    """A page for one row. Its points are rounded in print, and exact in `to_frame`."""

    prediction: Label
    chances: dict[Label, float]
    reasons: tuple[tuple[str, float], ...]  # with their points, the strongest first
    change: Change | None


def account(
    spec: Spec, row: Table, changeable: Sequence[str] | str = (), outcome: object = None, reasons: int = 3
) -> Account:
    explainer = Explainer(spec, outcome)
    prediction = spec.classes[scoring.winners(spec.network, row, spec.handicaps)[0]]
    chances = dict(zip(spec.classes, scoring.probabilities(spec.network, row)[0].tolist(), strict=True))
    pushes, (towards,), (against,) = explainer.pushes(row)
    contest = f"{spec.classes[towards]} rather than {spec.classes[against]}"
    cells = [values[0] for values in explainer.columns(row, reasons).values()]
    main = tuple(
        (name, float(points)) for name, points in zip(cells[::2], cells[1::2], strict=True) if name is not None
    )

    legend = [f"Chances: {', '.join(f'{label} {chance:.1%}' for label, chance in chances.items())}. {decision(spec)}"]
    if explainer.card:
        headings, lines = _applied(spec, explainer.card, row)
        listed = ", ".join(f"{name} ({_points(points)})" for name, points in main) or "none"
        legend.append(f"Main reasons for {contest}, in points beyond the average training row's: {listed}.")
    else:
        headings, lines = ("value", "reference", "points"), _effects(explainer, row, pushes[0].tolist())
        legend.append(f"Points count for {contest}. {NOT_ADDITIVE}")
    change = smallest_change(spec, row, changeable, outcome) if len(changeable) else None
    if len(changeable):
        names = changeable if isinstance(changeable, str) else ", ".join(changeable)
        goal = "changes the prediction" if outcome is None else f"gives {spec.classes[towards]}"
        legend.append(str(change or f"No change to {names} within the training range {goal}."))
    title = f"Prediction: {spec.target} = {prediction}"
    return Account(title, headings, tuple(lines), tuple(legend), prediction, chances, main, change)


def _applied(spec: Spec, card: Scorecard, row: Table) -> tuple[tuple[str, ...], list[Rule]]:
    """The model's page, cut down to the lines with a share in this row."""
    page = points_page(spec, card)
    keys = [key for key in page.lines[0].data if key.startswith("points")]
    shares = [1.0, *scoring.node_values(spec.network, row, card.nodes())[0].tolist()]
    columns = [line.condition.column for line in card.lines]
    values = ["", *(value_text(row[k][0], spec.columns[k]) for k in columns)]
    lines = []
    for rule, share, value in zip(page.lines, shares, values, strict=True):
        if share:
            points = {key: share * rule.data[key] for key in keys}
            data = {key: rule.data[key] for key in ("line", "name", "column")} | {"value": value, "share": share}
            cells = (value, f"{share:.3g}" if rule.data["line"] else "", *map(_points, points.values()))
            lines.append(Rule(rule.text, rule.depth, cells, data | points))
    totals = {key: sum(line.data[key] for line in lines) for key in keys}
    data = {"line": -1, "name": "score", "column": "", "value": "", "share": np.nan} | totals
    lines.append(Rule("Score", 0, ("", "", *map(_points, totals.values())), data))
    return ("value", "share", *(key.removeprefix("points_") for key in keys)), lines


def _effects(explainer: Explainer, row: Table, pushes: Iterable[float]) -> list[Rule]:
    lines = []
    for summary, push in sorted(zip(explainer.summaries, pushes, strict=True), key=lambda pair: -pair[1]):
        column = row.columns[summary.column]
        value, reference = value_text(row[summary.column][0], column), value_text(summary.reference, column)
        data = {"column": column.name, "value": value, "reference": reference, "points": push}
        lines.append(Rule(column.name, 0, (value, reference, _points(push)), data))
    return lines


def _points(points: float) -> str:
    return wording.signed(round(points, 2) or float(f"{points:.1g}"))
