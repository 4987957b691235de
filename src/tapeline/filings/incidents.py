"""Whether an 8-K item reports a cybersecurity incident."""

import re

from tapeline.filings.blocks import sentences

_SYSTEMS = r"(?:system|network|environment|server|data|account|platform|application|e-?mail|information)"
_INCIDENT = re.compile(
    rf"""\b(?: cyber\W?(?:security|-related)?\W?(?:incident|attack|event|breach|intrusion|issue)\b
    | ransomware | malware | threat\ actor | exfiltrat | denial.of.service | business\ e-?mail\ compromise
    | (?:data|network|(?-i:IT))\ (?:breach|incident|intrusion)\b | security\ (?:incident|breach)\b
    | (?:phishing|social\ engineering)\ (?:attack|incident|scheme|campaign)\b
    | (?:unauthori[sz]ed|malicious|suspicious)\ (?:third.part|part(?:y|ies)|access|activity|actor|occurrence|user)
      .{{0,120}}?\b{_SYSTEMS})""",
    re.I | re.X,
)
_HAPPENED = re.compile(
    r"""\b(?: detected | discovered | identified | experienced | suffered | became\ aware | learned | determined
    | was\ (?:notified|informed|alerted) | (?:was|were|been)\ (?:the\ )?(?:subject|target|victim|affected|impacted)
    | gained | obtained | accessed | exfiltrated | encrypted | occurred | investigat(?:ing|ion)
    | previously\ (?:disclosed|reported|announced) | respond(?:ing|ed)\ to )\b""",
    re.I | re.X,
)
# "... a press release regarding a recent [ransomware attack]"
_ANNOUNCED = re.compile(r"\b(?:regarding|concerning|announcing|relat\w+ to|update on|about) (?:an?|the|its) (?:\w+ )?$")
_HYPOTHETICAL = re.compile(
    r"\b(?:may|might|could|if|any|no|not|never|risks?|potential|future|prevent\w*|protect\w*|against"
    r"|such as)\b[^.;]{0,80}$"
)


def reports_incident(item: str, text: str) -> bool:
    """Item 1.05 is for nothing else. Items 7.01 and 8.01 count if a sentence, boilerplate aside, says one happened."""
    if item == "1.05":
        return True
    if item not in ("7.01", "8.01"):
        return False
    return any(_is_report(sentence) for line in text.split("\n") for sentence in sentences(line))


def _is_report(sentence: str) -> bool:
    term = _INCIDENT.search(sentence)
    if term is None:
        return False
    before = sentence[max(term.start() - 100, 0) : term.start()]
    return bool(_HAPPENED.search(sentence) or _ANNOUNCED.search(before)) and not _HYPOTHETICAL.search(before)
