"""The one network type that every method builds, and its evaluation."""
