"""The weight of each class in many extents, again and again as the rows' weights change."""

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.fca.measures import weighted_counts


class ClassCounter:
    """Reads only the words where a pair of classes has rows. With rows sorted by class, more classes cost no more."""

    def __init__(self, extents: Array, y: Ints, n_classes: int) -> None:
        self.y, self.shape = y, (len(extents), n_classes)
        self.pairs: list[tuple[int, slice, Array]] = []
        for first in range(0, n_classes, 2):
            if len(words := np.flatnonzero(y // 2 == first // 2) // 64):
                start, stop = words[0], words[-1] + 1
                self.pairs.append((first, slice(64 * start, 64 * stop), np.ascontiguousarray(extents[:, start:stop])))

    def __call__(self, weights: Floats) -> Floats:
        """Give the counts, of shape (n_extents, n_classes)."""
        counts = np.zeros(self.shape)
        for first, rows, extents in self.pairs:
            pair, codes = counts[:, first : first + 2], self.y[rows] - first
            own = codes // 2 == 0
            pair[:] = weighted_counts(extents, codes * own, pair.shape[1], weights[rows] * own)
        return counts
