"""The errors that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches

# The system's words, which Python, DuckDB and Polars pass on in errors of many types, and then SQLite's own.
_NO_ROOM = ("No space left on device", "Disk quota exceeded", "File too large", "disk is full", "disk I/O error")


class TapelineError(Exception):
    """A mistake in the user's input or set-up. The message is one line that names the cause."""


def disk_fault(account: str) -> str | None:
    """One line for the user, if this account of an error tells of a write that found no room."""
    cause = next((words for words in _NO_ROOM if words in account), None)
    return cause and f"could not write ({cause}); what was stored is safe, so make room and run the command again"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: its near match, or else all the choices."""
    known = sorted(choices)
    near = get_close_matches(word.lower(), known, n=1)
    return f"did you mean '{near[0]}'?" if near else f"choose from {', '.join(known)}"
