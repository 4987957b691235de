"""Find a section by its title and printed pages, where no heading gives its item number."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

from tapeline.filings.blocks import BOLD, Block, is_title_case
from tapeline.filings.forms import ITEMS_10K, letters
from tapeline.filings.headings import title_likeness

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
_TOPICS = {"marketrisk": "quantitativeandqualitative", "cybersecurity": "cybersecurity", "riskfactors": "riskfactors"}


@dataclass(frozen=True)
class Title:
    """A heading of any kind, on a line of its own or run into a paragraph."""

    index: int
    text: str
    key: str
    prominence: tuple[float, bool, bool]
    page: int | None


def find_titles(blocks: list[Block]) -> list[Title]:
    # Capitals are often set smaller than the text, so only a size above the text's counts.
    body_size = median([block.size for block in blocks if len(block.text) > 200] or [0])
    titles = []
    seen_running = set()
    for index, block in enumerate(blocks):
        text = block.text[: block.lead] if block.lead else block.text
        if len(text) > 160 or (block.is_tabular and (block.is_row or not block.lead)) or text[-1].isdigit():
            continue
        if not (block.looks_like_heading or (block.lead > 3 and is_title_case(text) and not block.is_row)):
            continue
        key = letters(re.sub(r"\(.*?\)", "", text))
        if block.is_furniture:  # where a running header first appears, it is the title
            if key in seen_running:
                continue
            seen_running.add(key)
        if key:
            titles.append(
                Title(
                    index,
                    text,
                    key,
                    (max(block.size, body_size), text.isupper(), bool(block.emphasis & BOLD)),
                    block.page,
                )
            )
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
    topics = [topic for topic, opening in _TOPICS.items() if keys[0].startswith(opening)] if pages else []
    ranked = []
    for title in titles:
        is_on_page = any(first <= (title.page or -1) <= last for first, last in pages)
        is_exact = title_likeness(title.key, keys) >= 90
        if (is_exact or (is_on_page and any(topic in title.key for topic in topics))) and _has_text(blocks, title):
            is_off_page = bool(pages) and title.page is not None and not is_on_page
            ranked.append(((not is_off_page, is_exact, title.prominence, -title.index), title))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def section_under(
    blocks: list[Block], titles: list[Title], start: Title, pages: Sequence[Pages] = (), stops: Collection[int] = ()
) -> list[Block]:
    """The blocks under a title, up to one of `stops`, the end of its pages, or a title that is not part of it."""
    last_page = next((last for first, last in pages if first <= (start.page or -1) <= last and last > first), None)
    end = min((stop for stop in stops if stop > start.index), default=len(blocks))
    if last_page:
        end = next((index for index in range(start.index, end) if (blocks[index].page or 0) > last_page), end)
    has_subheadings = title_likeness(start.key, ITEMS_10K["7A"].keys) >= 90 or "marketrisk" in start.key
    has_prose = blocks[start.index].is_prose
    has_smaller = False
    previous = start.index
    for title in titles:
        if not start.index < title.index < end or title_likeness(title.key, [start.key]) >= 80:
            continue
        has_prose = has_prose or any(block.is_prose for block in blocks[previous : title.index])
        previous = title.index
        is_peer = title.prominence > start.prominence or (title.prominence == start.prominence and has_subheadings)
        is_peer = is_peer or (has_smaller and title.prominence[0] == start.prominence[0])
        is_landmark = _LANDMARK.match(title.key) or (_STATEMENT.match(title.key) and _opens_statement(blocks, title))
        is_inside_pages = last_page is not None and (title.page or 0) < last_page
        is_running = blocks[title.index].is_furniture
        if (
            has_prose
            and not is_inside_pages
            and ((is_peer and not is_running) or (is_landmark and not _is_financial(start)))
        ):
            end = title.index
            break
        has_smaller = has_smaller or (title.prominence[0] < start.prominence[0] and not is_running)
        has_subheadings = has_subheadings or (title.prominence < start.prominence and not is_running)
    run_in = blocks[start.index].after(len(start.text))
    return ([replace(run_in, is_furniture=False)] if run_in.text else []) + blocks[start.index + 1 : end]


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
    """False for a line of a contents page."""
    below = blocks[title.index : title.index + 40]
    for block in below:
        if block.is_prose or block.text.lower().rstrip(".") in ("none", "not applicable"):
            return True
        if block is not below[0] and block.text[-1].isdigit() and block.is_row and block is below[1]:
            return (
                sum(near.is_row and near.text[-1].isdigit() for near in blocks[max(title.index - 3, 0) : title.index])
                < 2
            )
    return False


def _opens_statement(blocks: list[Block], title: Title) -> bool:
    """Whether a title tops a page of figures. MD&A has sub-headings named after the statements too."""
    below = blocks[title.index + 1 : title.index + 16]
    is_page_top = any(block.starts_page for block in blocks[max(title.index - 3, 0) : title.index + 1])
    return is_page_top and not any(block.is_prose for block in below) and sum(block.is_tabular for block in below) > 8


def _is_financial(title: Title) -> bool:
    return "financialstatements" in title.key
