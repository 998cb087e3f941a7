"""Stage 1: fit each member once for the committee, and once for each fold so that the combiner sees honest outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from joblib import Parallel, delayed

from pellucid.arrays import Floats, Ints
from pellucid.errors import PellucidError
from pellucid.network import scoring
from pellucid.network.graph import Network
from pellucid.progress import track
from pellucid.scorecard.card import Scorecard
from pellucid.table.examples import Examples, sole_sources, stratified_folds
from pellucid.threads import one_blas_thread
from pellucid.training.genetic import is_past

Builder: TypeAlias = Callable[[Examples, np.random.Generator], Network | Scorecard]


class Member(Protocol):
    @property
    def name(self) -> str: ...

    def fit(self, rows: Ints, rng: np.random.Generator) -> Any: ...

    def supports(self, fitted: Any, rows: Ints) -> Floats:
        """Its support for each class, of shape (n_rows, n_classes)."""


@dataclass(frozen=True)
class NetworkMember:
    name: str
    build: Builder
    examples: Examples

    def fit(self, rows: Ints, rng: np.random.Generator) -> Network | Scorecard:
        return self.build(self.examples.take(rows), rng)

    def supports(self, fitted: Network | Scorecard, rows: Ints) -> Floats:
        return scoring.probabilities(fitted.network, self.examples.table.take(rows))


@dataclass(frozen=True)
class Pool:
    members: list[Member]
    fitted: list[Any]  # on all the rows
    rows: Ints  # those that were held out in some fold
    supports: Floats  # (n_rows, n_members, n_classes), each from a fit that did not see its row


def fit_pool(
    members: Sequence[Member],
    examples: Examples,
    n_folds: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    deadline: float | None,
) -> Pool:
    """Past the deadline no further member is begun, and one that lacks a fold is left out. The first always runs."""
    y, groups = examples.y, examples.groups
    folds = stratified_folds(y, n_folds, rng, groups)
    # A class's only row, or group, stays in every training part.
    folds = np.where(sole_sources(y, folds, groups), -1, folds)
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds[folds >= 0])]
    if not held_out:
        raise PellucidError("Every class has a single row or group, so none can judge the members. Give more rows.")
    parts = [*held_out, None]
    # Seeds are drawn here, so the result does not depend on who runs which job.
    seeds = rng.integers(2**63, size=(len(members), len(parts)))
    jobs = (
        delayed(_run)(member, len(y), part, seeds[m, p], deadline if m else None)
        for m, member in enumerate(members)
        for p, part in enumerate(parts)
    )
    done = Parallel(n_jobs, return_as="generator", batch_size=1)(jobs)
    results = list(track(done, "Fitting members", seeds.size))
    by_member = (results[start : start + len(parts)] for start in range(0, len(results), len(parts)))
    whole = [
        (member, found) for member, found in zip(members, by_member, strict=True) if all(x is not None for x in found)
    ]
    supports = np.stack([np.concatenate(found[:-1]) for _, found in whole], axis=1)
    return Pool([member for member, _ in whole], [found[-1] for _, found in whole], np.concatenate(held_out), supports)


def _run(member: Member, n_rows: int, held_out: Ints | None, seed: int, deadline: float | None) -> Any:
    """Give the supports for the held-out rows or, where there are none, the fitted member."""
    if is_past(deadline):
        return None
    try:
        with one_blas_thread():
            rows = np.arange(n_rows) if held_out is None else np.delete(np.arange(n_rows), held_out)
            fitted = member.fit(rows, np.random.default_rng(seed))
            return fitted if held_out is None else member.supports(fitted, held_out)
    except Exception as error:
        raise PellucidError(f"The member {member.name!r} failed with {type(error).__name__}: {error}") from error
