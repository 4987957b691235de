"""Follow an item's pointer to the annual report, filed as Exhibit 13 or bound in behind the form."""

import re

from tapeline.filings.blocks import Block, Span
from tapeline.filings.forms import ITEMS_10K, letters
from tapeline.filings.titles import best_title, find_titles, on_pages, page_ranges, section_under

FOLLOWED = ("1A", "1C", "7", "7A")  # other items point at scattered tables and notes
ANNUAL_REPORT = re.compile(r"annual report|exhibit 13|report to (?:share|stock)", re.I)

_QUOTED = re.compile(r"[“\"]([^“”\"]{4,200})[”\"]")
_PAGES = re.compile(r"\bpages? ((?:\d{1,3}|[-–—, ]|and|through|thru|to)+)", re.I)
_OTHER_TITLES = {
    "7": ("Financial Review", "Management Discussion", "Management's Discussion", "Management's Financial Review"),
    "7A": ("Market Risk", "Market Risk Management", "Market Risk Disclosures"),
}


def follow(item: str, pointer: str, report: list[Block], method: str) -> Span | None:
    """The part of `report` that a pointer names by title or by page."""
    titles = find_titles(report)
    pages = page_ranges(", ".join(_PAGES.findall(pointer)))
    # In "Financial Review - Risk Factors" the last title is the section meant.
    quoted = [letters(re.split(r" [-–—]+ |—|--", name)[-1]) for name in _QUOTED.findall(pointer)]
    known = [*ITEMS_10K[item].keys, *map(letters, _OTHER_TITLES.get(item, ()))]
    is_whole = item == "7"  # a pointer to a part of MD&A quotes MD&A's title too
    named = [key for key in quoted if key and (is_whole or not key.startswith(("management", "financialreview")))]
    for keys in (ITEMS_10K[item].keys, named, known):
        start = best_title(report, titles, keys, pages) if keys else None
        # A title some way into the pages heads only a part of what is meant.
        if start and not (is_whole and pages and pages[0][0] + 1 < (start.page or 0) <= pages[0][1]):
            return Span(item, start.text, method, section_under(report, titles, start, pages))
    body = [block for pair in pages for block in on_pages(report, pair)]
    return Span(item, ITEMS_10K[item].titles[0], f"{method}_pages", body) if body else None
