"""Start a block at an item's heading that shares a line with what comes before it."""

import re
from dataclasses import replace
from itertools import pairwise
from operator import is_not

from tapeline.filings.blocks import BULLETS, Block, is_title_case
from tapeline.filings.forms import ITEMS, Family, Item, letters
from tapeline.filings.outline import Outline

_ITEM = re.compile(r"(?:Item|ITEM) ?(\d\.\d\d|\d{1,2}[A-C]?)[ .:–—-]*")
_CLOSED = re.compile(r"(?:[.☐☒¨\]][”\"’)]?|None|[Aa]pplicable) $")
_LEADS_ON = re.compile(r"(?:\bI+|e\.g|i\.e)\. $")
_STRAY = re.compile(
    r"[^\w“\"(]{1,4}|\(\w\) |table of contents |information to be included in (?:the|this) report ", re.I
)
_JOINER = re.compile(r"(?:[;,/&]|\band|\bAND| )+$")
_TITLE_LETTERS = 40  # filers shorten and misspell the ends of long titles


def split_current_report(blocks: list[Block]) -> list[Block]:
    """An 8-K's blocks. Text saved from a web page can have a whole report on one line."""
    items = {code: item for code, item in ITEMS["8-K"].items() if "." in code}
    split = [piece for block in blocks for piece in _pieces(block, items)]
    # An "and" on a line between two headings is no answer to the first.
    joiners = {
        index
        for index in range(1, len(split) - 1)
        if _JOINER.fullmatch(split[index].text) and all(_ITEM.match(split[index + step].text) for step in (-1, 1))
    }
    return [block for index, block in enumerate(split) if index not in joiners]


def without_bullets(blocks: list[Block]) -> list[Block] | None:
    """For a report whose headings are all list entries. None if no entry names an item."""
    bare = [block.after(2) if block.text[0] in BULLETS and _ITEM.match(block.text, 2) else block for block in blocks]
    return bare if any(map(is_not, bare, blocks, strict=False)) else None


def split_at_missing(blocks: list[Block], outline: Outline, family: Family) -> list[Block] | None:
    """A 10-K's or 10-Q's blocks, or None if none is split.

    These mention their own items all the time, so only a missing item is looked for, and only where it is due.
    """
    order = list(ITEMS[family])
    found = {code for heading in outline.headings for code in heading.codes}
    pieces: dict[int, list[Block]] = {}
    for heading, following in pairwise(outline.headings):
        due = order[order.index(heading.codes[0]) : order.index(following.codes[0])]
        items = {code.rpartition("-")[2]: ITEMS[family][code] for code in due if code not in found}
        for index in range(heading.start, following.start) if items else ():
            if (own := _pieces(blocks[index], items))[0] is not blocks[index]:
                pieces[index] = own
    return [piece for index, block in enumerate(blocks) for piece in pieces.get(index, [block])] if pieces else None


def _pieces(block: Block, items: dict[str, Item]) -> list[Block]:
    text, start = block.text, 0
    pieces = []
    for match in _ITEM.finditer(text, 1):
        item = items.get(match[1])
        if not item or not letters(text[match.end() : match.end() + 300]).startswith(item.keys[0][:_TITLE_LETTERS]):
            continue
        before = text[max(start, match.start() - 400) : match.start()]
        is_stacked = len(text) < 600 and _ITEM.match(text) and is_title_case(text)  # "Item 2.02 ... and Item 7.01 ..."
        if not start and _STRAY.fullmatch(before) and (block.lead or before[0].isalpha()):  # no plain list entry
            start = match.start()
        elif is_stacked or (_CLOSED.search(before[-12:]) and not _LEADS_ON.search(before[-9:])):
            piece = block.after(start) if start else block
            own = text[start : match.start()].rstrip()
            own = _JOINER.sub("", own) if is_stacked else own
            pieces.append(replace(piece, text=own, lead=min(piece.lead, len(own))))
            start = match.start()
    return [*pieces, block.after(start)] if start else [block]
