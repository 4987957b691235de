"""Whether an 8-K item reports a cybersecurity incident."""

import re

from tapeline.filings.blocks import sentences

_SYSTEMS = r"(?:(?:system|network|environment|server|database|account|platform|application)s?|data|e-?mail|information)"
_INCIDENT = re.compile(
    r"\bcyber\W?(?:security|-related)?\W?(?:incident|attack|event|breach|intrusion|issue)\b|\bransomware\b|\bmalware\b"
    r"|\b(?:data|network|information|IT)(?: security)? (?:breach|incident|intrusion)\b|\bsecurity (?:incident|breach)\b"
    r"|\bthreat actors?\b|\bdenial.of.service\b|\b(?:phishing|social engineering) (?:attack|incident|scheme|campaign)\b"
    r"|\bbusiness e-?mail compromise\b"
    rf"|\b(?:unauthori[sz]ed|malicious|suspicious) (?:third.part(?:y|ies)|part(?:y|ies)|access|activity|actors?"
    rf"|occurrences?|users?)\b.{{0,120}}?\b{_SYSTEMS}\b",
    re.I,
)
_HAPPENED = re.compile(
    r"\b(?:detected|discovered|identified|experienced|suffered|became aware|learned|determined|was (?:notified"
    r"|informed|alerted)|"
    r"(?:was|were|been) (?:the )?(?:subject|target|victim|affected|impacted)|gained|obtained|accessed|exfiltrated"
    r"|encrypted|occurred|"
    r"previously (?:disclosed|reported|announced)|investigat(?:ing|ion)|respond(?:ing|ed) to|"
    r"(?:regarding|concerning|announcing|relating to|related to|update on|about) (?:a|an|the|its))\b",
    re.I,
)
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
    return any(
        _HAPPENED.search(sentence) and not _HYPOTHETICAL.search(sentence, max(term.start() - 100, 0), term.start())
        for line in text.split("\n")
        for sentence in sentences(line)
        if (term := _INCIDENT.search(sentence))
    )
