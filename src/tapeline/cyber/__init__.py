"""Scores of cybersecurity disclosure, and the tests of whether they mean something."""
