"""Hiding who and when, so that a model has only the event's language to go on and not its memory of the outcome."""

import re

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"\b(?:{_DAY}\s+(?:day\s+of\s+)?(?i:{_MONTH})\.?,?\s+{_YEAR}|(?i:{_MONTH})\.?,?\s+(?:{_DAY}\s?,?\s*)?{_YEAR}"
    rf"|{_MONTH}\.?\s+{_DAY}|{_YEAR}-\d\d-\d\d|\d\d?/\d\d?/(?:{_YEAR}|\d\d)|FY\s?(?:{_YEAR}|\d\d)"
    rf"|(?<![$.,]){_YEAR}(?![.,]\d))\b"
)
_LEGAL_FORM = (
    r"(?:Inc|Incorporated|Corp|Corporation|Co|Ltd|Limited|L\.?L\.?C|L\.?L\.?P|L\.?P|PLC|N\.?A|N\.?V|S\.?A|AG|GmbH)"
)
_ORGANIZATION = re.compile(
    rf"\b(?!(?:The|THE|A|An|On|In)\s)(?:[A-Z][\w&’'.-]{{0,30}},? (?:& )?){{1,5}}"
    rf"(?:(?=[A-Z])(?i:{_LEGAL_FORM})|(?<=& )Company)(?![\w-])\.?"
)
_LISTING = re.compile(r"\b((?i:NYSE|Nasdaq|AMEX|OTC|TSX)[A-Za-z ]{0,20}:\s*)[A-Z]{1,5}(?:[.-][A-Z])?\b")
_TITLED = re.compile(r"\b(?:Mr|Ms|Mrs|Dr|Messrs)\.?\s+((?:[A-Z]\.\s*)*[A-Z][\w’'-]{1,30}(?: [A-Z][a-z][\w-]{1,30})?)")
_ADDRESS = re.compile(r"\b(?:https?://|www\.)\S+|\b[\w.+-]{1,64}@[\w.-]+\w")
# Common first words of company names, which say nothing alone and which the event's own language needs.
_COMMON = """the first american united general national international global new north south east west western bank
    capital financial energy health public digital advanced applied best home united universal security data"""
_COMMON_WORDS = frozenset(_COMMON.split())


def mask(text: str, company: str | None = None, ticker: str | None = None) -> str:
    """Replace the issuer's name and ticker, companies with a legal form, people with a title, addresses and dates."""
    text = _ADDRESS.sub("[address]", text)
    text = _LISTING.sub(r"\1[ticker]", text)
    text = _DATE.sub("[date]", text)
    # A person is named in full once and by title after that, so the title is what gives the surname away.
    surnames = {re.sub("[’']s?$", "", name.split()[-1]) for name in _TITLED.findall(text)}
    if surnames := surnames - {""}:
        known = "|".join(map(re.escape, sorted(surnames, key=lambda name: (-len(name), name))))
        text = re.sub(
            rf"\b(?!(?:Mr|Ms|Mrs|Dr)\b)(?:[A-Z][a-z]{{1,20}} )?(?:[A-Z]\. ?){{0,2}}(?:{known})\b", "[person]", text
        )
    text = _ORGANIZATION.sub("[company]", text)
    if company and (pattern := _name_pattern(company)):
        text = re.sub(pattern, "[company]", text)
    if ticker and len(ticker) > 1:  # a ticker of one letter is also a word or an initial
        text = re.sub(rf"\b{re.escape(ticker.upper())}\b", "[ticker]", text)
    return text


def _name_pattern(company: str) -> str | None:
    """The name in any punctuation and any case but lower, or its first word where that is distinctive."""
    bare = re.sub(r"\s*[/\\][A-Za-z]{2,3}[/\\]?\s*$", "", company)  # EDGAR's /DE/ for the state
    words = [w for w in re.findall(r"\w+", bare) if not re.fullmatch(f"{_LEGAL_FORM}|Company|The", w, re.IGNORECASE)]
    if not words:
        return None
    first, *rest = ("[’']?".join(map(re.escape, word)) for word in words)  # EDGAR drops the apostrophe of McDonald's
    tail = "".join(rf"\W{{1,3}}{word}" for word in rest)
    is_distinctive = len(words[0]) > 2 and words[0].lower() not in _COMMON_WORDS
    return rf"\b(?![a-z]+\b)(?i:{first}(?:{tail}){'?' * is_distinctive})\b"
