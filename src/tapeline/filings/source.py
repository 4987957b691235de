"""Read a filing's bytes within stated limits, and refuse what is not a whole filing."""

import re
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib

from tapeline.errors import TapelineError

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 1024 * MEGABYTE  # on disk and after decompression; real submissions pass 200 MB
MAX_DOCUMENT_BYTES = 256 * MEGABYTE  # one document that is parsed: the report itself or an exhibit
MAX_NESTING = 20_000  # open HTML elements; old filings that never close a tag reach thousands

_SNIFFED_BYTES = 8192
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1a"))
_ERROR_PAGE = re.compile(
    rb"<title>\s*SEC\.gov \| ([^<]{1,100})</title>|<Error>\s*<Code>(\w+)</Code>"
    rb"|<title>\s*(Access Denied|[45]\d\d [^<]{1,60})</title>",
    re.I,
)
_WRAPPER = re.compile(rb"(?<![^\r\n])<(SEC-DOCUMENT|IMS-DOCUMENT|SUBMISSION|SEC-HEADER|IMS-HEADER|DOCUMENT)>")


class UnusableFiling(TapelineError):
    """A file that cannot be read as a filing. The message is the reason."""


def read_filing(path: Path | str) -> bytes:
    """The bytes of a filing, decompressed if it is gzipped."""
    try:
        with Path(path).open("rb") as file:
            if Path(path).stat().st_size > MAX_FILE_BYTES:
                raise _too_large("the file")
            return gunzip(file) if file.peek(2).startswith(b"\x1f\x8b") else file.read(MAX_FILE_BYTES)
    except OSError as error:
        raise UnusableFiling(f"cannot be read: {error.strerror or error}") from error


def gunzip(file: BinaryIO) -> bytes:
    """Decompress a gzip stream. A large one is measured first, so refusing it takes little memory."""
    try:
        with igzip.open(file) as stream:
            data = stream.read(32 * MEGABYTE)
            size = len(data)
            while chunk := stream.read(4 * MEGABYTE):
                size += len(chunk)
                if size > MAX_FILE_BYTES:
                    raise _too_large("the decompressed file")
        if size == len(data):
            return data
        file.seek(0)
        with igzip.open(file) as stream:
            return stream.read(size)
    except EOFError as error:
        raise UnusableFiling("truncated: the gzip stream ends early") from error
    except (igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise UnusableFiling(f"damaged gzip: {error}") from error


def check_usable(data: bytes) -> None:
    """Refuse bytes that are empty, too many, binary, an SEC error page or cut short."""
    if len(data) > MAX_FILE_BYTES:
        raise _too_large("the file")
    if not data or data.isspace():
        raise UnusableFiling("empty file")
    head = data[:_SNIFFED_BYTES]
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    if head.startswith((b"%PDF", b"PK\x03\x04")) or controls > len(head) / 50:
        raise UnusableFiling("binary file: a filing is SGML, HTML or plain text, in ASCII or UTF-8")
    if wrapper := _WRAPPER.search(head.removeprefix(b"\xef\xbb\xbf")):
        name = wrapper[1] if wrapper[1].endswith((b"DOCUMENT", b"SUBMISSION")) else b"DOCUMENT"
        if data.rfind(b"</%s>" % name) < max(data.rfind(b"<DOCUMENT>"), 0):
            raise UnusableFiling(f"truncated: no closing </{name.decode()}>")
    elif page := _ERROR_PAGE.search(head):
        raise UnusableFiling(f"SEC error page: {decode(page[page.lastindex or 0]).strip()}")
    elif b"<html" in head.lower() and not re.search(rb"(?i)</(?:html|body)", data[-8 * _SNIFFED_BYTES :]):
        raise UnusableFiling("truncated: no closing </html>")


def decode(data: bytes) -> str:
    """Bytes as text. EDGAR takes ASCII only, and copies saved elsewhere are UTF-8."""
    return data.decode("utf-8-sig", errors="replace")


def _too_large(what: str) -> UnusableFiling:
    return UnusableFiling(f"past a limit: {what} is over {MAX_FILE_BYTES // MEGABYTE} MB")
