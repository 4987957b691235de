"""Accession numbers as they are written in names and tables."""

import re

_ACCESSION = re.compile(r"(?<!\d)(\d{10})-?(\d{2})-?(\d{6})(?!\d)")


def find_accession(text: str) -> str | None:
    """The accession number in `text`, with its dashes."""
    found = _ACCESSION.search(text)
    return "-".join(found.groups()) if found else None


def accession_in_cell(cell: str) -> str | None:
    """As `find_accession`. A spreadsheet takes one without dashes for a number, and drops its zeros but no digit."""
    number = re.fullmatch(r"(\d{12,15})(?:\.0)?", cell)
    return find_accession(number[1].zfill(18) if number else cell)
