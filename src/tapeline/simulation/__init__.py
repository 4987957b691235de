"""A seeded market with planted truth, written as the files that a user would bring."""
