"""The findings in plain sentences, for a reviewer who is no statistician."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.review.decisions import RARE
from pellucid.review.findings import Findings
from pellucid.review.stability import Stability
from pellucid.review.validation import Validation
from pellucid.rules.cells import label_of
from pellucid.rules.wording import percent
from pellucid.spec import Spec

SHORTLIST = 0.1
N_DRIVERS = 3
RETURNING = 0.8  # a column in this share of the refits can be relied on
# How far refits move a row's chance, as a share of how far the model sets rows apart.
STABLE, FAIRLY_STABLE = 1 / 3, 2 / 3


def class_name(spec: Spec, k: int) -> str:
    return f"{spec.target} is {spec.classes[k]}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def rare_class(findings: Findings) -> int | None:
    """Of two classes, the one so rare on the held-out rows that never naming it is nearly always right."""
    sizes = findings.confusion.sum(axis=1)
    return int(sizes.argmin()) if len(sizes) == 2 and 0 < sizes.min() < RARE * sizes.sum() else None


def purpose(spec: Spec, drivers: Sequence[str]) -> str:
    """`drivers` are the columns that the model reads, the most important first."""
    if spec.positive is None:
        what = f"which of {len(spec.classes)} values {spec.target} has"
    else:
        what = f"whether {class_name(spec, spec.positive)}"
    if not drivers:
        return f"This model is to predict {what}, but uses no column, so every row gets the same answer."
    return f"This model predicts {what}, {'mainly ' * (len(drivers) > N_DRIVERS)}from {listed(drivers[:N_DRIVERS])}."


def quality(findings: Findings) -> str:
    """How good the model is beside always giving the commonest answer."""
    found, accuracy = findings.validation, findings.measures["accuracy"]
    usual, floor = found.classes[found.base_rates.mean(axis=0).argmax()], found.baseline.accuracy
    if (k := rare_class(findings)) is not None:
        rates, share = findings.rates[k], findings.confusion[k].sum() / findings.confusion.sum()
        answers = f"it answers “{found.classes[k]}” for {percent(rates.selected.value)} of rows"
        finds = f"{answers} and finds {percent(rates.sensitivity.value)}" if rates.selected.value else "it finds none"
        return (
            f"{class_name(findings.spec, k)} in only {percent(share)} of the rows that it was tried on. "
            f"{_shortlist(findings, k)}At its cut-off {finds} of the “{found.classes[k]}” rows. "
            f"Always answering “{found.classes[1 - k]}” finds none."
        )
    beside = f"right {accuracy.value:.1%} of the time, against {floor:.1%} for always answering “{usual}”"
    if accuracy.low > floor:
        return f"On rows that it had not seen, it is {beside}."
    k = int(findings.confusion.sum(axis=1).argmin())
    ranking = _shortlist(findings, k) if len(found.classes) == 2 else ""
    return f"On rows that it had not seen, it is {beside}: no clear gain. {ranking}".strip()


def _shortlist(findings: Findings, k: int) -> str:
    """What the ranking finds of a class, whatever the cut-off. Rows with equal chances are taken in proportion."""
    if not findings.measures["AUC"].low > 0.5:
        return ""
    false, true = (findings.curves[0].roc if k == findings.spec.positive else 1 - findings.curves[0].roc[::-1, ::-1]).T
    rate = findings.confusion[k].sum() / findings.confusion.sum()
    caught = float(np.interp(SHORTLIST, rate * true + (1 - rate) * false, true))
    label = findings.spec.classes[k]
    return f"The {SHORTLIST:.0%} of rows that it ranks likeliest hold {caught:.0%} of all “{label}” rows. "


@dataclass(frozen=True)
class Steadiness:
    word: str
    meaning: str
    reach: float  # how far the model sets rows apart, in chance
    unsure: list[str]  # the model's columns that many refits do without


def steadiness(spec: Spec, stability: Stability, found: Validation) -> Steadiness:
    """Judge the spread against the model's own range, since all chances of a rare class are close together."""
    leads = np.abs(found.probabilities - found.base_rates).max(axis=1)
    reach = min(2 * float(np.quantile(leads, 0.9)), 1.0)
    used = [spec.columns[column] for column in spec.network.columns]
    unsure = [label_of(column) for column in used if stability.columns.get(column.name, 1.0) < RETURNING]
    if not used:
        word, meaning = "Nothing to judge", "The model uses no column."
    elif stability.high_spread <= STABLE * reach:
        word, meaning = "Stable", "Another sample of such rows would give much the same chances."
    elif stability.high_spread <= FAIRLY_STABLE * reach:
        word, meaning = "Fairly stable", "Another sample of such rows would give some rows clearly different chances."
    else:
        word, meaning = "Unstable", "Another sample of such rows could give very different chances. More rows help."
    return Steadiness(word, meaning, reach, unsure)
