"""What every page says of its model: its subject, how a total becomes a chance and a decision, and its history."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pellucid.errors import counted
from pellucid.network.conditions import Ramp
from pellucid.rules import wording
from pellucid.scorecard.blocks import Block
from pellucid.scorecard.card import Scorecard
from pellucid.spec import Spec

_MOST_MARKS = 10
_MOST_BEDSIDE_MARKS = 40
_SURE = 10  # doublings of the odds, past which a key would only repeat itself
_BY_HAND = ("with_card", "drop_line")


def subject(spec: Spec) -> str:
    return spec.target if spec.positive is None else f"{spec.target} = {spec.classes[spec.positive]}"


def title(spec: Spec) -> str:
    return f"{subject(spec)}   ({counted(round(sum(spec.class_rows)), 'row')}, {counted(spec.size, 'condition')})"


def rate_heading(spec: Spec) -> str:
    return "mean chance" if spec.imitates else f"% {spec.classes[spec.positive or 0]}"


def decision(spec: Spec) -> str:
    if spec.positive is None and spec.costs:
        costs = ", ".join(f"{label} {wording.number(x)}" for label, x in zip(spec.classes, spec.costs, strict=True))
        return f"The prediction is the class whose chance times its weight is highest. The weights are {costs}."
    if spec.positive is None:
        best = "most points" if spec.scorecard else "highest chance"
        return f"The prediction is the class with the {best}; in a tie, the first of them."
    yes, no = spec.classes[spec.positive], spec.classes[1 - spec.positive]
    relation, chance = "over" if spec.positive else "at least", wording.number(round(100 * spec.cutoff, 10))
    if not (card := spec.scorecard):
        return f"The prediction is {yes} where that chance is {relation} {chance}%, and otherwise {no}."
    if spec.cutoff_score is not None:
        return f"Predict {yes} from a total of {wording.number(spec.cutoff_score)} up, and otherwise {no}."
    exact = card.start[1 - spec.positive] + spec.handicaps[spec.positive]
    points = (x for own in (card.start[spec.positive :][:1], *(line.points for line in card.lines)) for x in own)
    if not any(isinstance(line.condition, Ramp) for line in card.lines) and not any(x % 1 for x in points):
        least = math.floor(exact + 1e-9) + 1 if spec.positive else math.ceil(exact - 1e-9)
        reached = "over" if spec.positive else "of at least"
        chance = chance if len(chance) < 8 else f"about {100 * spec.cutoff:.4g}"  # the total is the exact rule here
        return f"Predict {yes} from a total of {least} up (a chance {reached} {chance}%), and otherwise {no}."
    total = wording.number(round(exact, 2))
    if abs(exact - round(exact, 2)) > 1e-9:
        return f"Predict {yes} if the chance is {relation} {chance}% (a total of about {total}), and otherwise {no}."
    return f"Predict {yes} if the total is {relation} {total} (a chance of {chance}%), and otherwise {no}."


def chance_formula(spec: Spec, card: Scorecard) -> str:
    doubling = wording.number(card.points_to_double)
    if spec.positive is None:
        return f"A class's chance is 2^(its total / {doubling}), divided by the sum of that for all classes."
    even = card.start[1 - spec.positive]
    formula = f"Chance = 1 / (1 + 2^({f'({wording.number(even)} - total)' if even else '-total'} / {doubling}))."
    if card.base_odds == 1:
        return formula
    base = wording.number(round(even + card.points_to_double * math.log2(card.base_odds), 1))
    return f"{base} is odds of {wording.number(card.base_odds)} to 1. {formula}"


def history(spec: Spec) -> Iterator[str]:
    """Say what was done to the model after its fit, and what its method has to say."""
    verbs = [edit.verb for edit in spec.recipe.edits]
    if spec.imitates:
        yield f"This model imitates {spec.imitates}. It did not learn from true outcomes, so it shares any mistakes."
        if spec.positive is not None:
            yield f'"{rate_heading(spec)}" is the average of the imitated chances, not how often the outcome happened.'
    if any(verb in _BY_HAND for verb in verbs):
        refitted = [verb for verb in verbs if verb in (*_BY_HAND, "refit")][-1] == "refit"
        yield "Edited by hand" + (", and its points were then refitted." if refitted else ".")
    elif "refit" in verbs:
        yield "The points were refitted on these rows, with the conditions of an earlier fit."
    if "with_base_rate" in verbs and spec.base_rates:
        rates = zip(spec.classes, spec.base_rates, strict=True)
        stated = ", ".join(f"{label} {wording.number(round(100 * rate, 8))}%" for label, rate in rates)
        yield f"The chances are corrected to these base rates: {stated}."
    yield from spec.remarks


def key(spec: Spec, card: Scorecard, blocks: Sequence[Block]) -> Iterator[tuple[str, str]]:
    """Give round totals over the span that occurs, with their chances."""
    if spec.positive is None:
        return
    k, even, doubling = spec.positive, card.start[1 - spec.positive], card.points_to_double
    ends = [[0.0] * bool(b.guard) + [x for row in b.rows for x in (row.points[k], row.points_to[k])] for b in blocks]
    bounds = card.start[k] + sum(map(min, ends)), card.start[k] + sum(map(max, ends))
    low, high = np.clip(
        bounds if card.max_points else card.totals or bounds, even - _SURE * doubling, even + _SURE * doubling
    )
    if card.max_points:
        low, high = bounds
        step = math.ceil((high - low + 1) / _MOST_BEDSIDE_MARKS)
    else:
        steps = (factor * 10**power for power in range(10) for factor in (1, 2, 4, 5))
        step = next((step for step in steps if high - low <= step * (_MOST_MARKS - 2) and 4 * step >= doubling), 10**10)
    for total in range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step) if blocks else ():
        chance = 1 / (1 + 2 ** float(np.clip((even - total) / doubling, -1000, 1000)))
        yield wording.number(total) if even else wording.signed(total), wording.percent(chance)
