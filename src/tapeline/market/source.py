"""Whether market data is downloaded, and from where."""

from typing import Literal

from tapeline.settings.edgar import SEC
from tapeline.settings.root import Settings

Source = Literal["yahoo", "tiingo"]


def download_source(settings: Settings) -> Source | None:
    """Nothing is downloaded beside the user's own price files, nor for a study of local files unless it asks."""
    asked = settings.market.source
    if settings.inputs.prices or settings.simulated or asked == "none":
        return None
    # Someone who reads EDGAR from a mirror may be cut off from the internet, or mean to be.
    return asked or ("yahoo" if settings.edgar.is_configured and settings.edgar.site == SEC else None)
