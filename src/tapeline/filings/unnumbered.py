"""Items that have no numbered heading: found by their title, or by their tags."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from tapeline.filings.blocks import Block, Span, ends_sentence
from tapeline.filings.forms import ITEMS, ITEMS_8K, ITEMS_10K, Family, letters
from tapeline.filings.headings import Heading, title_likeness
from tapeline.filings.outline import Outline
from tapeline.filings.titles import Title, best_title, find_titles, is_landmark, section_under

_Style = tuple[int, float, bool]

_OFFICERS = re.compile(
    r"(?:supplementa\w+ (?:item|information)\W+|item \w{1,2}\W+)?(?:information (?:about|concerning|regarding) )?"
    r"(?:our |the )?"
    r"executive officers?(?: of [\w .,&'’]{3,50})?(?: \([^()]{1,40}\))?\W?",
    re.I,
)
_MISTYPED = re.compile(r"[item]{3,5}\W{0,2}\d{1,3}[A-D]?\W+(.*)", re.I)  # "Itme 1C. ...", "Item 106. ..."
_COVER = re.compile(
    r"exact name of|telephone number|former (?:name|address)|check the appropriate box|check mark"
    r"|communications pursuant to rule|soliciting material|emerging growth company",
    re.I,
)
_AGE = re.compile(r"\bages?\b|\b[3-7]\d\b(?!\+?[ -]years?\b(?! old| of age))", re.I)


def with_unnumbered(blocks: list[Block], outline: Outline, family: Family) -> Outline:
    """Add the headings that lack their number, looking for each only where the form's order puts it."""
    if not outline.headings:
        return outline
    items, headings = ITEMS[family], list(outline.headings)
    order = list(items)
    found = {code for heading in headings for code in heading.codes}
    listed = {code for entry in outline.contents for code in entry.codes}
    styles = {_style(blocks[heading.start], heading.title) for heading in headings}
    for code in order:
        if code in found or code == "4A":
            continue
        earlier = [heading for heading in headings if order.index(heading.codes[0]) < order.index(code)]
        after_contents = max((entry.end for entry in outline.contents if entry.end < headings[0].start), default=0)
        start = earlier[-1].end if earlier else after_contents
        stop = min((heading.start for heading in headings if heading.start >= start), default=start)
        window = blocks[start:stop]
        is_listed = code in listed
        # Without a contents page to vouch for it, it must be set as the other items' headings are.
        every = find_titles(window)
        titles = [
            title
            for title in every
            if is_listed or (not listed and title.prominence[0] and _style(window[title.index], title.text) in styles)
        ]
        titles += [replace(title, key=letters(match[1])) for title in every if (match := _MISTYPED.match(title.text))]
        title = best_title(window, titles, items[code].keys)
        if not title and code == "8" and earlier and earlier[-1].codes[-1] in ("7", "7A"):
            title = _accounts(window, every)
        if title:
            headings.append(_heading(blocks, code, start + title.index, title.text))
            headings.sort(key=lambda heading: heading.start)
    if family == "10-K" and not any("1C" in heading.codes for heading in headings):
        headings += _stray_cybersecurity(blocks, headings, styles, is_listed="1C" in listed)
        headings.sort(key=lambda heading: heading.start)
    if family == "10-K" and "4A" not in found:
        headings += _executive_officers(blocks, headings)
    return replace(outline, headings=sorted(headings, key=lambda heading: heading.start))


def _stray_cybersecurity(
    blocks: list[Block], headings: list[Heading], styles: set[_Style], is_listed: bool
) -> list[Heading]:
    """Item 1C elsewhere in Part I, under a title that is set as the items' headings are.

    Business, Risk Factors and Legal Proceedings often have a sub-heading "Cybersecurity". There the contents must list
    the item, and no other sub-heading may be set like it.
    """
    if any(block.cyd_tags for block in blocks):  # they say more surely where it is
        return []
    for heading, following in reversed(list(pairwise(headings))):
        is_topical = heading.codes[0] in ("1", "1A", "3")
        if heading.codes[0] in ("2", "4", "4A") or (is_topical and is_listed):
            window = blocks[heading.end : following.start]
            alike = [title for title in find_titles(window) if _style(window[title.index], title.text) in styles]
            alike = [title for title in alike if window[title.index].is_emphasised or title.text.isupper()]
            if not (is_topical and len(alike) > 1) and (title := best_title(window, alike, ITEMS_10K["1C"].keys)):
                return [_heading(blocks, "1C", heading.end + title.index, title.text)]
    return []


def unshared(spans: list[Span]) -> list[Span]:
    """Cut Items 1A and 1C out of the text under "Items 1, 1A and 2", where they have a title of their own.

    Item 2 stays: under such a heading, "Properties" is one of many sub-headings about them.
    """
    spans, host = list(spans), 0
    for index, span in enumerate(spans):
        if span.method != "combined":
            host = index
        elif span.item in ("1A", "1C"):
            shared = spans[host].blocks
            titles = find_titles(shared)
            if start := best_title(shared, titles, ITEMS_10K[span.item].keys):
                others = [key for code in ("1", "1B", "1C", "2", "3") for key in ITEMS_10K[code].keys]
                peers = [title for title in titles if title.prominence >= start.prominence]
                stops = [title.index for title in peers if title_likeness(title.key, others) >= 90]
                body = section_under(shared, titles, start, stops=stops)
                end = next((i for i, block in enumerate(shared) if body and block is body[-1]), start.index) + 1
                spans[host] = replace(spans[host], blocks=shared[: start.index] + shared[end:])
                # Sub-headings that are set like its title may belong to either item.
                is_open = any(start.index < title.index < end for title in peers)
                spans[index] = Span(span.item, start.text, "title", body, is_open)
    return spans


def _accounts(blocks: list[Block], titles: list[Title]) -> Title | None:
    """Where the accounts begin. Without Item 8's heading they would all count as the item above them."""
    return next((title for title in titles if title.index and is_landmark(blocks, title)), None)


def _style(block: Block, title: str) -> _Style:
    return block.emphasis, block.size, title.isupper()


def _executive_officers(blocks: list[Block], headings: list[Heading]) -> list[Heading]:
    """Item 401 lets the list of officers stand anywhere in Part I, unnumbered. It is no part of the item above it."""
    for heading, following in pairwise(headings):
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


def untitled_current_report(blocks: list[Block], outline: Outline, declared: tuple[str, ...]) -> Span:
    """An 8-K with no heading at all: what lies between its cover and its signatures.

    That is the item which the header declares, if it declares only one besides the list of exhibits.
    """
    signed = outline.signatures[0] if outline.signatures else len(blocks)
    cover = [
        index
        for index, block in enumerate(blocks[: min(signed, 150)])
        if _COVER.search(block.text) and (not ends_sentence(block.text) or "check" in block.text.lower())
    ]
    items = [item for item in declared if item not in ("7", "9.01")]
    body = blocks[cover[-1] + 1 : signed] if cover else []
    return Span(items[0] if len(items) == 1 else "BODY", "", "no_heading", body, is_open=True)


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
