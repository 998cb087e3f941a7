"""A member for committee tests, in a module that worker processes can import."""

import os

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Oracle(ClassifierMixin, BaseEstimator):
    """Takes one column as its chance of class 1, and notes which process fitted it."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_, self.process_ = np.unique(y), os.getpid()
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, self.column], X[:, self.column]])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)
