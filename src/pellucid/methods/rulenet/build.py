"""From examples to a scorecard: search on a sample, then fit whole points on every row."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.methods.rulenet import teaching
from pellucid.methods.rulenet.growth import grow
from pellucid.methods.rulenet.lines import Draft
from pellucid.methods.rulenet.search import Search
from pellucid.methods.rulenet.settings import Settings
from pellucid.network.conditions import Category, Condition, Ramp, Step
from pellucid.scorecard.card import Scorecard
from pellucid.table.examples import Examples
from pellucid.threads import Mapper, mapper, one_blas_thread
from pellucid.training.card_points import with_points
from pellucid.training.regression import Regression

# Below this many cells, handing work to threads costs more than it saves.
THREAD_CELLS = 500_000
# Conditions are sought on a sample of a large table, and points are fitted on all of it.
MOST_SEARCHED, FEWEST_SEARCHED = 100_000, 10_000
SEARCH_CELLS, SEARCH_SCORES = 10_000_000, 700_000
TEACHER_SIZE = 30


def build(examples: Examples, settings: Settings, rng: np.random.Generator, n_threads: int) -> Scorecard:
    settings = settings.suited()
    with one_blas_thread():
        if not examples.table.usable:
            return with_points((), examples, settings.pointing)
        # The search holds a number for each row, class and line, and goes over every cell many times.
        affordable = min(SEARCH_SCORES // examples.n_classes, SEARCH_CELLS // len(examples.table.usable))
        n_rows = settings.search_rows or min(max(affordable, FEWEST_SEARCHED), MOST_SEARCHED)
        sample = examples.sample(n_rows, rng)
        with mapper(n_threads if len(sample) * len(sample.table.usable) >= THREAD_CELLS else 1) as run:
            draft = _readable(grow(Search(sample, settings, run)))
            if settings.teaching and len(examples) <= teaching.MAX_ROWS and draft.size:
                taught = _taught(draft, rng, run)
                return _scorecard(taught, taught.fit.examples, examples)
        return _scorecard(
            _large_enough(_on_all_rows(draft, examples)) if settings.min_rows else draft, examples, examples
        )


def _taught(draft: Draft, rng: np.random.Generator, run: Mapper) -> Draft:
    examples, settings = draft.fit.examples, draft.settings
    teacher = draft
    if draft.size == settings.max_conditions < TEACHER_SIZE:
        teacher = grow(Search(examples, dataclasses.replace(settings, max_conditions=TEACHER_SIZE, passes=1), run))
    if not teacher.mistakes:
        return _large_enough(draft)  # the labels hold no noise to be taught out
    lessons = teaching.taught(examples, _scorecard(teacher, examples, examples).network, rng)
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
        if isinstance(condition, Step | Ramp) or (isinstance(condition, Category) and condition.ordered):
            turn = bool(draft.share(leaf) @ weights > 0.500001 * (draft.share(leaf[:-1]) @ weights))
        else:
            turn = condition.negated
        draft = draft.with_turned(leaf) if turn else draft
    return draft


def _on_all_rows(draft: Draft, examples: Examples) -> Draft:
    return Draft.of(draft.paths, examples, draft.settings, _weights_for(draft, examples))


def _weights_for(draft: Draft, examples: Examples) -> Floats:
    weights = draft.fit.weights.copy()
    # The sample may hold a rare class at more than its true rate.
    weights[:, :1] += Regression.base_rate(examples).weights - Regression.base_rate(draft.fit.examples).weights
    return weights


def _large_enough(draft: Draft) -> Draft:
    """Drop any line that has too few rows after all, since the search counted them by bins or on a sample."""
    least = draft.settings.min_rows
    counts = draft.settings.row_counts(draft.fit.examples) if least else None
    while counts is not None and (
        small := [leaf for leaf in draft.leaves if draft.share(leaf) @ counts < least - 1e-6]
    ):
        draft = draft.without(small[0])
    return draft


def _scorecard(draft: Draft, examples: Examples, real: Examples) -> Scorecard:
    paths = [tuple(_affirmed(test, real) for test in path) for path in draft.paths]
    warm = dict(zip(paths, _weights_for(draft, examples).T, strict=True))
    return with_points(
        list(warm)[1:], examples, draft.settings.pointing, warm, real.weights.sum() / examples.weights.sum()
    )


def _affirmed(condition: Condition, examples: Examples) -> Condition:
    """Say "is female" for "is not male", where the column holds nothing else; likewise for a cut in an order."""
    if not (isinstance(condition, Category) and condition.negated):
        return condition
    levels = range(len(examples.table.columns[condition.column].levels))
    if len(levels) > 2 and not condition.ordered:
        return condition
    return replace(condition, levels=tuple(k for k in levels if k not in condition.levels), negated=False)
