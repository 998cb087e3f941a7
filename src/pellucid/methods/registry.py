"""The methods by name. Importing this does not import scikit-learn."""

from importlib import import_module
from typing import Any

from pellucid.errors import PellucidError, suggestion

METHODS = {
    "rulenet": "RuleNetClassifier",
    "lattice": "LatticeNetClassifier",
    "hypothesis": "HypothesisClassifier",
    "transparent": "TransparentNetClassifier",
    "expansion": "ExpansionNetClassifier",
    "committee": "CommitteeClassifier",
    "fuzzy": "FuzzyNetClassifier",
}


def estimator_for(method: str, **parameters: Any) -> Any:
    """Make the unfitted estimator of a method."""
    if method not in METHODS:
        raise PellucidError(
            f"There is no method {method!r}.{suggestion(method, METHODS)} Choose from {', '.join(METHODS)}."
        )
    estimator = getattr(import_module("pellucid"), METHODS[method])()
    known = estimator.get_params(deep=False)
    if unknown := parameters.keys() - known.keys():
        name = min(unknown)
        raise PellucidError(
            f"The method {method} has no setting {name!r}.{suggestion(name, known)} It has {', '.join(known)}."
        )
    return estimator.set_params(**parameters)
