"""Hybrid genetic programming: it breeds a formula that combines values in [0, 1] (Bukhtoyarov 2012)."""

from pellucid.network.formula import Formula
from pellucid.training.gp.search import Search, evolve_formula

__all__ = ["Formula", "Search", "evolve_formula"]
