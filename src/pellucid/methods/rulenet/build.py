"""From examples to a scorecard: search on a sample, then fit whole points on every row."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.methods.rulenet import teaching
from pellucid.methods.rulenet.growth import grow
from pellucid.methods.rulenet.lines import Draft, Path
from pellucid.methods.rulenet.points import Regression
from pellucid.methods.rulenet.search import Search
from pellucid.methods.rulenet.settings import Settings
from pellucid.network.conditions import Category, Condition, Ramp, Step
from pellucid.network.scorecard import Line, Scorecard
from pellucid.table.examples import Examples
from pellucid.table.schema import BLANK
from pellucid.threads import Mapper, mapper, one_blas_thread

# Below this many cells, handing work to threads costs more than it saves.
THREAD_CELLS = 500_000
# Conditions are sought on a sample of a large table, and points are fitted on all of it.
MOST_SEARCHED, FEWEST_SEARCHED = 100_000, 10_000
SEARCH_CELLS, SEARCH_SCORES = 10_000_000, 700_000
TEACHER_SIZE = 30


def build(examples: Examples, settings: Settings, rng: np.random.Generator, n_threads: int) -> Scorecard:
    settings = settings.suited(examples)
    with one_blas_thread():
        if not examples.table.usable:
            return _scorecard(Draft.empty(examples, settings))
        # The search holds a number for each row, class and line, and goes over every cell many times.
        affordable = min(SEARCH_SCORES // examples.n_classes, SEARCH_CELLS // len(examples.table.usable))
        n_rows = settings.search_rows or min(max(affordable, FEWEST_SEARCHED), MOST_SEARCHED)
        sample = examples.sample(n_rows, rng)
        with mapper(n_threads if len(sample) * len(sample.table.usable) >= THREAD_CELLS else 1) as run:
            draft = _readable(grow(Search(sample, settings, run)))
            if settings.teaching and len(examples) <= teaching.MAX_ROWS and draft.size:
                return _scorecard(_taught(draft, rng, run))
        return _scorecard(_large_enough(draft if sample is examples else _on_all_rows(draft, examples)))


def _taught(draft: Draft, rng: np.random.Generator, run: Mapper) -> Draft:
    examples, settings = draft.fit.examples, draft.settings
    teacher = draft
    if draft.size == settings.max_conditions < TEACHER_SIZE:
        teacher = grow(Search(examples, dataclasses.replace(settings, max_conditions=TEACHER_SIZE, passes=1), run))
    if not teacher.mistakes:
        return _large_enough(draft)  # the labels hold no noise to be taught out
    lessons = teaching.taught(examples, _scorecard(teacher).network(), rng)
    pupil = _readable(grow(Search(lessons, settings, run)))
    # A greedy search can go wrong on the lessons too, so the untaught lines get their chance on them.
    untaught = Draft.of(draft.paths, lessons, settings, draft.fit.weights).solved()
    pupil = min(pupil, untaught, key=lambda found: found.fit.loss)
    # Only real rows count towards a line's least number.
    kept = _large_enough(Draft.of(pupil.paths, examples, settings, pupil.fit.weights))
    return Draft.of(kept.paths, lessons, settings, kept.fit.weights)


def _readable(draft: Draft) -> Draft:
    """Let each leaf name a category rather than its absence, or the smaller side of a number."""
    weights = draft.fit.examples.weights
    for leaf in draft.turnable:
        condition = leaf[-1]
        if isinstance(condition, Step | Ramp):
            turn = bool(draft.share(leaf) @ weights > 0.500001 * (draft.share(leaf[:-1]) @ weights))
        else:
            turn = condition.negated
        draft = draft.with_turned(leaf) if turn else draft
    return draft


def _on_all_rows(draft: Draft, examples: Examples) -> Draft:
    weights = draft.fit.weights.copy()
    # The sample may hold a rare class at more than its true rate.
    weights[:, :1] += Regression.base_rate(examples).weights - Regression.base_rate(draft.fit.examples).weights
    return Draft.of(draft.paths, examples, draft.settings, weights)


def _large_enough(draft: Draft) -> Draft:
    """Drop any line that has too few rows after all, since the search counted them by bins or on a sample."""
    least = draft.settings.min_rows
    counts = draft.settings.row_counts(draft.fit.examples) if least else None
    while counts is not None and (
        small := [leaf for leaf in draft.leaves if draft.share(leaf) @ counts < least - 1e-6]
    ):
        draft = draft.without(small[0])
    return draft


def refitted(card: Scorecard, examples: Examples, settings: Settings) -> Scorecard:
    """Fit the points of these lines anew."""
    paths = ((), *(tuple(card.lines[k].condition for k in card.path(line)) for line in range(len(card.lines))))
    with one_blas_thread():
        points = _whole_points(
            Draft.of(paths, examples, settings.suited(examples)).fit.solved(1e-3), settings
        ).T.tolist()
    lines = (dataclasses.replace(line, points=tuple(new)) for line, new in zip(card.lines, points[1:], strict=True))
    return Scorecard(tuple(points[0]), tuple(lines), card.points_to_double)


def _scorecard(draft: Draft) -> Scorecard:
    fit = draft.fit.solved(1e-3)
    points = _whole_points(fit, draft.settings)
    term = {path: k for k, path in enumerate(draft.paths)}
    # How far a line moves the scores decides its place on the page.
    means = fit.shares @ fit.examples.weights / fit.examples.weights.sum()
    impact = (np.ptp(points, axis=0) * np.sqrt(np.abs(means * (1 - means)))).round(6)

    def below(parent: Path) -> Iterator[Path]:
        for path in sorted((p for p in draft.paths[1:] if p[:-1] == parent), key=lambda p: -impact[term[p]]):
            descendants = list(below(path))
            if descendants or points[:, term[path]].any():
                yield from (path, *descendants)

    order = list(below(()))
    lines = (
        Line(
            _affirmed(p[-1], fit.examples), order.index(p[:-1]) if p[:-1] else None, tuple(points[:, term[p]].tolist())
        )
        for p in order
    )
    return Scorecard(tuple(points[:, 0].tolist()), tuple(lines), draft.settings.points_to_double)


def _whole_points(fit: Regression, settings: Settings) -> Floats:
    """Round the lines' points, refit the start to them, and round that. The result is (n_classes, n_terms)."""
    points, positive = fit.weights * settings.points_to_double / math.log(2), settings.positive
    if positive is None:
        # Only differences between classes count, so the middle class of each line can stand at zero.
        points = points - np.sort(points, axis=0)[(len(points) - 1) // 2]
    elif not positive:
        points = -points
    whole, typical = points.round(), fit.point.h @ fit.shares.T
    start = points[:, 0] + ((points - whole) * typical)[:, 1:].sum(1) / (typical[:, 0] + 1e-12)
    whole[:, 0] = (start + settings.even_points).round()
    if positive is not None:
        other = settings.even_points * np.eye(1, whole.shape[1])
        whole = np.vstack([other, whole] if positive else [whole, other])
    return whole + 0.0


def _affirmed(condition: Condition, examples: Examples) -> Condition:
    """Say "is female" for "is not male", where the column holds nothing else."""
    if not (isinstance(condition, Category) and condition.negated):
        return condition
    if len(examples.table.columns[condition.column].levels) > 2:
        return condition
    blank = condition.blank if (examples.table[condition.column] == BLANK).any() else 0.0
    return replace(condition, levels=(1 - condition.levels[0],), negated=False, blank=blank)
