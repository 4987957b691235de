"""Items that have no numbered heading: found by the cross-reference index, by their title, or by their tags."""

import itertools
import re
from bisect import bisect_left
from dataclasses import replace

from tapeline.filings.blocks import Block, Span
from tapeline.filings.forms import ITEMS, ITEMS_8K, ITEMS_10K, Family
from tapeline.filings.headings import PART_HEADING, Heading, title_likeness
from tapeline.filings.outline import Outline
from tapeline.filings.titles import (
    Pages,
    Title,
    best_title,
    find_titles,
    on_pages,
    page_ranges,
    section_under,
)

_OFFICERS = re.compile(
    r"(?:supplementa\w+ (?:item|information)\W+|item \w{1,2}\W+)?(?:information (?:about|concerning|regarding) )?"
    r"(?:our |the )?"
    r"executive officers?(?: of [\w .,&'’]{3,50})?\W?",
    re.I,
)
_AGE = re.compile(r"\bages?\b|\b[3-7]\d\b", re.I)
_NESTED = ("7A", "I-3", "1C")  # an index can point into another item for these
_TOO_COMMON = ("reserved", "exhibits", "otherinformation", "financialstatements")


def is_indexed(outline: Outline) -> bool:
    """Whether the document keeps an order of its own, and names the items in an index or not at all."""
    numbered = sum(heading.has_item_word for heading in outline.headings)
    return not outline.headings or 3 * max(numbered, len(outline.headings) / 2) < len(
        {h.codes for h in outline.contents}
    )


def indexed_spans(blocks: list[Block], outline: Outline, family: Family) -> list[Span]:
    """The spans of a document that is not laid out by item. Here one item can lie inside another."""
    titles = find_titles(blocks)
    entries = _index_entries(blocks, outline.contents)
    starts: dict[str, Title] = {}
    for code, item in ITEMS[family].items():
        _, pages = entries.get(code, (None, []))
        keys = [key for key in item.keys if pages or key not in _TOO_COMMON]
        is_wanted = pages or code == "4A" or code not in entries or not entries[code][0].run_in
        if is_wanted and (title := best_title(blocks, titles, keys, pages)) and title not in starts.values():
            starts[code] = title
    stops = {title.index for code, title in starts.items() if code not in _NESTED}
    stops |= {*outline.signatures, *(entry.start for entry in outline.contents[:1] + outline.contents[-1:])}
    spans = []
    for code in ITEMS[family]:
        entry, pages = entries.get(code, (None, []))
        start = starts.get(code)
        if start:
            is_ranged = any(first <= (start.page or -1) < last for first, last in pages)
            body = section_under(
                blocks, titles, start, pages, outline.signatures if is_ranged and code in ("7", "I-2") else stops
            )
            for first, last in pages:  # a long item can be printed in several places
                if last - first >= 2 and start.page and not first <= start.page <= last and code not in _NESTED:
                    body += on_pages(blocks, (first, last))
            spans.append(Span(code, start.text, "index" if pages else "title", body))
        elif entry and pages:
            spans.append(Span(code, entry.title, "index_pages", _by_pages(blocks, pages, stops)))
        elif entry and entry.run_in:
            spans.append(Span(code, entry.title, "index_note", [replace(entry.run_in, is_tabular=False)]))
    return spans


def _index_entries(blocks: list[Block], contents: list[Heading]) -> dict[str, tuple[Heading, list[Pages]]]:
    """Each item's entry and pages. Rows indented under an entry can give the pages in its place."""
    entries = {}
    for entry, stop in zip(contents, [*(entry.start for entry in contents[1:]), 0], strict=False):
        rows = [block.text for block in blocks[entry.end : stop if stop - entry.end < 20 else 0]]
        own = entry.run_in.text if entry.run_in else re.sub(r"^.*?[a-z]{5}", "", entry.title, flags=re.I)
        listed = (
            re.search(r"(?:\d[-–—,;\d ]*|\band )*$", re.sub(r"\([a-z]\)|\bNotes? \d+", "", row)[-120:].rstrip(", "))
            for row in [own, *rows]
            if not PART_HEADING.fullmatch(row)
        )
        pages = page_ranges(", ".join(match[0] for match in listed if match))
        for code in entry.codes:
            if pages or code not in entries:
                entries[code] = (entry, pages)
    return entries


def _by_pages(blocks: list[Block], pages: list[Pages], stops: set[int]) -> list[Block]:
    """The listed pages. An index that gives only a first page means from there to the next item."""
    if len(pages) == 1 and pages[0][0] == pages[0][1] and (page := on_pages(blocks, pages[0])):
        start = next(index for index, block in enumerate(blocks) if block is page[0])
        end = min((stop for stop in stops if stop > start + 3), default=start + len(page))
        return blocks[start:end]
    return [block for pair in pages for block in on_pages(blocks, pair)]


def with_unnumbered(blocks: list[Block], outline: Outline, family: Family) -> Outline:
    """Add the headings that lack their number, looking for each only where the form's order puts it."""
    items, headings = ITEMS[family], list(outline.headings)
    order = list(items)
    found = {code for heading in headings for code in heading.codes}
    listed = {code for entry in outline.contents for code in entry.codes}
    styles = {_style(blocks[heading.start], heading.title) for heading in headings}
    for code in order:
        if code in found or code == "4A":
            continue
        earlier = [heading for heading in headings if order.index(heading.codes[0]) < order.index(code)]
        start = (
            earlier[-1].end
            if earlier
            else max((e.end for e in outline.contents if e.end < headings[0].start), default=0)
        )
        stop = min((heading.start for heading in headings if heading.start >= start), default=start)
        window = blocks[start:stop]
        # Without a contents page to vouch for it, it must be set as the other items' headings are.
        titles = [
            title
            for title in find_titles(window)
            if code in listed
            or (not listed and title.prominence[0] and _style(window[title.index], title.text) in styles)
        ]
        if title := best_title(window, titles, items[code].keys):
            headings.append(_heading(blocks, code, start + title.index, title.text))
            headings.sort(key=lambda heading: heading.start)
    if family == "10-K" and "4A" not in found:
        headings += _executive_officers(blocks, headings)
    return replace(outline, headings=sorted(headings, key=lambda heading: heading.start))


def _style(block: Block, title: str) -> tuple[int, float, bool]:
    return block.emphasis, block.size, title.isupper()


def _executive_officers(blocks: list[Block], headings: list[Heading]) -> list[Heading]:
    """Item 401 lets the list of officers stand anywhere in Part I, unnumbered. It is no part of the item above it."""
    for heading, following in itertools.pairwise(headings):
        if heading.codes[-1] in ("1A", "1B", "1C", "2", "3", "4") and heading.codes[0] != "1":
            for index in range(heading.end, following.start):
                block = blocks[index]
                is_title = len(block.text) < 120 and not block.is_furniture and _OFFICERS.fullmatch(block.text)
                if is_title and any(_AGE.search(near.text) for near in blocks[index : index + 12]):
                    return [_heading(blocks, "4A", index, block.text)]
    return []


def titled_current_report(blocks: list[Block], outline: Outline) -> Outline:
    """An 8-K that gives its items' titles without their numbers."""
    signed = outline.signatures[0] if outline.signatures else len(blocks)
    headings = [
        _heading(blocks, item.code, title.index, title.text)
        for title in find_titles(blocks[:signed])
        for item in ITEMS_8K.values()
        if title_likeness(title.key, item.keys[:1]) >= 92
    ]
    return replace(outline, headings=headings)


def tagged_cybersecurity(blocks: list[Block]) -> Span | None:
    """Item 1C as the blocks that carry cyd tags, with the short untagged stretches between them."""
    tagged = [index for index, block in enumerate(blocks) if block.cyd_tags]
    kept = [
        blocks[index]
        for index in (range(tagged[0], tagged[-1] + 1) if tagged else ())
        if blocks[index].cyd_tags or tagged[(after := bisect_left(tagged, index))] - tagged[after - 1] < 10
    ]
    return Span("1C", ITEMS_10K["1C"].titles[0], "cyd_tags", kept) if kept else None


def _heading(blocks: list[Block], code: str, index: int, title: str) -> Heading:
    rest = blocks[index].after(len(title))
    return Heading((code,), index, index + 1, title, rest if rest.text else None, True, False, method="title")
