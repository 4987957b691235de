"""The one text that every annotator reads when a rubric's unit is the filing."""

import re
from collections.abc import Iterable

from tapeline.filings.forms import ITEMS_8K

MAX_CHARACTERS = 12_000
"""About 3,000 tokens. A current report says what happened in its first lines, so little is lost by the cut."""

SECTION_BREAK = "\n\n* * *\n\n"
ITEM_MASK = "[item]"

# The form also groups its items under numbered captions, which some filers print.
_GROUPS = ("Registrant's Business and Operations", "Financial Information", "Corporate Governance and Management")
_TITLES = sorted({*_GROUPS, *(title for item in ITEMS_8K.values() for title in item.titles)}, key=len, reverse=True)
_ANY_TITLE = "|".join(r"\W{1,4}".join(re.findall(r"\w+", title)) for title in _TITLES)
_CAPTION = rf"\W{{0,8}}(?:of Form 8-K\W{{0,8}})?(?:{_ANY_TITLE})\b[”\")]?"
_CODE = r"[1-9]\s?\.\s?0\d(?!\d)(?:\s?\([a-z0-9]\))*"
_MENTION = re.compile(
    rf"\bitems?\s*(?:no\.\s*)?{_CODE}(?:{_CAPTION})*(?:(?:\s?(?:,|and|or|&|/)\s?){{1,3}}{_CODE}(?:{_CAPTION})*)*"
    rf"|\bsection\s+[1-9](?:\.0\d)?{_CAPTION}",
    re.IGNORECASE,
)


def hide_items(text: str) -> str:
    """Mask each mention of an 8-K item, with its caption. The item is the reference that labels are scored against."""
    return _MENTION.sub(ITEM_MASK, text)


def filing_text(sections: Iterable[tuple[str, str]]) -> str:
    """Join (item, text) pairs, given in document order, into at most `MAX_CHARACTERS` with no item number in them.

    Exhibits follow the items. Short sections are kept whole and the long ones share the remaining room equally, so a
    long exhibit or first item never pushes a later section out.
    """
    ordered = sorted(sections, key=lambda section: section[0].upper().startswith("EX"))
    texts = [hide_items(text.strip()[: 2 * MAX_CHARACTERS]) for _, text in ordered if text.strip()]
    share = _equal_share([len(text) + len(SECTION_BREAK) for text in texts]) - len(SECTION_BREAK)
    return SECTION_BREAK.join(text[: max(share, 1)] for text in texts)[:MAX_CHARACTERS]


def _equal_share(lengths: list[int]) -> int:
    """The highest cap on each length under which the total fits."""
    room = MAX_CHARACTERS + len(SECTION_BREAK)
    for taken, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - taken)
        if length > share:
            return share
        room -= length
    return MAX_CHARACTERS + len(SECTION_BREAK)
