"""Overgrow a rule network, prune it to its budget, and swap leaves for better ones."""

import math

from scipy.special import chdtri

from pellucid.builders.rulenet.lines import Draft, Path
from pellucid.builders.rulenet.search import Search
from pellucid.progress import advance

# The share of tables of pure noise on which a rule may be reported.
FALSE_ALARMS = 0.02
CUTS_PER_COLUMN = 12  # neighbouring cuts are alike, so a column's many cuts amount to about this many tests


def grow(search: Search) -> Draft:
    empty = Draft.empty(search.examples, search.settings)
    budget = search.settings.max_conditions
    limit = math.ceil(search.settings.overgrowth * budget)
    draft, chance, beyond_chance = empty, _chance_gain(search), False
    for size in range(limit):
        advance("Finding rules", size, limit + budget)
        if (larger := _extended(search, draft)) is None:
            break
        draft = larger
        beyond_chance |= empty.fit.point.deviance - draft.fit.point.deviance > chance * (1 + size / 2)
    draft = _pruned(draft, budget) if beyond_chance else empty
    for done, leaf in enumerate(sorted(worth := draft.worth(), key=worth.__getitem__)):
        advance("Finding rules", limit + done, limit + budget)
        if leaf in draft.leaves:
            other = _extended(search, draft.without(leaf).solved(), leaf)
            draft = other if other and other.cost < draft.cost - 0.1 else draft
    advance("Finding rules", limit + budget, limit + budget)
    return _pruned(draft, budget)


def _extended(search: Search, draft: Draft, hint: Path = ()) -> Draft | None:
    found = search.best(draft, hint)
    if found is None or found.path == hint or found.path in draft.paths:
        return None
    return draft.with_line(found.path, found.share, found.price).solved()


def _pruned(draft: Draft, budget: int) -> Draft:
    while worth := draft.worth():
        weakest = min(worth, key=worth.__getitem__)
        if draft.size <= budget and worth[weakest] >= 0:
            break
        smaller = draft.without(weakest).solved()
        # Wald's statistic understates a line that separates the classes, so the true cost has the last word.
        if draft.size <= budget and smaller.cost > draft.cost:
            break
        draft = smaller
    return draft


def _chance_gain(search: Search) -> float:
    """The deviance that the best single condition would seldom gain on a table of pure noise."""
    bins = search.bins.columns
    n_tests = sum(c.n_choices if c.n_choices > 2 else min(len(c.centers) - 2, CUTS_PER_COLUMN) for c in bins)
    return float(chdtri(search.examples.n_classes - 1, FALSE_ALARMS / max(n_tests, 1)))
