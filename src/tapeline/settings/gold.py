"""[gold]: gold sets and validation."""

from tapeline.settings.toml_file import Section


class Gold(Section):
    """Gold sets and validation."""
