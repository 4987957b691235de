"""The names that tables and notes give to the study's choices."""

from tapeline.settings.event_study import Anchor

ANCHORS: dict[Anchor, str] = {
    "public_time": "the time the filing became public",
    "filing_date": "the filing date",
    "event_date": "the event date that the 8-K states",
}
TEST_NAMES = {
    "adjusted_bmp": "Adjusted BMP",
    "bmp": "BMP",
    "patell": "Patell",
    "t": "Plain t",
    "generalised_sign": "Gen. sign",
    "rank": "Rank",
}


def window_name(window: tuple[int, int]) -> str:
    return "[" + ", ".join(f"{day:+}".replace("-", "−") if day else "0" for day in window) + "]"
