"""The yardsticks: scikit-learn's logistic regression and gradient boosting, on a table as it comes."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from pellucid.arrays import Array, Floats
from pellucid.methods.committee.members import Encoding
from pellucid.table.encoding import encode_table
from pellucid.table.examples import Examples
from pellucid.table.frames import as_frame
from pellucid.table.inference import infer_table
from pellucid.table.target import encode_target


class Baseline(BaseEstimator):  # type: ignore[misc]
    def __init__(self, boosted: bool, column_types: Mapping[str, str] | None = None) -> None:
        self.boosted = boosted
        self.column_types = column_types

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        target = encode_target(y, sample_weight)
        table, _ = infer_table(as_frame(X), target, self.column_types)
        self.classes_, self.columns_, self.usable_ = target.classes, table.columns, table.usable
        self.encoding_ = Encoding.of(Examples(table, target.codes, target.counts, len(target.classes)))
        # scikit-learn's default trees overfit a small table, which would flatter the rules.
        leaves = int(np.clip(table.n_rows // 400, 4, 31))
        self.model_ = (
            HistGradientBoostingClassifier(max_leaf_nodes=leaves, early_stopping=False, random_state=0)
            if self.boosted
            else LogisticRegression(max_iter=500)
        )
        self.model_.fit(self.encoding_.matrix(table), target.codes, None if sample_weight is None else target.counts)
        if not self.boosted:
            self.n_conditions_ = int(np.count_nonzero(self.model_.coef_))
        return self

    def predict_proba(self, X: Any) -> Floats:
        table = encode_table(as_frame(X), self.columns_, self.usable_)
        return np.asarray(self.model_.predict_proba(self.encoding_.matrix(table)))

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


BASELINES = {"logistic regression": Baseline(boosted=False), "gradient boosting": Baseline(boosted=True)}
