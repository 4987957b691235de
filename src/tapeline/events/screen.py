"""The price screen. Its limits lie above real crashes and takeovers, and below vendors' misplaced decimal points."""

from tapeline.events.panel import Panel, Window
from tapeline.stats.arrays import Flags, Ints

MAX_ESTIMATION_RETURN = 3.0
MAX_EVENT_RETURN = 5.0


def price_screen(panel: Panel, security: Ints, day: Ints, estimation: Window, window: Window) -> dict[str, Flags]:
    """The events that break each rule, by reason. A day whose volume is unknown is not a day without volume."""
    returns = panel.series["ret"]
    broken = {
        "extreme_estimation_return": panel.total(returns > MAX_ESTIMATION_RETURN, security, day, estimation) > 0,
        "extreme_event_return": panel.total(returns > MAX_EVENT_RETURN, security, day, window) > 0,
    }
    if (volume := panel.series.get("volume")) is not None:
        broken["no_volume"] = panel.total((volume == 0) * 1 - (volume > 0), security, day, estimation) > 0
    return broken
