"""Gold sets, and how well labels agree with them."""
