"""The one text that every annotator reads when a rubric's unit is the filing."""

import re
from collections.abc import Iterable

MAX_CHARACTERS = 12_000
"""About 3,000 tokens. A current report says what happened in its first lines, so little is lost by the cut."""

SECTION_BREAK = "\n\n* * *\n\n"

# The official captions of Form 8-K's items and of its groups of items, with the wordings they have had since 2004.
_CAPTIONS = (
    r"entry into (?:a )?material definitive agreements?",
    r"termination of (?:a )?material definitive agreements?",
    r"material cybersecurity incidents?",
    r"completion of (?:an? )?acquisition or disposition of assets",
    r"results? of operations? and financial conditions?",
    r"creation of a direct financial obligation(?: or an obligation under an off-?.?balance sheet arrangement)?"
    r"(?: of (?:a|the) registrant)?",
    r"costs? associated with exit or disposal activities",
    r"unregistered sales? of equity securities",
    r"material modifications? to (?:the )?rights of security ?holders",
    r"departure of (?:certain )?directors? or (?:certain|principal) officers?(?:[;,] election of directors?)?"
    r"(?:[;,] appointment of (?:certain|principal) officers?)?"
    r"(?:[;,] compensatory arrangements? of certain officers?)?",
    r"amendments? to articles of incorporation or by-?laws(?:[;,] change in fiscal year)?",
    r"submission of matters to a vote of security ?holders",
    r"regulation fd disclosures?",
    r"other events?",
    r"financial statements and exhibits",
    r"registrant.s business and operations",
    r"financial information",
    r"corporate governance and management",
)
_CAPTION = r"[\s.,:(“\"–—-]{0,8}(?:" + "|".join(_CAPTIONS).replace(" ", r"\s+") + r")[”\")]?"
_CODE = r"[1-9]\s?\.\s?0\d(?!\d)(?:\s?\([a-z0-9]\))*"
_MENTION = re.compile(
    rf"\bitems?\s*(?:no\.\s*)?{_CODE}(?:{_CAPTION})?(?:(?:\s?(?:,|and|or|&|/)\s?){{1,3}}{_CODE}(?:{_CAPTION})?)*"
    rf"|\bsection\s+[1-9](?:\.0\d)?{_CAPTION}",
    re.IGNORECASE,
)


def hide_items(text: str) -> str:
    """Mask each mention of an 8-K item, with its caption. The item is the reference that labels are scored against."""
    return _MENTION.sub("[item]", text)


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
