"""[triage]: ranking each day's filings."""

from tapeline.settings.toml_file import Section


class Triage(Section):
    """Ranking each day's filings."""
