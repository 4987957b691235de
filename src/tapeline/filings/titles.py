"""Find a section by its title and printed pages, where no heading gives its item number."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

from tapeline.filings.blocks import BOLD, BULLETS, Block, is_title_case
from tapeline.filings.forms import letters
from tapeline.filings.headings import SHORT_ANSWER, title_likeness

Pages = tuple[int, int]  # the first and the last

_PAGE_RANGE = re.compile(r"(?<![\w.-])(\d{1,3})(?: ?(?:[-–—]|through|thru|to) ?(\d{1,3}))?(?![\w%]|\.\d)")
# What follows a section in an annual report, whatever style it is set in.
_LANDMARK = re.compile(
    r"(?:reportsof|reportof)?independent(?:registered|auditor|accountant|certified|public)|indexto"
    r"(?:consolidated)?financialst"
    r"|(?:reportofmanagement|managements?(?:annual)?report|managementsresponsibilit)|consolidatedfinancialstatements$"
    r"|notesto(?:the)?consolidatedfinancialstatements$|signatures$|(?:form[kq])?crossreferenceindex"
)
_STATEMENT = re.compile(r"consolidated(?:statements?of|balancesheets?$)|statements?ofconsolidated")
# On the page that an index gives, a title with these words will do. Each is keyed by how the item's title opens.
_TOPICS = {
    "business": "business",
    "riskfactors": "riskfactors",
    "cybersecurity": "cyber",
    "properties": "properties",
    "managementsdiscussion": "discussionandanalysis",
    "quantitative": "marketrisk",
    "controls": "controlsandprocedures",
}


@dataclass(frozen=True)
class Title:
    """A heading of any kind, on a line of its own or run into a paragraph."""

    index: int
    text: str
    key: str
    prominence: tuple[float, bool, bool]
    page: int | None
    is_large: bool  # set larger than the text


def find_titles(blocks: list[Block]) -> list[Title]:
    # Capitals are often set smaller than the text, so only a size above the text's counts.
    body_size = median([block.size for block in blocks if len(block.text) > 200] or [0])
    titles = []
    seen_running = set()
    for index, block in enumerate(blocks):
        text = block.text[: block.lead] if block.lead else block.text
        if len(text) > 160 or (block.is_tabular and (block.is_row or not block.lead)) or text[-1].isdigit():
            continue
        if not (block.looks_like_heading or (len(text) > 3 and is_title_case(text) and not block.is_row)):
            continue
        if text[0] in BULLETS:
            continue
        key = letters(re.sub(r"\(.*?\)", "", text))
        if block.is_furniture:  # where a running header first appears, it is the title
            if key in seen_running:
                continue
            seen_running.add(key)
        if key:
            prominence = (max(block.size, body_size), text.isupper(), bool(block.emphasis & BOLD))
            titles.append(Title(index, text, key, prominence, block.page, is_large=block.size > body_size))
    return titles


def page_ranges(text: str) -> list[Pages]:
    """The ranges in "4-6, 7-13, 78", with those that touch joined."""
    ranges: list[Pages] = []
    for first, last in sorted((int(match[1]), int(match[2] or match[1])) for match in _PAGE_RANGE.finditer(text)):
        if ranges and first <= ranges[-1][1] + 1:
            ranges[-1] = (ranges[-1][0], max(last, ranges[-1][1]))
        elif last >= first:
            ranges.append((first, last))
    return ranges


def best_title(
    blocks: list[Block], titles: Iterable[Title], keys: Sequence[str], pages: Sequence[Pages] = ()
) -> Title | None:
    """The most prominent title that spells one of `keys` and has text under it, on the pages if they are given."""
    topics = (
        [topic for opening, topic in _TOPICS.items() if any(key.startswith(opening) for key in keys[:1])]
        if pages
        else []
    )
    ranked = []
    for title in titles:
        is_on_page = any(first <= (title.page or -1) <= last for first, last in pages)
        is_exact = title_likeness(title.key, keys) >= 90
        if (is_exact or (is_on_page and any(topic in title.key for topic in topics))) and _has_text(blocks, title):
            is_off_page = bool(pages) and title.page is not None and not is_on_page
            ranked.append(((not is_off_page, title.prominence[0], is_exact, title.prominence, -title.index), title))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def section_under(
    blocks: list[Block], titles: list[Title], start: Title, pages: Sequence[Pages] = (), stops: Collection[int] = ()
) -> list[Block]:
    """The blocks under a title, up to one of `stops`, a title that is no part of it, or the end of its pages."""
    last_page = next((last for first, last in pages if first <= (start.page or -1) <= last), None)
    stop = min((stop for stop in stops if stop > start.index), default=len(blocks))
    end = _next_peer(blocks, [title for title in titles if start.index < title.index < stop], start, last_page) or stop
    # A filer's page numbers can be one out, so a title on the next page is trusted above them.
    if last_page and any((block.page or 0) > last_page + 1 for block in blocks[start.index : end]):
        end = next(index for index in range(start.index, end) if (blocks[index].page or 0) > last_page)
    run_in = blocks[start.index].after(len(start.text))
    return ([replace(run_in, is_furniture=False)] if run_in.text else []) + blocks[start.index + 1 : end]


def _next_peer(blocks: list[Block], below: list[Title], start: Title, last_page: int | None) -> int | None:
    """Where the next section begins. A title set like `start` may be a sub-heading, so that takes more evidence."""
    # Under a title of the filer's own, market risk is one of MD&A's sub-headings, and the next of them ends it.
    is_minor = ("marketrisk" in start.key or "financialrisk" in start.key) and "qualitative" not in start.key
    first_prose = next((index for index in range(start.index, len(blocks)) if blocks[index].is_prose), len(blocks))
    has_lesser = has_smaller = False
    for title in below:
        if title_likeness(title.key, [start.key]) >= 80:
            continue
        is_running = blocks[title.index].is_furniture
        is_past_pages = last_page is not None and (title.page or 0) > last_page
        is_inside_pages = last_page is not None and (title.page or 0) < last_page
        size, own_size = title.prominence[0], start.prominence[0]
        is_alike_peer = is_minor or start.is_large or is_past_pages or (has_lesser and last_page is not None)
        is_peer = (
            size > own_size
            or (size == own_size and has_smaller)
            or (title.prominence >= start.prominence and is_alike_peer)
        )
        is_end = (is_peer and not is_running) or ("financialstatements" not in start.key and is_landmark(blocks, title))
        if is_end and title.index > first_prose and not is_inside_pages:
            return title.index
        has_smaller |= size < own_size and not is_running
        has_lesser |= title.prominence < start.prominence and not is_running
    return None


def is_landmark(blocks: list[Block], title: Title) -> bool:
    """Whether a title opens the accounts, their auditor's report or the back matter."""
    return bool(_LANDMARK.match(title.key) or (_STATEMENT.match(title.key) and _opens_statement(blocks, title)))


def on_pages(blocks: list[Block], pages: Pages) -> list[Block]:
    """The first run of blocks printed on these pages."""
    found: list[Block] = []
    for block in blocks:
        if block.page is not None and pages[0] <= block.page <= pages[1]:
            found.append(block)
        elif found and block.page is not None:
            break
        elif found and (found[-1].page or 0) < pages[1]:
            found.append(replace(block, page=found[-1].page))  # an unnumbered page among them
    return found


def _has_text(blocks: list[Block], title: Title) -> bool:
    """False for a line of a contents page, which has only more such lines under it."""
    entries = 0
    for block in blocks[title.index : title.index + 40]:
        if (
            block.is_prose
            or SHORT_ANSWER.match(block.text)
            or (block.is_tabular and "consolidated" in block.text.lower() and "financialstatements" in title.key)
        ):
            return True
        entries += block.is_row and block.text[-1].isdigit() and "$" not in block.text and "," not in block.text
        if entries > 2 and blocks[title.index].is_tabular:
            break
    return False


def _opens_statement(blocks: list[Block], title: Title) -> bool:
    """Whether a title tops a page of figures. MD&A has sub-headings named after the statements too."""
    below = blocks[title.index + 1 : title.index + 16]
    is_page_top = any(block.starts_page for block in blocks[max(title.index - 3, 0) : title.index + 1])
    return is_page_top and not any(block.is_prose for block in below) and sum(block.is_tabular for block in below) > 8
