"""What rules alone read from a filing: the two benchmarks, an incident's severity, and the public float."""

import math
import re
from pathlib import Path

import polars as pl

from tapeline.cyber.checklist import FEATURES
from tapeline.filings.blocks import sentences
from tapeline.filings.cover import dei_facts
from tapeline.filings.source import UnusableFiling, read_filing
from tapeline.filings.submission import main_document

CYBER_RISK = (
    r"(?i)\b(?:cyber|ransomware|malware|phishing|spyware|hack(?:er|ing|ed|tivist)|denial.of.service|computer virus"
    r"|social engineering|threat actor|malicious (?:code|software|actor)|(?:data|information|network) security"
    r"|(?:data|security|privacy) (?:breach|incident)|unauthori[sz]ed access)"
)
HARMS = {
    "ransom": r"ransom|extort|\bencrypt(?:ed|ing|ion)\b|demand\w* (?:for )?(?:money|payment)",
    "data": r"exfiltrat|\b(?:stole|stolen|theft)\b|\b(?:accessed|acquired|obtained|copied|removed|taken|downloaded)\b"
    r".{0,80}\b(?:data|information|files|records)\b|\b(?:data|information|files|records)\b.{0,80}"
    r"\b(?:accessed|acquired|obtained|copied|removed|taken|downloaded)\b",
    "operations": r"\b(?:disrupt|interrupt|outage|offline|shut(?:ting)? ?down|halt|suspend)",
}
_DENIED = re.compile(r"\b(?:no|not|never|without|if|whether|could|might|risks?|potential)\b|\bmay\b(?! \d)", re.I)
_CLAUSE_END = re.compile(r";|\b(?:but|however|although|though)\b", re.I)
_FORWARD_LOOKING = re.compile(r"forward.looking", re.I)
# Outside this range the filer has tagged the figure with the wrong scale, or has no traded shares.
PLAUSIBLE_FLOAT = (1e4, 2e13)


def checklist(item_1c: pl.Expr) -> pl.Expr:
    """The names of the features that the text has."""
    found = [pl.when(item_1c.str.contains(f"(?i){pattern}")).then(pl.lit(name)) for name, pattern in FEATURES.items()]
    return pl.concat_list(found).list.drop_nulls()


def cyber_risk(item_1a: pl.Expr) -> pl.Expr:
    """The share of the words that are in sentences with a term of CYBER_RISK."""
    parts, words = item_1a.str.extract_all(r"[^.!?\n]+"), pl.element().str.count_matches(r"\w+")
    on_cyber = parts.list.eval(words * pl.element().str.contains(CYBER_RISK)).list.sum()
    return (on_cyber / item_1a.str.count_matches(r"\w+")).fill_nan(None)


def harms(report: str) -> list[str]:
    """The harms that an incident report states as fact: no denial or hedge comes earlier in the clause."""
    stated = [
        _DENIED.split(clause)[0]
        for sentence in sentences(_FORWARD_LOOKING.split(" ".join(report.split()))[0])
        for clause in _CLAUSE_END.split(sentence)
    ]
    return [name for name, pattern in HARMS.items() if any(re.search(pattern, part, re.I) for part in stated)]


def public_float(raw: Path) -> float | None:
    """The market value of the shares held by non-affiliates, in dollars, from a 10-K's inline-XBRL cover.

    Shares times a vendor's price would be wrong by the ratio of any later split, for which vendors adjust old prices.
    """
    try:
        facts = dei_facts(main_document(read_filing(raw)).content()).get("EntityPublicFloat", [])
    except UnusableFiling:
        return None
    # Each class of shares has a context of its own.
    classes = {f.context: f for f in facts if re.fullmatch(r"\d+(?:,\d{3})*(?:\.\d+)?", f.text)}
    values = [float(fact.text.replace(",", "")) * 10**fact.scale for fact in classes.values()]
    total, largest = sum(values), max(values, default=0)
    if math.isclose(total, 2 * largest, rel_tol=0.01):  # the classes' sum is tagged too
        total = largest
    return total if PLAUSIBLE_FLOAT[0] <= total <= PLAUSIBLE_FLOAT[1] else None
