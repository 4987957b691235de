"""Reports that keep an order of their own, and name the items only in a cross-reference index, or not at all."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from tapeline.filings.blocks import Block, Span
from tapeline.filings.forms import ITEMS, Family
from tapeline.filings.headings import PART_HEADING, Heading
from tapeline.filings.outline import Outline
from tapeline.filings.titles import (
    Pages,
    Title,
    best_title,
    find_titles,
    is_landmark,
    on_pages,
    page_ranges,
    section_under,
)

CORE = ("1", "1A", "7", "I-2")  # a whole report that numbers its items numbers one of these

_NESTED = ("1C", "7A", "I-3")  # these can be printed inside another item
_TOO_COMMON = ("reserved", "exhibits", "otherinformation", "financialstatements")  # to be trusted without a page
_NOTE = re.compile(r"\([a-z]\)|\bNotes? \d+|\bPages?\b", re.I)
_LISTED_PAGES = re.compile(r"(?<![\w.-])\d(?:[-–—,;\d ]|and|to)*$")


@dataclass(frozen=True)
class _Entry:
    heading: Heading
    pages: list[Pages]
    is_range: bool  # it gives a last page as well as a first


def is_by_item(outline: Outline) -> bool:
    """Whether the report is laid out under numbered headings. Notes to the accounts are numbered too: "1. Business"."""
    headings = outline.headings
    return any(
        code in CORE and (heading.has_item_word or len(headings) > 4) for heading in headings for code in heading.codes
    )


def indexed_spans(blocks: list[Block], outline: Outline, family: Family) -> list[Span]:
    """Each item's blocks, found by its title and the pages that the index gives. One item can lie inside another."""
    titles = find_titles(blocks)
    entries = _entries(blocks, outline.contents)
    starts = _starts(blocks, titles, entries, family)
    ends = {*outline.signatures, *(entry.start for entry in outline.contents[:1] + outline.contents[-1:])}
    ends |= {heading.start for heading in outline.headings if heading.has_item_word}
    # Some indexes give each item's first page only.
    has_ranges = sum(entry.is_range for entry in entries.values()) >= 2
    first_pages = sorted({first for entry in entries.values() for first, _ in entry.pages})
    spans = []
    for code in ITEMS[family]:
        entry, start = entries.get(code), starts.get(code)
        pages = entry.pages if entry else []
        if start:
            body = _under_title(blocks, titles, starts, code, pages if has_ranges else [], ends)
            spans.append(Span(code, start.text, "index" if pages else "title", body))
        elif entry and pages:
            if not has_ranges:
                pages = [(a, next((page - 1 for page in first_pages if page > a), a)) for a, _ in pages]
            body = [block for pair in pages for block in on_pages(blocks, pair)]
            spans.append(Span(code, entry.heading.title, "index_pages", body))
        elif entry and (note := entry.heading.run_in):
            spans.append(Span(code, entry.heading.title, "index_note", [replace(note, is_tabular=False)]))
    return spans


def _under_title(
    blocks: list[Block], titles: list[Title], starts: dict[str, Title], code: str, pages: list[Pages], ends: set[int]
) -> list[Block]:
    start = starts[code]
    stops = {
        title.index
        for other, title in starts.items()
        if title.index > start.index and (other not in _NESTED or title.prominence >= start.prominence)
    }
    if code in ("7", "I-2") and any(first <= (start.page or -1) <= last for first, last in pages):
        stops = set()  # MD&A's pages can hold other items
    # Where the next title is the next item's, the report follows the form and styles need no guessing at.
    successor = dict(pairwise(starts.values())).get(start)
    if (
        successor
        and not pages
        and successor.index == min(stops, default=0)
        and successor.prominence == start.prominence
    ):
        titles = [title for title in titles if is_landmark(blocks, title)]
    body = section_under(blocks, titles, start, pages, stops | ends)
    for first, last in pages:  # a long item can be printed in several places
        if last - first >= 2 and start.page and not first <= start.page <= last and code not in _NESTED:
            body += on_pages(blocks, (first, last))
    return body


def _starts(blocks: list[Block], titles: list[Title], entries: dict[str, _Entry], family: Family) -> dict[str, Title]:
    starts: dict[str, Title] = {}
    for code, item in ITEMS[family].items():
        entry = entries.get(code)
        pages = entry.pages if entry else []
        if entry and not pages and entry.heading.run_in:
            continue  # the index itself answers it: "Not applicable"
        keys = [key for key in item.keys if pages or key not in _TOO_COMMON]
        if (title := best_title(blocks, titles, keys, pages)) and title not in starts.values():
            starts[code] = title
    return starts


def _entries(blocks: list[Block], contents: list[Heading]) -> dict[str, _Entry]:
    """Each item's entry. Rows indented under an entry can give the pages in its place."""
    entries: dict[str, _Entry] = {}
    for heading, stop in zip(contents, [*(heading.start for heading in contents[1:]), 0], strict=False):
        rows = [heading.run_in.text if heading.run_in else blocks[heading.end - 1].text if heading.has_page else ""]
        rows += [block.text for block in blocks[heading.end : stop if stop - heading.end < 20 else 0]]
        listed = (
            _LISTED_PAGES.search(_NOTE.sub("", row)[-120:].rstrip(", "))
            for row in rows
            if not PART_HEADING.fullmatch(row)
        )
        printed = ", ".join(match[0] for match in listed if match)
        pages = page_ranges(printed)
        entry = _Entry(heading, pages, bool(re.search(r"\d ?(?:[-–—]|to) ?\d", printed)))
        entries |= {code: entry for code in heading.codes if pages or code not in entries}
    return entries
