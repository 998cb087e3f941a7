"""The fuzzy detector of Novoselova and Tom (2008): Gaussian rules, each with its own weights on the columns."""

from pellucid.builders.fuzzy.detector import Detector, Settings
from pellucid.builders.fuzzy.fitting import Fitted, build

__all__ = ["Detector", "Fitted", "Settings", "build"]
