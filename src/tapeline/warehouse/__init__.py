"""The DuckDB store: its schema registry, lock and published copy."""
