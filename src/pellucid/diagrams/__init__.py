"""Pictures of lattices and networks, as SVG."""
