"""A network in words: its page of rules."""
