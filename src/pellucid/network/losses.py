"""Each row's log loss. Only the compiled training kernels, which fuse it with its derivatives, have their own."""

import numpy as np

from pellucid.arrays import Floats, Ints

_LEAST_CHANCE = np.finfo(np.float64).eps


def of_chances(chances: Floats, truth: Ints) -> Floats:
    """For chances of shape (n_rows, n_classes), and class indices."""
    return np.asarray(-np.log(chances[np.arange(len(truth)), truth].clip(_LEAST_CHANCE)))


def of_scores(scores: Floats, targets: Floats) -> Floats:
    """For log-odds and each class's share of the row, both (n_classes, n_rows). One channel is class 1 against 0."""
    if len(scores) == 1:
        return np.asarray(np.logaddexp(0, scores[0]) - targets[0] * scores[0])
    behind = scores - scores.max(axis=0)
    return np.asarray(np.log(np.exp(behind).sum(axis=0)) - (targets * behind).sum(axis=0))
