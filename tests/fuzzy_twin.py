"""The fuzzy detector's training as a NumPy loop over rows: the compiled kernel's plain twin."""

import numpy as np


def run_by_rows(points, y, row_weights, orders, owners, centres, weights, sigma, alpha, beta, literal):
    targets = np.eye(owners[-1] + 1)[y]
    groups = [np.flatnonzero(owners == k) for k in range(owners[-1] + 1)]
    for epoch, order in enumerate(orders):
        decay, error = 1 - epoch / len(orders), 0.0
        for row in order:
            gaps = points[row] - centres
            distances = ((weights**2 if literal else weights) * gaps**2).sum(axis=1) / (2 * sigma**2)
            best = slice(None) if len(groups) == len(owners) else [own[distances[own].argmin()] for own in groups]
            u = np.exp(distances.min() - distances[best])
            u /= u.sum()
            miss, gaps, weight = u - targets[row], gaps[best], row_weights[row]
            error += weight * (miss @ miss) / 2
            centres[best] += np.minimum(1, alpha * decay * weight * u)[:, None] * gaps
            if literal:
                slope = (miss * u * (1 - u))[:, None] * weights[best] / sigma**2
            else:
                slope = (decay * u * (miss - miss @ u))[:, None] / (2 * sigma**2)
            weights[best] = (weights[best] + beta * weight * slope * gaps**2).clip(0, 1)
        if beta and error < 1e-3:
            break
