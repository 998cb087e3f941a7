"""The methods by name. Importing this does not import scikit-learn."""

from importlib import import_module
from typing import Any

from pellucid.errors import PellucidError, suggestion

METHODS = {"rulenet": "RuleNetClassifier"}


def estimator_for(method: str, **parameters: Any) -> Any:
    """Make the unfitted estimator of a method."""
    if method not in METHODS:
        raise PellucidError(
            f"There is no method {method!r}.{suggestion(method, METHODS)} Choose from {', '.join(METHODS)}."
        )
    return getattr(import_module(f"pellucid.estimators.{method}"), METHODS[method])(**parameters)
