"""Split an SGML submission into its header and documents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tapeline.filings.source import MAX_DOCUMENT_BYTES, MEGABYTE, UnusableFiling, decode

_HEADER = re.compile(rb"<(?:SEC-HEADER|IMS-HEADER|SUBMISSION)>|(?<![^\r\n])ACCESSION NUMBER:")
_TYPE = re.compile(rb"<TYPE>[ \t]*([^\s<]*)")
_ENCODED = re.compile(rb"\s*(?:<PDF>|begin [0-7]{3} )")
# Plain-text filings use <TABLE>, <S>, <C> and <PAGE> too, so those prove nothing.
_HTML_TAG = re.compile(rb"<(?:html|body|div|p|font|br|td|span|h[1-6])[\s>/]", re.I)


@dataclass(frozen=True)
class Document:
    """One document of a filing. It points into the filing's bytes, so listing documents copies nothing."""

    type: str  # "10-K", "EX-99.1"; empty for a bare document
    filing: bytes
    start: int
    end: int

    def content(self) -> bytes:
        if self.end - self.start > MAX_DOCUMENT_BYTES:
            raise UnusableFiling(f"past a limit: a document is over {MAX_DOCUMENT_BYTES // MEGABYTE} MB")
        return self.filing[self.start : self.end]

    @property
    def is_html(self) -> bool:
        return _HTML_TAG.search(self.filing, self.start, min(self.end, self.start + 65536)) is not None


def header_text(data: bytes) -> str | None:
    """The SGML header of a full submission; None for a bare document."""
    if not _HEADER.search(data, 0, 4096):
        return None
    end = data.find(b"<DOCUMENT>")
    return decode(data[: end if end >= 0 else MEGABYTE])


def documents(data: bytes) -> Iterator[Document]:
    """The text documents of a filing, the report itself first. PDFs and images are passed over."""
    position = data.find(b"<DOCUMENT>", 0, None if _HEADER.search(data, 0, 4096) else 4096)
    if position < 0:
        yield Document("", data, 0, len(data))
    while position >= 0:
        close = data.find(b"</DOCUMENT>", position)
        close = close if close >= 0 else len(data)
        start = data.find(b"<TEXT>", position, close)
        if start >= 0 and not _ENCODED.match(data, start + 6):
            kind = _TYPE.search(data, position, start)
            end = data.rfind(b"</TEXT>", start, close)
            yield Document(decode(kind[1]).upper() if kind else "", data, start + 6, end if end >= 0 else close)
        position = data.find(b"<DOCUMENT>", close)


def main_document(data: bytes) -> Document:
    """The report itself."""
    for document in documents(data):
        return document
    raise UnusableFiling("not a filing: the submission holds no text document")
