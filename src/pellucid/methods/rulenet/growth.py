"""Overgrow a rule network, prune it to its budget, and swap leaves for better ones."""

import math

import numpy as np
from scipy.special import chdtri

from pellucid.methods.rulenet.exact import exact_cover
from pellucid.methods.rulenet.lines import Draft
from pellucid.methods.rulenet.overlaps import disjoint
from pellucid.methods.rulenet.pairs import Pairs
from pellucid.methods.rulenet.search import Search
from pellucid.methods.rulenet.sharpening import sharpened
from pellucid.network.scoring import input_values
from pellucid.progress import advance, track
from pellucid.scorecard.card import Path

# The share of tables of pure noise on which a rule may be reported.
FALSE_ALARMS = 0.02
CUTS_PER_COLUMN = 12  # neighbouring cuts are alike, so a column's many cuts amount to about this many tests


def grow(search: Search) -> Draft:
    settings = search.settings
    draft, budget = _pruned(_overgrown(search), settings.max_conditions), settings.max_conditions
    for _ in range(settings.passes):
        draft = start = sharpened(draft)
        leaves = sorted(worth := draft.worth(), key=worth.__getitem__)
        for leaf in track(leaves, "Improving rules", len(leaves)):
            if leaf in draft.leaves:
                other = _extended(search, draft.without(leaf).solved(), leaf)
                draft = other if other and other.cost < draft.cost - 0.1 else draft
        draft = _pruned(draft, budget)
        if draft is start:
            break
    return exact_cover(draft, search.bins)


def _overgrown(search: Search) -> Draft:
    """Add lines while they pay, to well past the budget. Give no line at all if they could be noise."""
    settings = search.settings
    draft = empty = Draft.empty(search.examples, settings)
    limit = math.ceil(settings.overgrowth * settings.max_conditions)
    pairs = Pairs(search.bins, empty) if min(settings.max_depth, settings.max_conditions) > 1 else None
    chance, beyond_chance = _chance_gain(search), False
    while draft.size < limit and len(draft.paths) <= 2 * limit:
        advance("Finding rules", draft.size, limit)
        larger = _extended(search, draft)
        # Pairs are sought at the start, once the main effects are out of the way, and when nothing else is left.
        if pairs and (larger is None or draft.size in (0, limit // 2)):
            rival = draft.fit.point.deviance - (larger or draft).fit.point.deviance
            larger = _seeded(search, draft, pairs.strongest(draft, 3 * rival)) or larger
        if larger is None:
            break
        draft = larger
        beyond_chance |= empty.fit.point.deviance - draft.fit.point.deviance > chance * (1 + draft.size) / 2
    advance("Finding rules", limit, limit)
    return draft if beyond_chance else empty


def _seeded(search: Search, draft: Draft, pair: Path | None) -> Draft | None:
    """Add a parent that earns nothing alone, for the sake of its child."""
    if pair is None:
        return None
    parent = pair[:1]
    share = input_values(parent[0], search.examples.table)
    if draft.spans(share):
        return None
    found = search.best(seeded := draft.with_line(parent, share, search.settings.prices.condition).solved(), pair)
    if found is None or found.path[0].column != parent[0].column or len(found.path) < 2:
        return None
    return sharpened(seeded.with_line(found.path, found.share, found.price).solved())


def _extended(search: Search, draft: Draft, hint: Path = ()) -> Draft | None:
    found = search.best(draft, hint)
    if found is None or found.path == hint or found.path in draft.paths:
        return None
    larger = disjoint(draft.with_line(found.path, found.share, found.price), found.path)
    return larger.solved() if len(larger.paths) > len(draft.paths) else None


def _pruned(draft: Draft, budget: int) -> Draft:
    while worth := draft.worth():
        if unseen := _under_half_a_point(draft):
            draft = draft.without(min(unseen, key=worth.__getitem__)).solved()
            continue
        weakest = min(worth, key=worth.__getitem__)
        if draft.size <= budget and worth[weakest] >= 0:
            break
        smaller = draft.without(weakest).solved()
        # Wald's statistic understates a line that separates the classes, so the true cost has the last word.
        if draft.size <= budget and smaller.cost > draft.cost:
            break
        draft = smaller
    return draft


def _under_half_a_point(draft: Draft) -> list[Path]:
    """The lines that a bedside score would round to nothing, even with its strongest line held to half its size."""
    if not (limit := draft.settings.pointing.max_points):
        return []
    sizes = dict(zip(draft.paths[1:], np.abs(draft.fit.weights[:, 1:]).max(axis=0), strict=True))
    return [leaf for leaf in draft.leaves if 4 * limit * sizes[leaf] < max(sizes.values())]


def _chance_gain(search: Search) -> float:
    """The deviance that the best single condition would seldom gain on a table of pure noise."""
    bins = search.bins.columns
    n_tests = sum(c.n_choices if c.n_choices > 2 else min(len(c.centers) - 2, CUTS_PER_COLUMN) for c in bins)
    return float(chdtri(search.examples.n_classes - 1, FALSE_ALARMS / max(n_tests, 1)))
