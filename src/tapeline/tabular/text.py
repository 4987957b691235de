"""A user's file as text."""

import json
from pathlib import Path
from typing import Any

from tapeline.errors import TapelineError


def as_utf8(data: bytes) -> bytes:
    """Text in UTF-8, UTF-16 or Windows-1252 as UTF-8, with no byte-order mark and a line feed at each line's end."""
    if not data.isascii():
        from bs4.dammit import UnicodeDammit

        data = (UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "").encode()
    if b"\r" in data or b"\0" in data:
        data = data.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def read_text(path: Path) -> str:
    try:
        return as_utf8(path.read_bytes()).decode()
    except OSError as error:
        raise unreadable(path, error) from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise TapelineError(f"{path}: not valid JSON: {error}") from error


def unreadable(path: Path, error: Exception) -> TapelineError:
    cause = getattr(error, "strerror", None) or "damaged or cut short: " + str(error).partition("\n")[0]
    return TapelineError(f"{path}: {cause}")
