"""Find page furniture (page numbers, running headers and footers, links to the contents) and number the pages."""

import re
from collections import defaultdict
from itertools import pairwise

from tapeline.filings.blocks import Block, ends_sentence, is_title_case

_PAGE_NUMBER = re.compile(
    r"(?:page )?[-–—~|(\[]? ?(?:(\d{1,3})|(?:[A-Z]{1,2}|I{1,3}|IV) ?[-–] ?\d{1,3}|[ivx]{1,5})\.? ?[-–—~|)\]]?"
    r"(?: of \d{1,3})?(?: pages)?",
    re.I,
)
_CONTENTS_LINK = re.compile(
    r"[-–—( ]{1,4}more[-–—) ]{1,4}|"
    r"(?:\d{1,3} )?\W{0,2}(?:(?:return|back|go) to (?:the )?(?:table of )?(?:contents|index|top)|"
    r"(?:financial )?table of contents)"
    r"(?:\W{0,3}index to (?:consolidated )?financial statements)?\W{0,2}(?: \d{1,3})?",
    re.I,
)
_LEFT_BLANK = re.compile(
    r"[\[(](?:the )?(?:signatures?(?: page)? (?:follows?|to follow|(?:appears? )?on)|(?:remainder|rest|balance) of"
    r"|this (?:page|space))[a-z ;.,-]*[\])]\.?",
    re.I,
)
_EDGE_NUMBER = re.compile(r"^\d{1,3}\b(?![-,.]\S)|(?<![-\w.,$])\d{1,3}$")
_NUMBERED_TITLE = re.compile(r"(?:item|note|exhibit|slide|schedule) \d+|\d+[.)] .*", re.I)
_NUMBERS = re.compile(r"[\d\W]+")
_ITEM = re.compile(r"\bitems? ?\d", re.I)
_CONTINUED = re.compile(r"[-–—(] ?(?:continued|cont['’]?d\.?|concluded)\)?$", re.I)
_EDGE = 5  # blocks at the top or the foot of a page that can be furniture
_LONGEST = 200  # characters


def mark_furniture(blocks: list[Block]) -> None:
    """Set `is_furniture` and `page` on a document's blocks."""
    for index, block in enumerate(blocks):
        if len(block.text) > 70:
            continue
        if _CONTENTS_LINK.fullmatch(block.text) or _LEFT_BLANK.fullmatch(block.text):
            block.is_furniture = True
        elif len(block.text) < 22 and not block.is_row and _is_page_number(blocks, index):
            block.is_furniture = True
            # Some filings have no other sign of a page's end.
            if index + 1 < len(blocks) and not any(near.starts_page for near in blocks[max(index - 2, 0) : index + 4]):
                blocks[index + 1].starts_page = True
    if sum(block.starts_page for block in blocks) < 3:
        _break_at_footers(blocks)
    starts = [0, *(index for index, block in enumerate(blocks) if index and block.starts_page), len(blocks)]
    pages = [blocks[start:end] for start, end in pairwise(starts)]
    for edges in ([page[:_EDGE] for page in pages], [page[: -_EDGE - 1 : -1] for page in pages]):
        _mark_numbered(edges)
        _mark_running(edges)
    for page in pages:
        _mark_above_contents_link(page)
    for page in pages:
        number = _printed_number(page)
        for block in page:
            block.page = number


def _is_page_number(blocks: list[Block], index: int) -> bool:
    """Whether a lone number is a page's: "(1)" and "2." open footnotes and lists, unless a page ends there."""
    block = blocks[index]
    if not _PAGE_NUMBER.fullmatch(block.text):
        return False
    is_at_break = any(near.starts_page for near in blocks[index : index + 2]) or index + 1 == len(blocks)
    is_marker = block.text[-1] in ".)" or block.text.isalpha()
    return is_at_break or not (is_marker or block.is_tabular or block.follows_line)


def _break_at_footers(blocks: list[Block]) -> None:
    """Where no markup shows the pages, a line that recurs with a rising number ends each: "Form 10-K | 16"."""
    lines: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, block in enumerate(blocks[:-1]):
        if (
            block.words <= 20
            and not _NUMBERED_TITLE.fullmatch(block.text)
            and (number := _EDGE_NUMBER.search(block.text))
        ):
            lines[_NUMBERS.sub("", block.text)].append((index, int(number[0])))
    for words, found in lines.items():
        steps = sum(later - earlier in (1, 2) for (_, earlier), (_, later) in pairwise(found))
        if words and steps >= max(4, 0.8 * len(found)):
            for index, _ in found:
                blocks[index].is_furniture = blocks[index + 1].starts_page = True


def _mark_numbered(edges: list[list[Block]]) -> None:
    """Mark lines whose number keeps step with the pages, whatever their words: "Risk Factors 21", "Properties 22"."""
    in_step: defaultdict[int, dict[int, Block]] = defaultdict(dict)
    for page, edge in enumerate(edges):
        for block in edge[:2]:
            if block.words <= 20 and "$" not in block.text and not _NUMBERED_TITLE.fullmatch(block.text):
                for number in _EDGE_NUMBER.findall(block.text):
                    in_step[int(number) - page].setdefault(page, block)
    for found in in_step.values():
        for page, block in found.items():
            if sum(page + step in found for step in range(-4, 5)) >= 4:
                block.is_furniture = True


def _mark_above_contents_link(page: list[Block]) -> None:
    """The header that holds the link to the contents can name the page's section, and so never recur."""
    for index, block in enumerate(page[:3] if page and page[0].starts_page else ()):
        if len(block.text) > _LONGEST or ends_sentence(block.text) or _ITEM.match(block.text):
            return
        if "table of contents" in block.text.lower() and (block.is_furniture or block.is_row):
            for above in page[: index + 1]:
                above.is_furniture = True


def _mark_running(edges: list[list[Block]]) -> None:
    """Mark lines that recur at one edge of nearby pages, working inwards until the body begins."""
    # The size tells a title from the running header that repeats it.
    keys = [[(key := _key(block)) and f"{key}{block.size}" for block in edge] for edge in edges]
    pages: defaultdict[str, set[int]] = defaultdict(set)
    for number, page_keys in enumerate(keys):
        for key in page_keys:
            pages[key].add(number)
    for number, edge in enumerate(edges):
        for block, key in zip(edge, keys[number], strict=True):
            if block.is_furniture:
                continue
            if not key or not _is_running(block, number, pages[key], len(edges)):
                break
            block.is_furniture = True


def _key(block: Block) -> str:
    """What stays the same from page to page; empty for a block that cannot be furniture."""
    text = block.text
    if len(text) > _LONGEST or text.endswith((":", ";")) or (block.is_tabular and text.count("$") > 0):
        return ""
    if _ITEM.search(text):
        return _CONTINUED.sub("", text.lower()).strip(" .")
    return _NUMBERS.sub("", _CONTINUED.sub("", text).lower()) or ("#" if _PAGE_NUMBER.fullmatch(text) else "")


def _is_running(block: Block, number: int, pages: set[int], page_count: int) -> bool:
    if _CONTINUED.search(block.text):
        return True
    is_sentence = ends_sentence(block.text) and (block.words == 1 or not is_title_case(block.text))
    if (is_sentence or block.text.lower().startswith(("none", "not applicable"))) and len(pages) < max(
        page_count / 2, 5
    ):
        return False  # "None." can end several pages
    near = sum(number + step in pages for step in (-4, -3, -2, -1, 1, 2, 3, 4))  # odd and even pages can differ
    if block.is_tabular:  # so can the column heads of a long table
        return len(pages) >= max(page_count / 4, 3)
    if _ITEM.search(block.text):  # the first of a run is the heading itself
        return number - 1 in pages or number - 2 in pages
    return near >= 2 or len(pages) >= max(page_count / 4, 3) or (near == 1 and bool(_EDGE_NUMBER.search(block.text)))


def _printed_number(page: list[Block]) -> int | None:
    for block in (*page[: -_EDGE - 1 : -1], *page[:_EDGE]):
        if block.is_furniture:
            if bare := _PAGE_NUMBER.fullmatch(block.text):
                return int(bare[1]) if bare[1] else None
            if number := _EDGE_NUMBER.search(re.sub(r"(?i)\bitems? ?\d[\d, ABC]*?(?:$|\.)", "", block.text)):
                return int(number[0])
    return None
