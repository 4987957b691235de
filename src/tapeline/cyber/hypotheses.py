"""What should hold if specificity measures something: each validity test, stated before any data is seen."""

from dataclasses import dataclass

VARIABLES = {
    "specificity": "Specificity",
    "is_breached": "Later breach",
    "had_breach": "Earlier breach",
    "car": "CAR",
    "severity": "Severity",
    "size": "Public float, tenfold",
    "is_regulated": "Regulated industry",
    "boilerplate": "Boilerplate index",
    "length": "Length, tenfold",
    "checklist": "Checklist features",
    "cyber_risk": "Cyber share of Item 1A",
}


@dataclass(frozen=True)
class Hypothesis:
    name: str
    claim: str
    outcome: str
    term: str
    sign: int
    """That of the term's coefficient, if the claim is true."""
    controls: tuple[str, ...] = ()
    fixed_effects: tuple[str, ...] = ("industry", "fiscal_year")
    unit: str = "filings"


_BEFORE = ("size", "had_breach")

BREACH = Hypothesis("breach", "Specific filers are breached less", "is_breached", "specificity", -1, _BEFORE)
REACTION = Hypothesis(
    "reaction",
    "Specific filers lose less on an incident",
    "car",
    "specificity",
    1,
    ("severity", "size"),
    ("industry",),
    "incidents",
)
KNOWN_GROUPS = (
    Hypothesis(
        "regulated",
        "Regulated industries are more specific",
        "specificity",
        "is_regulated",
        1,
        ("size",),
        ("fiscal_year",),
    ),
    Hypothesis("size", "Larger issuers are more specific", "specificity", "size", 1),
)
# A longer text has more of the median's words, and has more room for detail.
BOILERPLATE = Hypothesis(
    "boilerplate",
    "Text like its peers' is less specific",
    "specificity",
    "boilerplate",
    -1,
    ("length",),
    ("peer_group", "fiscal_year"),
)
BENCHMARKS = (
    Hypothesis("checklist", "Specificity rises with the checklist", "specificity", "checklist", 1),
    Hypothesis("cyber_risk", "Specificity rises with cyber risk in Item 1A", "specificity", "cyber_risk", 1),
    Hypothesis("breach_by_checklist", "The checklist predicts fewer breaches", "is_breached", "checklist", -1, _BEFORE),
    Hypothesis("breach_by_cyber_risk", "Item 1A predicts more breaches", "is_breached", "cyber_risk", 1, _BEFORE),
    Hypothesis(
        "breach_beyond_benchmarks",
        "Specificity predicts beyond both benchmarks",
        "is_breached",
        "specificity",
        -1,
        ("checklist", "cyber_risk", *_BEFORE),
    ),
)
HYPOTHESES = (BREACH, REACTION, *KNOWN_GROUPS, BOILERPLATE, *BENCHMARKS)
