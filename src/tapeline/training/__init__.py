"""Teaching a small model from a rubric's labels, putting it to work, and releasing it."""
