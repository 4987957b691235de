"""Whether an 8-K item reports a cybersecurity incident."""

import re

from tapeline.filings.blocks import sentences

_OPEN_ITEMS = {"7.01", "8.01"}
_RELEASE_OPENING = 1500  # characters: the headline and the first paragraph or two
_SYSTEMS = r"(?:system|network|environment|server|data|account|platform|application|e-?mail|information|files)"
_INCIDENT = re.compile(
    rf"""\b(?: cyber\W?(?:security|-related)?\W?(?:incident|attack|event|breach|intrusion|issue)\b
    | ransomware | malware | threat\ actor | exfiltrat | denial.of.service | business\ e-?mail\ compromise
    | (?:data|network|(?-i:IT))\ (?:breach|incident|intrusion)\b | security\ (?:incident|breach)\b
    | (?:phishing|social\ engineering)\ (?:attack|incident|scheme|campaign)\b
    | cyber\W?(?:security\W)?threat\ (?:on|in|within|to|that|affecting|involving)\b
    | (?: (?:unauthori[sz]ed|malicious|suspicious|anomalous)
          \ (?:third.part|part(?:y|ies)|access|activity|actor|occurrence|user|individual|person)
        | hackers?\b | cyber\W?criminal ) .{{0,120}}?\b{_SYSTEMS}
    | access(?:ed)?\ .{{0,60}}?\b{_SYSTEMS}.{{0,40}}?without\ authori[sz]ation)
    (?!\ (?:protection|detection|defen[cs]e|insurance|recovery|response\ (?:service|plan)|famil))""",
    re.I | re.X,
)
_HAPPENED = re.compile(
    r"""\b(?: detected | discovered | identified | experienc(?:ed|ing) | suffered | became\ aware | learned | determined
    | was\ (?:notified|informed|alerted) | (?:was|were|been)\ (?:the\ )?(?:subject|target|victim|affected|impacted)
    | gained | obtained | accessed | exfiltrated | encrypted | stole | occurred | investigat(?:ing|ion)
    | previously\ (?:disclosed|reported|announced) | respond(?:ing|ed)\ to )\b""",
    re.I | re.X,
)
# "... a press release regarding a recent [ransomware attack]"
_ANNOUNCED = re.compile(
    r"\b(?:regarding|concerning|announc\w+|disclose[sd]|relat\w+ to|update on|about|in response to|caused by|following)"
    r" (?:an?|the|its) (?:\w+ )?$|\brecent $",
    re.I,
)
# Case matters: "may" is a doubt and "May" a month.
_HYPOTHETICAL = re.compile(
    r"\b(?:may|might|could|[Ii]f|[Aa]ny|[Nn]o|not|never|[Rr]isks?|potential|future|prevent\w*|protect\w*|against"
    r"|insurance|such as)\b[^.;]{0,80}$"
)


def reports_incident(item: str, text: str) -> bool:
    """Item 1.05 is for nothing else. Items 7.01 and 8.01 count if a sentence, boilerplate aside, says one happened."""
    return item == "1.05" or (item in _OPEN_ITEMS and _has_report(text))


def announces_incident(exhibit: str, items: set[str]) -> bool:
    """Whether the press release of an 8-K with these items opens with an incident. An earnings release recalls one."""
    is_due = "1.05" in items or (bool(items & _OPEN_ITEMS) and "2.02" not in items)
    return is_due and _has_report(exhibit[:_RELEASE_OPENING])


def _has_report(text: str) -> bool:
    return any(_is_report(sentence) for line in text.split("\n") for sentence in sentences(line))


def _is_report(sentence: str) -> bool:
    term = _INCIDENT.search(sentence)
    if term is None:
        return False
    before = sentence[max(term.start() - 100, 0) : term.start()]
    return bool(_HAPPENED.search(sentence) or _ANNOUNCED.search(before)) and not _HYPOTHETICAL.search(before)
