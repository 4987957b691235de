"""Fetching one filing from EDGAR's archive, as a submission that the extractor can read."""

import html
import re
from dataclasses import dataclass
from functools import partial

from tapeline.edgar.client import Absent, EdgarClient, TooLarge
from tapeline.filings.metadata import parse_header
from tapeline.filings.source import MAX_DOCUMENT_BYTES, MEGABYTE, check_usable, decode
from tapeline.filings.submission import header_text, main_document

# Requests are scarcer than bytes: a submission up to this size is fetched whole, with one.
WHOLE_BYTES = 4 * MEGABYTE

_NEEDED_EXHIBIT = re.compile(r"EX-(?:99|13)\b", re.I)
_TEXT_FILE = re.compile(r"\w[\w.-]*\.(?:html?|txt)", re.I)
_PART = re.compile(r"<DOCUMENT>\s*<TYPE>([^\r\n]*)\s*<SEQUENCE>(\d+)\s*(?:<FILENAME>([^\r\n]*))?")


@dataclass(frozen=True)
class Part:
    type: str
    sequence: str
    file_name: str


@dataclass(frozen=True)
class Fetched:
    submission: bytes
    is_whole: bool


def fetch_filing(client: EdgarClient, accession: str, cik: int, listed_bytes: int | None = None) -> Fetched:
    """The whole submission if it is small. Otherwise its header, the report and its EX-99 and EX-13 exhibits."""
    folder = f"/Archives/edgar/data/{cik}/{accession.replace('-', '')}"
    whole = partial(client.get, f"{folder}/{accession}.txt", partial(_checked_submission, accession))
    # A listed size is rough. Near the line the true size decides, so that every route stores the same bytes.
    if (listed_bytes or 0) < 2 * WHOLE_BYTES:
        try:
            return Fetched(whole(limit=WHOLE_BYTES), is_whole=True)
        except TooLarge:
            pass
    if parts := _needed_parts(client, folder, accession):
        return Fetched(parts, is_whole=False)
    return Fetched(whole(), is_whole=True)


def _needed_parts(client: EdgarClient, folder: str, accession: str) -> bytes | None:
    """None where only the whole submission will do, as for old filings, which have no page of headers."""
    try:
        header, parts = client.get(f"{folder}/{accession}-index-headers.html", partial(_header_and_parts, accession))
        if not parts or not _TEXT_FILE.fullmatch(parts[0].file_name):
            return None
        exhibits = [part for part in parts[1:] if _NEEDED_EXHIBIT.match(part.type)]
        pieces = [f"<SEC-DOCUMENT>{accession}.txt\n{header}\n".encode()]
        for part in (parts[0], *(part for part in exhibits if _TEXT_FILE.fullmatch(part.file_name))):
            content = client.get(f"{folder}/{part.file_name}", _document_content, MAX_DOCUMENT_BYTES)
            if content is None:
                return None
            opening = f"<DOCUMENT>\n<TYPE>{part.type}\n<SEQUENCE>{part.sequence}\n<FILENAME>{part.file_name}\n<TEXT>\n"
            pieces += [opening.encode(), content, b"\n</TEXT>\n</DOCUMENT>\n"]
    except Absent:
        return None
    return b"".join([*pieces, b"</SEC-DOCUMENT>\n"])


def _checked_submission(accession: str, body: bytes) -> bytes:
    check_usable(body)
    _check_header(accession, header_text(body) or "")
    return body


def _check_header(accession: str, header: str) -> None:
    if accession not in header or parse_header(header).accession != accession:
        raise ValueError("the reply is not the filing that was asked for")


def _header_and_parts(accession: str, body: bytes) -> tuple[str, list[Part]]:
    """The page shows the submission, escaped, with a link in place of each document's text."""
    shown = decode(body).partition("<PRE>")[2].rpartition("</PRE>")[0]
    start = shown.find("&lt;SEC-HEADER&gt;")
    header, closing, rest = html.unescape(shown[start:]).partition("</SEC-HEADER>")
    if start < 0 or not closing:
        raise ValueError("the reply is not a filing's page of headers")
    header += closing
    _check_header(accession, header)
    return header, [Part(*(field.strip() for field in fields)) for fields in _PART.findall(rest)]


def _document_content(body: bytes) -> bytes | None:
    """EDGAR serves a document in its SGML wrapper, or bare if it is inline XBRL. Anything else may be an outage page,
    and gives None.
    """
    check_usable(body)
    if body.lstrip().startswith(b"<DOCUMENT>") or b"/inlineXBRL" in body[:65536]:
        return main_document(body).content()
    return None
