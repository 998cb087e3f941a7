"""A dense network that is simplified into rules."""
