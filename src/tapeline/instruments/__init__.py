"""Rubrics, and the one path from a unit of text to its label."""
