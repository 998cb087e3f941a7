"""The compiled loops of the search.

A candidate line is z = v * t(bin): its parent's share v times a condition t on one binned column. With the
residual g made orthogonal to the present lines, and B those lines whitened by the curvature h, adding z lowers
the deviance by about (z'g)^2 / (z'hz - |z'hB|^2 + ridge). All of these are sums over bins, so one pass over the
rows serves every step, ramp and category of a column.
"""

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.jit import njit
from pellucid.simd import LANES, add_pair, add_scaled

N_BINS = 32
STEP, RAMP, LEVEL, BLANK = range(4)
# A candidate is a row of these fields. A set of categories has its bins in LOW, HIGH and THIRD, which may repeat.
NET, KIND, LOW, HIGH, BLANK_SHARE, PRICE, THIRD, N_FIELDS = range(8)
# What may be asked of a column: how many categories (-1 for numbers), the sign that a rising condition's points must
# have (0 for either), whether ramps are allowed, whether "is blank" is, and the most categories in a set.
N_CHOICES, DIRECTION, RAMPS, BLANK_TEST, SETS = range(5)
# Sums that differ only by rounding must not decide a choice, or the order of the rows would.
TOLERANCE = 1e-7


@njit(cache=True, nogil=True)
def bin_sorted(values: Floats, order: Ints, weights: Floats, codes: Array, bins: Floats) -> int:
    """Put rows into bins of about equal weight, blanks last. Fill bins[:3] with their medians, lows and highs."""
    n = len(order)
    while n and np.isnan(values[order[n - 1]]):
        n -= 1
    ends, masses = np.empty(n, np.int64), np.zeros(n + 1)
    n_values, left = 0, 0.0
    for i in range(n):
        masses[n_values] += weights[order[i]]
        left += weights[order[i]]
        if i == n - 1 or values[order[i + 1]] != values[order[i]]:
            ends[n_values] = i + 1
            n_values += 1
    # A value that fills a bin alone is set aside, so that the others share the remaining bins.
    heavy, n_heavy = left / N_BINS, 0
    for k in range(n_values):
        if masses[k] >= heavy:
            n_heavy += 1
            left -= masses[k]
    n_bins, first, row = 0, 0, 0
    while first < n_values:
        last, mass = first, masses[first]
        if n_values - first > N_BINS - n_bins and (mass < heavy or n_bins == N_BINS - 1):
            room = left / max(N_BINS - n_bins - n_heavy, 1)
            while last + 1 < n_values and (
                n_bins == N_BINS - 1 or (masses[last + 1] < heavy and mass + masses[last + 1] / 2 <= room)
            ):
                last += 1
                mass += masses[last]
        if masses[first] >= heavy:
            n_heavy -= 1
        else:
            left -= mass
        middle, below = first, masses[first]
        while below < mass / 2 and middle < last:
            middle += 1
            below += masses[middle]
        bins[0, n_bins] = values[order[ends[middle] - 1]]
        bins[1, n_bins] = values[order[row]]
        bins[2, n_bins] = values[order[ends[last] - 1]]
        while row < ends[last]:
            codes[order[row]] = n_bins
            row += 1
        n_bins += 1
        first = last + 1
    for i in range(n, len(order)):
        codes[order[i]] = n_bins
    return n_bins


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}, forceinline=True)
def _offer(
    best: Floats, kind: int, low: int, high: int, z: Floats, zz: Floats, blank: Floats, blank_h: Floats,
    mean: float, price: float, ridge: float, direction: int,
) -> None:  # fmt: skip
    """Score one condition with each share that a blank may have; keep it if it is the best of its sort.

    z holds, for each channel, the sums of residual and whitened lines over rows that are not blank.
    """
    n_channels = len(zz)
    width = len(z) // n_channels
    for option in range(3):
        share = mean if option == 2 else float(option)
        gain = 0.0
        for k in range(n_channels):
            explained = 0.0
            for d in range(k * width + 1, (k + 1) * width):
                explained += (z[d] + share * blank[d]) ** 2
            spread = max(zz[k] + share * share * blank_h[k] - explained, 0.0)
            gain += (z[k * width] + share * blank[k * width]) ** 2 / (spread + ridge)
        row = int(kind == RAMP)
        if gain - price > best[row, NET] + TOLERANCE and direction * (z[0] + share * blank[0]) >= 0:
            best[row, NET], best[row, KIND], best[row, LOW], best[row, HIGH] = gain - price, kind, low, high
            best[row, BLANK_SHARE], best[row, PRICE] = share, price
        if blank_h[0] == 0 or kind >= LEVEL or (option == 1 and kind == STEP):
            break


@njit(cache=True, nogil=True, forceinline=True)
def _enough(counts: Floats, start: int, stop: int, least: float) -> bool:
    """Tell whether these bins hold enough rows, and the others do too, so that the line may be turned round."""
    inside, outside = 0.0, 0.0
    for b in range(len(counts)):
        inside += counts[b] * (start <= b < stop)
        outside += counts[b] * (not start <= b < stop)
    return len(counts) == 0 or min(inside, outside) >= least


@njit(cache=True, nogil=True, forceinline=True)
def _gather(by_bin: Floats, members: Ints, n_members: int, total: Floats) -> None:
    for d in range(len(total)):
        total[d] = 0.0
        for place in range(n_members):
            total[d] += by_bin[members[place], d]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}, forceinline=True)
def _best_set(
    sums: Floats, curvature: Floats, counts: Floats, n_choices: int, most: int, terms: Floats, best: Floats
) -> None:
    """Grow a set from the best category with points of each sign, a category at a time."""
    z, zz, members = np.empty(sums.shape[1]), np.empty(curvature.shape[1]), np.zeros(3, np.int64)
    found, no_blanks = np.empty((1, N_FIELDS)), np.zeros(curvature.shape[1])
    total = counts.sum()
    for sign in (1, -1):
        price, rows = terms[0], 0.0
        for size in range(max(min(most, n_choices // 2), 1)):
            # Each category that is picked from many fits some noise.
            picking = np.log(max((n_choices - 1 - size) / (size + 1), 1)) / np.log(N_BINS)
            price += terms[1] * picking + terms[6] * (size > 0)
            found[0, NET] = -np.inf
            for b in range(n_choices):
                enough = len(counts) == 0 or terms[5] <= rows + counts[b] <= total - terms[5]
                if curvature[b, 0] > 0 and enough and not (size and (b == members[0] or b == members[1])):
                    members[size] = b
                    _gather(sums, members, size + 1, z)
                    _gather(curvature, members, size + 1, zz)
                    members[size] = members[0]
                    _offer(found, LEVEL, b, b, z, zz, z, no_blanks, 0.0, price, terms[3], sign * (size == 0))
            if found[0, NET] == -np.inf:
                break
            for place in range(size, 3):
                members[place] = int(found[0, LOW])
            rows += counts[members[size]] if len(counts) else 0.0
            if found[0, NET] > best[0, NET] + TOLERANCE:
                best[0, NET], best[0, KIND], best[0, PRICE], best[0, BLANK_SHARE] = found[0, NET], LEVEL, price, 0.0
                best[0, LOW], best[0, HIGH], best[0, THIRD] = members[0], members[1], members[2]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def best_conditions(
    sums: Floats, curvature: Floats, counts: Floats, centers: Floats, options: Ints, stride: int, terms: Floats,
    best: Floats,
) -> None:  # fmt: skip
    """Find a column's best crisp condition and best ramp, into best[0] and best[1].

    sums and curvature have a row for each bin, blanks last. So has counts, if lines need a least number of rows.
    Ramps take their knots every `stride` bins.
    """
    price, searched, credit, step_ridge, ramp_ridge = terms[0], terms[1], terms[2], terms[3], terms[4]
    n_bins, width, n_channels = len(sums) - 1, sums.shape[1], curvature.shape[1]
    blank, blank_h = sums[n_bins], curvature[n_bins]
    n_choices, direction = options[N_CHOICES], options[DIRECTION]
    if options[BLANK_TEST] and blank_h[0] > 0 and _enough(counts, n_bins, n_bins + 1, terms[5]):
        _offer(best, BLANK, 0, 0, blank, blank_h, blank, blank_h, 0.0, price, step_ridge, 0)
    if n_choices >= 0:
        _best_set(sums, curvature, counts, n_choices, options[SETS], terms, best)
        return
    above, above_h = np.zeros((n_bins + 1, width)), np.zeros((n_bins + 1, n_channels))
    for b in range(n_bins - 1, -1, -1):
        for d in range(width):
            above[b, d] = above[b + 1, d] + sums[b, d]
        for k in range(n_channels):
            above_h[b, k] = above_h[b + 1, k] + curvature[b, k]
    price += searched * (n_bins > 2)
    for b in range(1, n_bins):
        if curvature[b - 1, 0] > 0 and above_h[b, 0] > 0 and _enough(counts, b, n_bins, terms[5]):
            _offer(best, STEP, b - 1, b, above[b], above_h[b], blank, blank_h, 0.0, price, step_ridge, direction)
    if not options[RAMPS] or above_h[0, 0] == 0:
        return
    z, zz, slope, slope_h = np.empty(width), np.empty(n_channels), np.zeros(width), np.zeros(n_channels)
    for low in range(0, n_bins - 2, stride):
        slope[:], slope_h[:], slope_mean = 0.0, 0.0, 0.0
        for high in range(low + 1, n_bins):
            run = centers[high] - centers[low]
            if (
                high - low > 1
                and (high % stride == 0 or high == n_bins - 1)
                and _enough(counts, (low + high + 1) // 2, n_bins, terms[5])
            ):
                inverse = 1 / run
                for d in range(width):
                    z[d] = slope[d] * inverse + above[high, d]
                for k in range(n_channels):
                    zz[k] = slope_h[k] * inverse * inverse + above_h[high, k]
                mean = (slope_mean * inverse + above_h[high, 0]) / above_h[0, 0]
                cost = price - credit * (high - low) / (n_bins - 1)
                _offer(best, RAMP, low, high, z, zz, blank, blank_h, mean, cost, ramp_ridge, direction)
            for d in range(width):
                slope[d] += run * sums[high, d]
            for k in range(n_channels):
                slope_h[k] += run * run * curvature[high, k]
            slope_mean += run * curvature[high, 0]


@njit(cache=True, nogil=True)
def _covered(shares: Floats) -> Array:
    """List the rows with a share, without a branch: one on the share itself would be mispredicted half the time."""
    rows, count = np.empty(len(shares) + 1, np.uint32), 0
    for i in range(len(shares)):
        rows[count] = i
        count += int(shares[i] != 0)
    return rows[:count]


@njit(cache=True, nogil=True)
def screen(
    codes: Array, starts: Ints, centers: Floats, options: Ints, parent: Floats, g: Floats, h: Floats,
    stride: int, terms: Floats,
) -> Floats:  # fmt: skip
    """Estimate each column's best net gain under one parent, as if the parent were the only line.

    codes is (n_rows, n_columns); column j has the bins starts[j] to starts[j + 1].
    """
    n_channels, n_columns, covered = len(g), codes.shape[1], _covered(parent)
    sums, curvature = np.empty((starts[-1], 2 * n_channels)), np.empty((starts[-1], n_channels))
    for k in range(n_channels):
        histogram, total = np.zeros(2 * starts[-1]), 1e-300
        for i in covered:
            row_g, row_h = parent[i] * g[k, i], parent[i] * parent[i] * h[k, i]
            total += row_h
            for j in range(n_columns):
                add_pair(histogram, 2 * (starts[j] + codes[i, j]), row_g, row_h)
        for b in range(starts[-1]):
            sums[b, 2 * k], curvature[b, k] = histogram[2 * b], histogram[2 * b + 1]
            sums[b, 2 * k + 1] = curvature[b, k] / np.sqrt(total)
    nets, best = np.empty(n_columns), np.empty((2, N_FIELDS))
    for j in range(n_columns):
        a, b = starts[j], starts[j + 1]
        best[0, NET] = best[1, NET] = -np.inf
        best_conditions(sums[a:b], curvature[a:b], nets[:0], centers[a:b], options[j], stride, terms, best)
        nets[j] = max(best[0, NET], best[1, NET])
    return nets


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def scan(
    codes: Array, centers: Floats, options: Ints, parent: Floats, rows: Floats, h: Floats, counts: Floats,
    stride: int, terms: Floats,
) -> Floats:  # fmt: skip
    """Find one column's best conditions under one parent, given all the present lines.

    rows[i] holds, for each channel, the residual and then h times the whitened lines, padded to whole vectors.
    """
    n_channels, width = len(h), rows.shape[1]
    sums, curvature = np.zeros((len(centers), width)), np.zeros((len(centers), n_channels))
    target, source = sums.ravel(), rows.ravel()
    for i in _covered(parent):
        share, b = parent[i], codes[i]
        for d in range(0, width, LANES):
            add_scaled(target, b * width + d, source, i * width + d, share)
        for k in range(n_channels):
            curvature[b, k] += share * share * h[k, i]
    best = np.zeros((2, N_FIELDS))
    best[0, NET] = best[1, NET] = -np.inf
    best_conditions(sums, curvature, counts, centers, options, stride, terms, best)
    return best
