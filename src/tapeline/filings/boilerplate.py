"""The legal formulas that carry no news: "furnished, not filed" and the safe harbour for forward-looking statements."""

import re

from tapeline.filings.blocks import sentences

_FURNISHED = re.compile(
    r"\b(?:not|nor|neither|none)\b.{0,300}?(?:(?:deemed|considered|treated as).{0,30}?\b(?:filed|incorporated)\b"
    r"|be incorporated by reference|an admission (?:as to|of|that))"
    r"|\bfurnished\W{1,3}(?:and |but |rather than |and is |and shall )?(?:not )?(?:be |being )?\W?filed\b"
    r"|\bfurnished\b.{0,200}?\bnot\b.{0,20}?\bfiled\b|purposes of section 18\b",
    re.I,
)
_FORWARD_LOOKING = re.compile(r"forward\W{0,3}looking\W{0,2}(?:statement|information)|litigation reform act", re.I)
_CAUTION = re.compile(
    r"forward\W{0,3}looking|uncertaint|\brisks?\b|actual (?:results|events|outcomes)|differ materially|undertakes? no"
    r"|(?:obligation|duty) to (?:publicly )?(?:update|revise)|undue reliance|safe.harbou?r|within the meaning"
    r"|\bfactors\b"
    r"|historical fact|reform act|similar (?:expressions|words)",
    re.I,
)
_DATED = re.compile(r"On [A-Z][a-z]+ \d")  # news, even if it is of a forecast
_SAFE_HARBOUR_HEADING = re.compile(r"forward\W{0,3}looking|safe.harbou?r|cautionary (?:statement|note|language)", re.I)


def is_safe_harbour_heading(text: str) -> bool:
    return len(text) < 200 and _SAFE_HARBOUR_HEADING.search(text) is not None


def without_boilerplate(text: str, is_under_safe_harbour: bool = False) -> str:
    """A paragraph less its boilerplate sentences. News often shares a paragraph with them."""
    if is_under_safe_harbour and _CAUTION.search(text):
        return ""
    lower = text.lower()
    is_cautionary = ("looking" in lower or "reform act" in lower) and len(set(_CAUTION.findall(lower))) >= 2
    is_furnished = ("filed" in lower or "by reference" in lower or "admission" in lower) and (
        "furnish" in lower or "deemed" in lower or "section 18" in lower or "shall not" in lower
    )
    if not is_cautionary and not is_furnished:
        return text
    kept = []
    for sentence in sentences(text):
        if is_cautionary and _FORWARD_LOOKING.search(sentence) and not _DATED.match(sentence):
            break  # what follows is its list of risks
        if not (is_furnished and _FURNISHED.search(sentence, 0, 2000)):
            kept.append(sentence)
    return " ".join(kept)
