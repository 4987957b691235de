"""Accession numbers as they are written in names and tables."""

import re

_ACCESSION = re.compile(r"(?<!\d)(\d{10})-?(\d{2})-?(\d{6})(?!\d)")


def find_accession(text: str) -> str | None:
    """The accession number in `text`, with its dashes."""
    found = _ACCESSION.search(text)
    return "-".join(found.groups()) if found else None
