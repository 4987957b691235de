"""[market]: prices and the benchmark."""

from tapeline.settings.toml_file import Section


class Market(Section):
    """Prices and the benchmark."""

    benchmark: str = "SPY"
    """The security whose return is the market return."""
