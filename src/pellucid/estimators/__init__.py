"""Thin scikit-learn classes: each is a Model plus `fit`."""
