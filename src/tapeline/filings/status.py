"""Whether a section answers its item, points elsewhere or says that the item does not apply."""

import re
from typing import Literal

from tapeline.filings.blocks import sentences

Status = Literal["present", "by_reference", "not_applicable", "not_found"]

_NOT_APPLICABLE = re.compile(
    r"\b(?:not applicable|inapplicable|does not apply|omitted"
    r"|(?:disclosure|response) is not necessary|(?:elected|chosen) not to (?:provide|include|present)"
    r"|not (?:be )?required(?! (?:by (?:our|its)|to (?:adopt|have|maintain)))"
    r"|nothing to report|there (?:are|were) none)|^\W*(?:none|n/?a|no|nil|(?:removed and "
    r"|intentionally )?reserved)\W*$"
    r"|^\W*none[.;]",
    re.I,
)
_EXEMPT = re.compile(r"smaller reporting compan|small business issuer", re.I)
_POINTER = re.compile(
    r"\bincorporated by reference|\bincorporat\w+ .{0,120}?by (?:this )?reference|\bincorporated (?:herein|into"
    r"|in this)|^\W*(?:please |also )?(?:see|refer to)\b"
    r"|\breference is (?:hereby )?made\b|, (?:please )?(?:see|refer to)\b"
    r"|\b(?:see|please read|refer to) (?:also )?(?:items? \d|part [IV]+\b|notes? \d|[“\"])"
    r"|\b(?:can|may|will) be found\b|\byou can find\b"
    r"|\b(?:set forth|included|contained|appears?|appearing|presented|provided|discussed|described|located|listed"
    r"|filed|"
    r"submitted|supplied|disclosed|reported|begins?|found|attached|follows?|(?:is|are) (?=(?:in|on|under) ))\b"
    r".{0,100}?"
    r"(?:\b(?:items? \d|pages? [F\d]|notes? \d|part [IV]+\b|annual report|proxy statement|table of contents|index"
    r"|exhibit 13|schedule 14A|caption|heading|section|MD&A|"
    r"management['’]s discussion|this (?:report|form))|[“\"])",
    re.I,
)
_ABOUT_ITEM_1C = re.compile(r"cyber|information|discussion|disclosure|description|\bitem|\bsee\b|refer|incorpor", re.I)
_MEASURE = re.compile(r"\$ ?\d|\d ?(?:%|percent|basis.point)")
_OTHER_ITEM = re.compile(r"\bitems? \d|introductory note", re.I)
_LONGEST_POINTER = 250  # words
_LONGEST_REFUSAL = 70
# The words that can stand beside a pointer without answering the item themselves.
_LONGEST_ASIDE = {"1A": 120, "1C": 50, "7": 120, "7A": 70, "8": 120, "I-2": 120}

# Words. Outside these, a boundary is more likely wrong than the section unusual.
_USUAL_SIZE = {
    "1": (150, 60_000),
    "1A": (250, 70_000),
    "1B": (0, 1_000),
    "1C": (50, 4_000),
    "2": (0, 20_000),
    "3": (0, 15_000),
    "4": (0, 4_000),
    "7": (250, 80_000),
    "7A": (15, 12_000),
    "8": (500, 200_000),
    "9": (0, 2_500),
    "9A": (40, 5_000),
    "9C": (0, 1_000),
    "16": (0, 500),
    "I-1": (300, 150_000),
    "I-2": (200, 70_000),
    "I-3": (0, 10_000),
    "I-4": (20, 3_000),
}


def status_of(item: str, text: str, is_current_report: bool) -> Status:
    """The status of a section that has text."""
    words = len(text.split(maxsplit=_LONGEST_POINTER))
    if words > _LONGEST_POINTER:
        return "present"
    said = [sentence for line in text.split("\n") if any(map(str.isalnum, line)) for sentence in sentences(line)]
    if not said or (words <= 8 and _NOT_APPLICABLE.search(said[-1])):
        return "not_applicable"
    is_refused = _NOT_APPLICABLE.search(text) or all(map(_EXEMPT.search, said))
    pointers = [sentence for sentence in said if _is_pointer(item, sentence)]
    pointing = sum(len(sentence.split()) for sentence in pointers)
    if is_current_report:
        # "The press release is incorporated by reference" ends most 8-K items, which still report their event.
        return "by_reference" if pointing == words and all(map(_OTHER_ITEM.search, pointers)) else "present"
    opens_with_refusal = _NOT_APPLICABLE.search(said[0]) or _EXEMPT.search(said[0])
    if words <= _LONGEST_REFUSAL and is_refused and (not pointers or opens_with_refusal):
        return "by_reference" if "proxy statement" in text.lower() else "not_applicable"
    if not pointers:
        return "present"
    leads_in_to_list = pointers[0] is said[0] and said[0].endswith(":")
    # One sentence that measures the exposure answers Item 7A.
    is_measured = item in ("7A", "I-3") and any(_MEASURE.search(each) for each in said if each not in pointers)
    is_mostly_pointer = not is_measured and (pointing >= 0.6 * words or words - pointing < _LONGEST_ASIDE.get(item, 20))
    return "by_reference" if leads_in_to_list or is_mostly_pointer else "present"


def _is_pointer(item: str, sentence: str) -> bool:
    if sentence.startswith(("No ", "There were no", "There are no")) or not _POINTER.search(sentence):
        return False
    # Most Items 1C end by recommending the risk factors, which do not answer the item.
    is_aside = "risk factors" in sentence.lower() and "incorporated" not in sentence
    return item != "1C" or (not is_aside and _ABOUT_ITEM_1C.search(sentence) is not None)


def has_odd_size(item: str, words: int) -> bool:
    """Whether an item of a 10-K or 10-Q that is present is far shorter or longer than that item ever is."""
    fewest, most = _USUAL_SIZE.get(item, (0, 200_000))
    return not fewest <= words <= most
