"""The scorecard: its lines, its blocks, and the network that it compiles to."""
