"""What the estimators of all methods share."""
