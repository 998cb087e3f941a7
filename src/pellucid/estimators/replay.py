"""Repeat a model's whole procedure on other rows."""

from collections.abc import Sequence
from typing import Any

from pellucid.errors import PellucidError
from pellucid.estimators.simplifying import simplify
from pellucid.model import Model
from pellucid.network.spec import Edit


def with_edits(model: Model, edits: Sequence[Edit], X: Any, y: Any, sample_weight: Any = None) -> Model:
    """Make the edits of a recipe again, on a model fitted to these rows."""
    for edit in edits:
        if edit.verb == "simplify":
            model = simplify(model, X, y, sample_weight, **edit.arguments)
        elif edit.verb == "with_cutoff":
            rows = {"X": X, "y": y, "sample_weight": sample_weight} if "recall" in edit.arguments else {}
            model = model.with_cutoff(**edit.arguments, **rows)
        elif edit.verb == "with_base_rate":
            model = model.with_base_rate(**edit.arguments)
        else:
            raise PellucidError(f"The model was changed by {edit.verb}, which cannot be repeated on other rows.")
    return model
