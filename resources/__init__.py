"""Dagster resources: what an asset needs from outside its own code."""
