"""The evidence before a model: what each column tells of the class on its own."""
