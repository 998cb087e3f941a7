"""A dense network that is simplified until it reads as rules."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pellucid.errors import PellucidError
from pellucid.estimators.base import Built, Estimator, Task
from pellucid.estimators.parameters import choice, generator, real, whole
from pellucid.methods.transparent.build import trained_pruner
from pellucid.model import Model
from pellucid.network.graph import Network
from pellucid.pruning import plan
from pellucid.pruning.describing import described
from pellucid.spec import Spec
from pellucid.table.examples import Examples
from pellucid.table.schema import Column
from pellucid.threads import one_blas_thread

MAX_ROWS = 20_000
MAX_NEURONS = 200


class TransparentNetClassifier(Estimator):
    """Trains a dense network, then removes and coarsens all that the required accuracy can spare.

    It learns from a sample of at most about 20,000 rows and 200 inputs.

    Parameters
    ----------
    min_accuracy : the accuracy to keep, such as 0.95. None keeps log loss within a standard error of the dense net's.
    max_fan_in : the most conditions in one rule.
    max_conditions : the most conditions in all.
    rule_form : "table", "m_of_n", "threshold", "piecewise" or "formula"; "auto" takes the simplest that is good enough.
    weight_set : the values to which weights on tests and syndromes are snapped.
    hidden_layer_sizes, activation : of the dense net; "tanh", "logistic" or "gaussian".
    skip_connections : let every signal feed all later layers.
    max_epochs : of the dense net's training.
    validation_fraction : the share of rows that judge the steps and take no part in training.
    positive, class_weight, column_types : as in RuleNetClassifier.
    random_state : draws that share, the starting weights and the batches.

    Attributes
    ----------
    dense_ : the Model before it was simplified.
    accuracy_before_, accuracy_after_ : on the selection rows.
    """

    _method = "transparent"
    reports_hard_examples = True

    def __init__(
        self,
        min_accuracy: float | None = None,
        *,
        max_fan_in: int | None = None,
        max_conditions: int | None = None,
        rule_form: str = "auto",
        weight_set: Sequence[float] = plan.Limits.weight_set,
        hidden_layer_sizes: Sequence[int] | int = (12,),
        activation: str = "tanh",
        skip_connections: bool = False,
        max_epochs: int = 200,
        validation_fraction: float = 0.25,
        positive: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        column_types: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.min_accuracy = min_accuracy
        self.max_fan_in = max_fan_in
        self.max_conditions = max_conditions
        self.rule_form = rule_form
        self.weight_set = weight_set
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.skip_connections = skip_connections
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.positive = positive
        self.class_weight = class_weight
        self.column_types = column_types
        self.random_state = random_state

    def build(self, task: Task) -> Built:
        limits = checked_limits(
            self.min_accuracy, self.max_fan_in, self.max_conditions, self.rule_form, self.weight_set
        )
        widths = [whole("hidden_layer_sizes", n, 1, MAX_NEURONS) for n in np.atleast_1d(self.hidden_layer_sizes)]
        activation = choice("activation", self.activation, ("tanh", "logistic", "gaussian"))
        max_epochs, rng = whole("max_epochs", self.max_epochs, 1), generator(self.random_state)
        training, validation = selection_split(task.examples, self.validation_fraction, rng)
        tests_only = limits.rule_form in ("table", "m_of_n")
        with one_blas_thread():
            pruner = trained_pruner(
                training,
                validation,
                widths,
                activation,
                bool(self.skip_connections),
                tests_only,
                max_epochs,
                rng,
                task.positive,
            )
            self._dense = pruner.standard.to_user_units(pruner.current.network)
            result = plan.simplify(pruner, limits)
        self.accuracy_before_, self.accuracy_after_ = result.accuracy_before, result.accuracy_after
        return Built(described(result.network, task.examples, task.positive), result.remarks)

    def _keep_parts(self, spec_of: Callable[[Network], Spec], columns: tuple[Column, ...]) -> None:
        self.dense_ = Model(spec_of(self._dense))


def checked_limits(
    min_accuracy: Any, max_fan_in: Any, max_conditions: Any, rule_form: Any, weight_set: Any
) -> plan.Limits:
    allowed = tuple(real("weight_set", value, -1e6, 1e6) for value in np.atleast_1d(weight_set))
    if not allowed:
        raise PellucidError("weight_set needs some values, such as (-1, 0, 1).")
    return plan.Limits(
        min_accuracy=None if min_accuracy is None else real("min_accuracy", min_accuracy, 0, 1),
        max_fan_in=None if max_fan_in is None else whole("max_fan_in", max_fan_in, 1),
        max_conditions=None if max_conditions is None else whole("max_conditions", max_conditions, 1),
        rule_form=choice("rule_form", rule_form, plan.RULE_FORMS),
        weight_set=allowed,
    )


def selection_split(examples: Examples, fraction: Any, rng: np.random.Generator) -> tuple[Examples, Examples]:
    training, validation = examples.capped(MAX_ROWS, rng).split(real("validation_fraction", fraction, 0.01, 0.9), rng)
    if not len(validation):
        raise PellucidError(f"{len(examples)} rows are too few to set some aside for judging the steps. Give more.")
    return training, validation
