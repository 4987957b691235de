"""Small local models that apply a rubric with no key."""
