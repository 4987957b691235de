"""The settings file, a module per section."""
