"""Formal concept analysis."""

from pellucid.fca.concepts import Concept, Concepts
from pellucid.fca.context import Context
from pellucid.fca.lattice import Lattice

__all__ = ["Concept", "Concepts", "Context", "Lattice"]
