"""The price of reading: what a longer card would gain, or a model that cannot be read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from pellucid.methods.registry import estimator_for
from pellucid.review.baselines import BASELINES
from pellucid.review.validation import Study
from pellucid.spec import Spec

BUDGETS = (1, 2, 3, 5, 10, 20)


@dataclass(frozen=True)
class Price:
    """Held-out AUC on the review's own folds."""

    rule_networks: list[tuple[float, float]]  # (mean conditions, AUC)
    baselines: dict[str, float]
    sampled: bool  # they learnt from a sample of the rows, and the model from more


def price_of(
    spec: Spec, study: Study, estimator: Any, max_rows: int, n_jobs: int | None, rng: np.random.Generator
) -> Price:
    capped = study.capped(max_rows, rng)
    points: list[tuple[float, float]] = []
    has_budget = spec.scorecard and "max_conditions" in estimator.get_params()
    rules = clone(estimator) if has_budget else estimator_for("rulenet")
    for budget in BUDGETS:
        found = capped.validate(rules.set_params(max_conditions=budget), n_jobs)
        if not points or found.size > points[-1][0]:
            points.append((found.size, found.scores.auc))
        if found.size <= 0.7 * budget:
            break  # a larger budget would not be spent
    baselines = {name: capped.validate(baseline, n_jobs).scores.auc for name, baseline in BASELINES.items()}
    return Price(points, baselines, any(len(rows) > max_rows for rows, _ in study.split.parts))
