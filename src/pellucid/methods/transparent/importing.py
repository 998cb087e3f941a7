"""A fitted scikit-learn perceptron as a Pellucid model."""

from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from pellucid.arrays import Floats
from pellucid.errors import PellucidError
from pellucid.network.activations import RECTIFIER, Activation
from pellucid.network.graph import Network, Node, Number, Unit, weighted_sum
from pellucid.spec.model import FORMAT, Recipe, Spec
from pellucid.table.encoding import encode_table
from pellucid.table.frames import Frame, default_names
from pellucid.table.schema import Column
from pellucid.table.target import default_positive
from pellucid.training.inputs import typical_value

_ACTIVATIONS: dict[str, Activation] = {
    "identity": "identity",
    "logistic": "logistic",
    "tanh": "tanh",
    "relu": RECTIFIER,
}


def import_perceptron(estimator: Any, frame: Frame, target: str, class_rows: Floats) -> Spec:
    """The frame gives the columns' medians, which stand in for blanks."""
    perceptron = perceptron_of(estimator)
    n_inputs = len(perceptron.coefs_[0])
    names = getattr(
        estimator, "feature_names_in_", frame.names if len(frame.names) == n_inputs else default_names(n_inputs)
    )
    columns = tuple(Column(str(name), "number") for name in names)
    table = encode_table(frame, columns, range(n_inputs))
    nodes: list[Node] = [Number(j, blank=typical_value(table[j])) for j in range(n_inputs)]
    layers = list(zip(perceptron.coefs_, perceptron.intercepts_, strict=True))
    for scaler in reversed(_steps(estimator)[:-1]):
        gain, offset = _affine(scaler, n_inputs)
        layers[0] = gain[:, None] * layers[0][0], layers[0][1] + offset @ layers[0][0]
    for depth, (weights, biases) in enumerate(layers, 1):
        activation = "identity" if depth == len(layers) else _ACTIVATIONS[perceptron.activation]
        first = len(nodes) - len(weights)
        nodes += [weighted_sum(enumerate(w, first), b, activation) for w, b in zip(weights.T, biases, strict=True)]
    classes = perceptron.classes_
    if len(classes) == 2:
        nodes.insert(-1, Unit(()))
    network = Network(tuple(nodes), tuple(range(len(nodes) - len(classes), len(nodes))))
    positive = default_positive(classes, class_rows)[0] if len(classes) == 2 else None
    recipe = Recipe("MLPClassifier", {}, replayable=False)
    return Spec(FORMAT, target, tuple(classes.tolist()), tuple(class_rows.tolist()), columns, network, recipe, positive)


def perceptron_of(estimator: Any) -> Any:
    perceptron = _steps(estimator)[-1]
    if not isinstance(perceptron, MLPClassifier):
        raise PellucidError(
            "simplify takes a Pellucid model, or an MLPClassifier alone or behind a scaler; "
            f"got {type(perceptron).__name__}."
        )
    if not hasattr(perceptron, "coefs_"):
        raise PellucidError("This MLPClassifier is not fitted yet. Call fit first.")
    if perceptron.out_activation_ == "logistic" and perceptron.n_outputs_ > 1:
        raise PellucidError("This MLPClassifier gives several labels a row. Fit one for each label.")
    return perceptron


def _steps(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        return [inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in _steps(step)]
    return [estimator]


def _affine(scaler: Any, n_inputs: int) -> tuple[Floats, Floats]:
    """The gain and offset that a scaler applies to each column."""
    if isinstance(scaler, MinMaxScaler) and not scaler.clip:
        return scaler.scale_, scaler.min_
    if not isinstance(scaler, StandardScaler | RobustScaler | MaxAbsScaler) or getattr(scaler, "clip", False):
        raise PellucidError(
            f"Only StandardScaler, MinMaxScaler, RobustScaler and MaxAbsScaler, without clipping, can be folded into "
            f"the network, and not this {type(scaler).__name__}. Transform X first, and pass the MLPClassifier alone."
        )
    gain = np.ones(n_inputs) if scaler.scale_ is None else 1 / scaler.scale_
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    return gain, np.zeros(n_inputs) if centre is None else -centre * gain
