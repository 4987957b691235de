"""The errors that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class TapelineError(Exception):
    """A mistake in the user's input or set-up. The message is one line that names the cause."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: its near match, or else all the choices."""
    known = sorted(choices)
    near = get_close_matches(word.lower(), known, n=1)
    return f"did you mean '{near[0]}'?" if near else f"choose from {', '.join(known)}"
