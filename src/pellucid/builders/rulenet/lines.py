"""A rule network while it is being built: its lines and their fitted points."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pellucid.arrays import Floats
from pellucid.builders.rulenet.points import Regression
from pellucid.network.graph import Input
from pellucid.network.scorecard import turned

# The conditions from a top line down to a line. The root's path is empty.
Path = tuple[Input, ...]


def opposite(path: Path) -> Path:
    return (*path[:-1], turned(path[-1]))


@dataclass(frozen=True)
class Draft:
    """Term 0 of the regression is the root, and term k is the line paths[k]."""

    paths: tuple[Path, ...]
    prices: tuple[float, ...]
    fit: Regression

    @property
    def size(self) -> int:
        return len(self.paths) - 1

    @property
    def cost(self) -> float:
        return self.fit.loss + sum(self.prices)

    @cached_property
    def leaves(self) -> list[Path]:
        parents = {path[:-1] for path in self.paths}
        return [path for path in self.paths if path not in parents]

    def share(self, path: Path) -> Floats:
        """The share of a line, or of a leaf turned round."""
        if path in self.paths:
            share: Floats = self.fit.shares[self.paths.index(path)]
            return share
        return self.share(path[:-1]) - self.share(opposite(path))

    def with_line(self, path: Path, share: Floats, price: float, ridge: float) -> "Draft":
        """Add a line with no points yet."""
        draft = self if path[:-1] in self.paths else self.with_turned(opposite(path[:-1]))
        fit = draft.fit
        weights = np.column_stack([fit.weights, np.zeros(len(fit.weights))])
        grown = Regression(
            fit.examples, np.vstack([fit.shares, share]), np.append(fit.ridges, ridge), weights, fit.point
        )
        return Draft((*draft.paths, path), (*draft.prices, price), grown)

    def with_turned(self, leaf: Path) -> "Draft":
        """Turn a leaf round. Its parent takes over its points, so no score changes."""
        term, parent, fit = self.paths.index(leaf), self.paths.index(leaf[:-1]), self.fit
        shares, weights = fit.shares.copy(), fit.weights.copy()
        shares[term] = shares[parent] - shares[term]
        weights[:, parent] += weights[:, term]
        weights[:, term] *= -1
        paths = tuple(opposite(path) if path == leaf else path for path in self.paths)
        return Draft(paths, self.prices, replace(fit, shares=shares, weights=weights))

    def without(self, leaf: Path) -> "Draft":
        """Remove a leaf, and move the other points as far as the curvature says makes up for it."""
        term, fit = self.paths.index(leaf), self.fit
        kept = [k for k in range(len(self.paths)) if k != term]
        column = fit.covariances[:, term]
        weights = (fit.weights - column * (fit.weights[:, term] / column[:, term])[:, None])[:, kept]
        if len(weights) > 1:
            weights -= weights.mean(0)
        smaller = Regression.start(fit.examples, fit.shares[kept], fit.ridges[kept], weights)
        return Draft(tuple(self.paths[k] for k in kept), tuple(self.prices[k] for k in kept), smaller)

    def solved(self) -> "Draft":
        return replace(self, fit=self.fit.solved())

    def worth(self) -> dict[Path, float]:
        """Each leaf's Wald statistic less its price."""
        fit = self.fit
        wald = (fit.weights**2 / fit.covariances.diagonal(axis1=1, axis2=2)).sum(0)
        terms = (self.paths.index(leaf) for leaf in self.leaves)
        return {self.paths[k]: round(float(wald[k]) - self.prices[k], 6) for k in terms}
