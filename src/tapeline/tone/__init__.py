"""Dictionary tone, and how much of it comes from sentences about non-GAAP measures."""
