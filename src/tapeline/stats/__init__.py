"""Statistics that the studies share, as pure functions."""
