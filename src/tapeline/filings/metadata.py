"""Who filed what, and when: from the SGML header, the inline-XBRL cover and the cover's form name."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from rapidfuzz import fuzz

from tapeline.filings import cover
from tapeline.filings.forms import ITEMS_8K, ITEMS_8K_BEFORE_2004, RENUMBERED_8K, form_family, letters
from tapeline.filings.source import UnusableFiling, check_usable
from tapeline.filings.submission import header_text, main_document
from tapeline.time_zone import NEW_YORK

ACCESSION = r"\d{10}-\d\d-\d{6}"

# Each field's name in the `.txt` layout and in the tagged layout.
_FIELDS = {
    "accession": ("ACCESSION NUMBER", "ACCESSION-NUMBER"),
    "accepted_at": ("ACCEPTANCE-DATETIME", "ACCEPTANCE-DATETIME"),
    "form": ("CONFORMED SUBMISSION TYPE", "TYPE"),
    "period": ("CONFORMED PERIOD OF REPORT", "PERIOD"),
    "filing_date": ("FILED AS OF DATE", "FILING-DATE"),
    "items": ("ITEM INFORMATION", "ITEMS"),
    "company": ("COMPANY CONFORMED NAME", "CONFORMED-NAME"),
    "cik": ("CENTRAL INDEX KEY", "CIK"),
    "sic": ("STANDARD INDUSTRIAL CLASSIFICATION", "ASSIGNED-SIC"),
    "fiscal_year_end": ("FISCAL YEAR END", "FISCAL-YEAR-END"),
}
_PATTERNS = {
    field: re.compile(rf"^[ \t]*(?:{plain}:|<{tagged}>)[ \t]*(\S[^\r\n]*)", re.M)
    for field, (plain, tagged) in _FIELDS.items()
}
_PARTY = re.compile(r"^[ \t]*(?:COMPANY DATA:|<COMPANY-DATA>)", re.M)
_ITEM_HEADING = re.compile(rb"item(?:\s|&\w+;|&#\w+;|\xc2\xa0|<[^<>]*>){0,20}\d", re.I)


@dataclass(frozen=True)
class Metadata:
    """What a filing says about itself. A field is None or empty where it does not say."""

    accession: str | None = None  # with dashes
    cik: int | None = None  # among co-filers: the registrant that the XBRL cover names, else the header's first
    ciks: tuple[int, ...] = ()
    company: str | None = None
    ticker: str | None = None
    form: str | None = None
    items: tuple[str, ...] = ()  # an 8-K's item codes, from the header
    filing_date: date | None = None
    accepted_at: datetime | None = None  # UTC
    period: date | None = None
    fiscal_year: int | None = None
    fiscal_year_end: str | None = None  # "MMDD"
    sic: str | None = None
    shares_outstanding: int | None = None
    is_submission: bool = False


def describe(data: bytes) -> Metadata:
    """The metadata of a submission or a bare document. Raises UnusableFiling if it is neither."""
    check_usable(data)
    document = main_document(data)
    content = document.content()
    facts = cover.dei_facts(content)
    said = {name: found[0].text for name, found in facts.items() if found[0].text}
    ciks = tuple(dict.fromkeys(cik for fact in facts.get("EntityCentralIndexKey", ()) if (cik := _number(fact.text))))
    header = header_text(data)
    known = _header(header, ciks[0] if ciks else None) if header else Metadata()
    words = cover.Cover() if known.form or "DocumentType" in said else cover.read_cover(content)
    form = known.form or document.type or said.get("DocumentType") or words.form
    if not form and not _ITEM_HEADING.search(content):
        raise UnusableFiling("not a filing: it has no SEC header, form name or item heading")
    year_end = cover.cover_date(said.get("CurrentFiscalYearEndDate", ""), year=2000)
    fiscal_year = _number(said.get("DocumentFiscalYearFocus", ""))
    return replace(
        known,
        cik=known.cik or next(iter(ciks), None),
        ciks=known.ciks or ciks,
        company=known.company or said.get("EntityRegistrantName") or words.company,
        ticker=cover.common_stock_ticker(facts),
        form=form,
        period=known.period or cover.cover_date(said.get("DocumentPeriodEndDate", "")) or words.period,
        fiscal_year=fiscal_year if fiscal_year and 1990 <= fiscal_year <= 2100 else None,
        fiscal_year_end=known.fiscal_year_end or (f"{year_end:%m%d}" if year_end else None),
        shares_outstanding=cover.shares_outstanding(facts),
        is_submission=header is not None,
    )


def parse_header(text: str) -> Metadata:
    """The metadata in a header alone: the top of a `.txt` submission, a `.hdr.sgml` or an `-index-headers.html`."""
    metadata = _header(text.partition("</SEC-HEADER>")[0].partition("<DOCUMENT>")[0], None)
    if not metadata.accession:
        raise UnusableFiling("not a filing: the header has no accession number")
    return metadata


def _header(text: str, registrant: int | None) -> Metadata:
    text = text.replace("\r", "\n")
    parties = {cik: party for party in _PARTY.split(text) if (cik := _number(_field("cik", party)))}
    cik = registrant if registrant in parties else next(iter(parties), None)
    party = parties[cik] if cik else text
    filed, period = _instant(_field("filing_date", text)), _instant(_field("period", text))
    accepted_at = _instant(_field("accepted_at", text), "%Y%m%d%H%M%S")
    form = _field("form", text).upper()
    listed = _PATTERNS["items"].findall(text) if form_family(form) == "8-K" else []
    codes = (_item_code(entry.strip(), filed.date() if filed else None) for entry in listed)
    return Metadata(
        accession=_matching(ACCESSION, _field("accession", text)),
        cik=cik,
        ciks=tuple(parties),
        company=_field("company", party) or None,
        form=form or None,
        items=tuple(dict.fromkeys(code for code in codes if code)),
        filing_date=filed.date() if filed else None,
        accepted_at=accepted_at.astimezone(UTC) if accepted_at else None,
        period=period.date() if period else None,
        fiscal_year_end=_matching(r"^\d{4}$", _field("fiscal_year_end", party)),
        sic=_matching(r"(?!0000)\d{4}", _field("sic", party)),
    )


def _item_code(entry: str, filing_date: date | None) -> str | None:
    """The code of an item that the header gives by code or by title. Several titles belong to both numberings."""
    if re.fullmatch(r"\d{1,2}(?:\.\d\d)?", entry):
        return entry
    old, new = list(ITEMS_8K_BEFORE_2004.values()), list(ITEMS_8K.values())
    items = old + new if filing_date and filing_date < RENUMBERED_8K else new + old
    key = letters(entry)
    likeness = {item.code: max(fuzz.ratio(key, title) for title in item.keys) for item in items}
    code = max(likeness, key=likeness.__getitem__)
    return code if likeness[code] >= 80 else None


def _field(name: str, text: str) -> str:
    match = _PATTERNS[name].search(text)
    return match[1].strip() if match else ""


def _matching(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text)
    return match[0] if match else None


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,10}", text) else None


def _instant(text: str, layout: str = "%Y%m%d") -> datetime | None:
    if len(text) not in (8, 14):  # strptime would read a cut-off value as another date
        return None
    try:
        return datetime.strptime(text, layout).replace(tzinfo=ZoneInfo(NEW_YORK))
    except ValueError:
        return None
