"""Dagster assets, a file per group. A body reads, calls the library and writes."""
