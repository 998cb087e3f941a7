"""Gradients and optimisers for any differentiable network."""
