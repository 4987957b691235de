"""Counts, lists, dates and sums as the disclosure's sentences give them."""

from collections.abc import Iterable
from datetime import date, datetime


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *rest, last = list(names) or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def sentences(*parts: object) -> str:
    """Write a part that depends on the records as `found and "..."`."""
    return " ".join(part for part in parts if part and isinstance(part, str))


def days(first: date | datetime, last: date | datetime) -> str:
    start, end = f"{first:%Y-%m-%d}", f"{last:%Y-%m-%d}"
    return f"on {start}" if start == end else f"from {start} to {end}"


def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.01 else f"${amount:,.2f}"


def stated(statement: str | None, otherwise: str) -> str:
    """What the authors wrote under [disclosure], which no record backs."""
    return f"The authors state: {statement}" if statement else otherwise
