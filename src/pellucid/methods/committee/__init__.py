"""Bukhtoyarov's three-stage ensemble: a pool, an indicator for each class, and their argmax."""
