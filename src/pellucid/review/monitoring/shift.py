"""How far two histograms lie apart, and whether sampling noise explains it."""

import numpy as np
from scipy.special import betainc, chdtrc, xlogy

from pellucid.arrays import Array, Floats
from pellucid.table.schema import FEWEST_ROWS

_DEALS = 200
_MOST_ROWS = 1e8  # NumPy deals fewer than a billion, and by then only the training rows are noisy


def psi(training: Floats, now: Floats) -> float:
    """Give the population stability index of two rows of counts.

    An empty bin would make it infinite. It counts as half a row, but as no more than its share on the other side.
    """
    counts = np.array([training, now])[:, training + now > 0]
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / totals
    before, after = np.where(counts > 0, shares, np.minimum(0.5 / totals, shares[::-1]))
    return float((after - before) @ np.log(after / before))


def p_value(training: Floats, now: Floats, new: float | None = None, unlisted: float = 0.0) -> float:
    """Give the chance that two samples of one population differ this much, by a G-test.

    For a category, ``new`` counts the further rows whose value is not listed, as ``unlisted`` does in training. More
    are to be expected now: by Good and Turing's estimate, the rows of the values that were only just listed.
    """
    tables = [np.array([training, now])]
    if new is not None:
        sizes = training.round()
        barely = sizes[np.isin(sizes, (1, FEWEST_ROWS) if unlisted else 1)].sum()
        tables.append(np.array([[unlisted + barely, training.sum() - barely], [new, now.sum()]]).clip(0))
    statistic, freedom = np.sum([_g_test(table) for table in tables], axis=0)
    return float(chdtrc(max(freedom, 1), max(statistic, 0)))


def rate_p_value(seen: float, expected: float, n_rows: float) -> float:
    """Give twice the binomial chance of a rate as far to one side of the expected one. Rows need not be whole."""
    rate, chance = (seen, expected) if seen > expected else (1 - seen, 1 - expected)
    events = rate * n_rows
    return min(2 * float(betainc(events, n_rows - events + 1, chance)), 1.0) if seen != expected else 1.0


def _g_test(table: Floats) -> tuple[float, float]:
    """Give G and its degrees of freedom.

    The textbook's count of bins is wrong where bins hold few rows. So the rows are dealt to the two sides at random,
    and the degrees are those of the least chi-square that covers both the mean and the variance of G.
    """
    counts = (table * (_MOST_ROWS / table.sum(axis=1, keepdims=True).clip(_MOST_ROWS))).round().astype(np.int64)
    both = counts.sum(axis=0)
    if not counts.any(axis=1).all():
        return 0.0, 0.0
    dealt = _g(np.random.default_rng(0).multivariate_hypergeometric(both, counts[0].sum(), _DEALS), both)
    # Yates's correction: the tail of so few rows, above all of an empty bin, is heavier than a chi-square's.
    gaps = counts[:1] - both * (counts[0].sum() / both.sum())
    nearer = counts[:1] - gaps.clip(-0.5, 0.5)
    return float(_g(nearer, both)[0]), float(max(dealt.mean(), dealt.var() / 2))


def _g(firsts: Array, both: Array) -> Array:
    """Give G for each way to put ``firsts`` of the rows in ``both`` on the first side."""
    shares = np.maximum(both, 1) / both.sum()
    terms = (xlogy(side, side / (side.sum(axis=1, keepdims=True) * shares)) for side in (firsts, both - firsts))
    return np.asarray(2 * np.sum(list(terms), axis=(0, 2)))
