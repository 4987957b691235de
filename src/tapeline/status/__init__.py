"""Where a project stands: what is pending, what failed, what was spent, and what to do next."""
