"""Which 8-K an 8-K/A amends. EDGAR keeps no such link, but most amendments say when the original was filed."""

import re
from datetime import date
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from tapeline.filings.cover import cover_date
from tapeline.filings.metadata import ACCESSION
from tapeline.filings.source import UnusableFiling, decode, read_filing
from tapeline.filings.submission import main_document

_DAY = r"[A-Z][a-z]{2,8}\.? \d{1,2}, ?\d{4}"
# Words of one clause: the only full stops are those of "Inc." and the like, and no other date or form comes between.
_WORDS = rf"(?:(?!{_DAY}|10-[KQ])[^.]|\.(?! [A-Z][a-z]* [a-z]))"
_FILED = r"\b(?:filed|furnished)\b"
_CITATIONS = (
    re.compile(rf"8-K{_WORDS}{{0,200}}?(?:{_DAY}{_WORDS}{{0,80}}?)?{_FILED}{_WORDS}{{0,160}}?\b({_DAY})"),
    re.compile(rf"\b[Oo]n ({_DAY}){_WORDS}{{0,200}}?{_FILED}{_WORDS}{{0,120}}?8-K"),
    re.compile(rf"{_FILED}{_WORDS}{{0,120}}?8-K{_WORDS}{{0,120}}?\bon ({_DAY})"),
)
LONGEST_TEXT = 200_000

# Each kind of evidence counts only if it fits one 8-K. An amendment's cover repeats the original's event date.
LINK = """
    WITH candidates AS (
        SELECT
            a.accession,
            o.accession AS original,
            o.accession IN a.cited_accessions AS by_accession,
            coalesce(o.filing_date::VARCHAR IN a.cited_dates, false) AS by_date,
            coalesce(o.period = f.period, false) AS by_event,
            len(a.cited_dates) = 0 AS cites_no_date
        FROM cited AS a
        JOIN filing_catalog AS f USING (accession)
        JOIN filing_catalog AS o
            ON o.cik = f.cik AND o.form_family = '8-K' AND o.form NOT LIKE '%/A' AND o.filing_date <= f.filing_date
    ),
    evidence AS (
        SELECT accession, original, 1 AS rank, 'cited_accession' AS basis FROM candidates WHERE by_accession
        UNION ALL SELECT accession, original, 2, 'cited_date' FROM candidates WHERE by_date AND by_event
        UNION ALL SELECT accession, original, 3, 'cited_date' FROM candidates WHERE by_date
        UNION ALL SELECT accession, original, 4, 'same_event_date' FROM candidates WHERE by_event AND cites_no_date
    ),
    links AS (
        SELECT accession, arg_min(original, rank) AS original_accession, arg_min(basis, rank) AS basis
        FROM (FROM evidence QUALIFY count(*) OVER (PARTITION BY accession, rank) = 1)
        GROUP BY accession
    )
    SELECT * FROM (SELECT * EXCLUDE (original_accession, basis) FROM cited) LEFT JOIN links USING (accession)"""


def citations(text: str) -> tuple[list[str], list[date]]:
    """The accession numbers in the text, and the days on which it says that a Form 8-K was filed."""
    text = re.sub(r"[‐-―]", "-", " ".join(text[:LONGEST_TEXT].split()))
    days = {day for pattern in _CITATIONS for written in pattern.findall(text) if (day := cover_date(written))}
    return sorted(set(re.findall(rf"\b{ACCESSION}\b", text))), sorted(days)


def read_citations(path: Path) -> dict[str, list[str]]:
    try:
        document = main_document(read_filing(path))
        text = decode(document.content())
    except UnusableFiling:  # the extractor reports it
        return {"cited_accessions": [], "cited_dates": []}
    accessions, days = citations(LexborHTMLParser(text).text(separator=" ") if document.is_html else text)
    return {"cited_accessions": accessions, "cited_dates": [str(day) for day in days]}
