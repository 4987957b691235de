"""[event_study]: abnormal returns and their tests."""

from tapeline.settings.toml_file import Section


class EventStudy(Section):
    """Abnormal returns and their tests."""
