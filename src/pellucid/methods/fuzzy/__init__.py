"""The fuzzy detector of Novoselova and Tom (2008): Gaussian rules, each with its own weights on the columns."""

from pellucid.methods.fuzzy.detector import Detector, Settings
from pellucid.methods.fuzzy.fitting import Fitted, build

__all__ = ["Detector", "Fitted", "Settings", "build"]
