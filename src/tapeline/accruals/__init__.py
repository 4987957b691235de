"""Discretionary accruals by the Jones and modified Jones models, and their recovery of planted ones."""
