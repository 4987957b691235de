"""How assets are declared, planned and run on Dagster."""
