"""A network and data in, a smaller network out."""
