"""Formal concept analysis."""
