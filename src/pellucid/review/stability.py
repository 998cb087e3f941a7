"""How much of a model returns when it is fitted again on bootstrap samples."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pellucid.arrays import Floats, Ints
from pellucid.review.validation import Study
from pellucid.scorecard.blocks import blocks_of
from pellucid.spec import Spec

PROBED_ROWS = 1_000
MAX_COLUMNS = 40


@dataclass(frozen=True)
class Stability:
    n_refits: int
    columns: dict[str, float]  # the share of refits that use each, the commonest first
    blocks: list[float]  # for each block of a card, the share with a block on the same columns, at any cuts
    # A row's spread is the width of the middle 90% of its chances of the class that it most often gets.
    median_spread: float
    high_spread: float  # nine rows in ten have less
    agreement: float  # how often a refit gives a row its commonest prediction


def stability(
    spec: Spec, study: Study, estimator: Any, n_refits: int, max_rows: int, n_jobs: int | None, rng: np.random.Generator
) -> Stability:
    n_rows = len(study.table)
    probes = study.table.iloc[np.sort(rng.choice(n_rows, min(n_rows, PROBED_ROWS), replace=False))]
    units = np.arange(n_rows) if study.groups is None else study.groups

    def samples() -> Iterator[tuple[Ints, Floats, Any]]:
        n_units = int(units.max()) + 1
        for _ in range(n_refits):
            drawn = rng.integers(n_units, size=max(1, round(n_units * min(1, max_rows / n_rows))))
            repeats = np.bincount(drawn, minlength=n_units)[units]
            yield np.flatnonzero(repeats), repeats[repeats > 0].astype(float), probes

    fits = study.run(estimator, spec.recipe.edits, samples(), n_refits, n_jobs, "Refitting")
    specs = [other for other, _ in fits if other is not None]
    columns = Counter(dict.fromkeys((spec.columns[column].name for column in spec.network.columns), 0))
    columns.update(other.columns[column].name for other in specs for column in other.network.columns)
    returned = Counter(key for other in specs for key in {key for key, scores in _blocks(other) if scores})
    chances, answers = np.array([p.probabilities for _, p in fits]), np.array([p.predicted for _, p in fits])
    usual = np.eye(chances.shape[2])[answers].sum(axis=0).argmax(axis=1)
    spreads = np.ptp(np.quantile(chances[:, np.arange(len(usual)), usual], [0.05, 0.95], axis=0), axis=0)
    return Stability(
        n_refits=n_refits,
        columns={name: count / n_refits for name, count in columns.most_common(MAX_COLUMNS)},
        blocks=[returned[key] / n_refits for key, _ in _blocks(spec)],
        median_spread=float(np.median(spreads)),
        high_spread=float(np.quantile(spreads, 0.9)),
        agreement=float((answers == usual).mean()),
    )


def _blocks(spec: Spec) -> Iterator[tuple[frozenset[str], bool]]:
    """Name each block by its column and those that it stands under, and tell whether more than a free line scores."""
    if (card := spec.scorecard) is None:
        return
    for block in blocks_of(card, spec.columns):
        names = frozenset(spec.columns[test.column].name for test in card.paths[block.lines[0]])
        yield names, any(any(card.lines[line].points) for line in block.lines if line not in card.free_lines)
