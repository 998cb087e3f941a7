"""The level-k diagram: the concepts that are closures of at most k attributes, found a level at a time."""

import numpy as np

from pellucid.arrays import Ints
from pellucid.fca.bitsets import Incidence, Words, pack, sizes
from pellucid.fca.lookup import IntentIndex
from pellucid.fca.mining import TooManyConcepts
from pellucid.fca.neighbours import refinements


def level_concepts(incidence: Incidence, min_support: int, depth: int, limit: int) -> tuple[Words, Ints, Ints]:
    """Give the intents, supports and levels, by rising level. `min_support` must not exceed the number of objects."""
    known = IntentIndex(pack(sizes(incidence.columns) == incidence.n_objects)[None])
    supports, ends = [np.array([incidence.n_objects])], [0, 1]
    for level in range(1, depth + 1):
        frontier = known.intents[ends[-2] :]
        if not len(frontier):
            break
        for batch in refinements(incidence, frontier, min_support, f"Finding level {level}", neighbours_only=False):
            before = len(known)
            numbers = known.add(batch.intents) - before
            if len(known) > limit:
                raise TooManyConcepts
            supports.append(np.empty(len(known) - before, np.int64))
            supports[-1][numbers[numbers >= 0]] = batch.supports[numbers >= 0]
        ends.append(len(known))
    return known.intents.copy(), np.concatenate(supports), np.repeat(np.arange(len(ends) - 1), np.diff(ends))
