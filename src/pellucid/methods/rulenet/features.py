"""A few smooth functions of each column, by which columns are tested and the teacher is fitted."""

import numpy as np

from pellucid.arrays import Floats

_EVENNESS = 0.7  # under 1, a value that many rows share takes up less of the ranks, and leaves more for the others


def ranks(masses: Floats) -> Floats:
    """Each bin's place from 0 to 1, given the bins' weights without that of blanks."""
    widths = masses**_EVENNESS
    return np.asarray((widths.cumsum() - widths / 2) / max(widths.sum(), 1e-300))


def waves(places: Floats, n_waves: int) -> Floats:
    """Cosines that bend once, twice and so on over the ranks, of shape (n_waves, n_bins)."""
    return np.cos(np.pi * np.arange(2, n_waves + 2)[:, None] * places)
