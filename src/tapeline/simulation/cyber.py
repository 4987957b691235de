"""Simulated cyber disclosures, breaches and incident reports, with the effects that the validity tests look for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from tapeline.simulation.issuers import Filing, Issuer
from tapeline.simulation.planting import Planting, with_items
from tapeline.simulation.submissions import CHOICE, read_passages

REGULATED = ("6021", "3841")
FIRST_YEAR_OF_TAGS = 2025
LAST_NOTICE = date(2026, 6, 30)
TYPICAL_LEVEL = 2.2


@dataclass(frozen=True)
class Effects:
    """Size has no effect on breaches or reactions, and Item 1A has none on anything."""

    regulated: float = 0.9
    """On the level of specificity that an issuer aims at."""
    size: float = 0.35
    """On that level, of one standard deviation in log public float."""
    breach: float = -0.45
    """On the chance of a breach within a year, of one level."""
    reaction: float = 0.06
    """On an incident's return, of one level."""
    severity: float = -0.025
    """On that return, of one harm."""
    tag_accuracy: float = 0.9
    """The chance that a cyd tag is chosen for its paragraph, and not at random."""


PLANTED = Effects()
NO_EFFECTS = Effects(0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class Disclosure:
    filing: Filing
    public_float: float
    levels: dict[str, int]
    """By subject."""

    @property
    def specificity(self) -> float:
        """With the closing paragraph on strategy, which is generic."""
        return float(np.mean([*self.levels.values(), 1]))


def plant(rng: np.random.Generator, filings: Sequence[Filing], effects: Effects = PLANTED) -> Planting:
    """Incidents are reported in 8-Ks of the kind "other" that are there already, so no filing is added or moved."""
    by_issuer: dict[Issuer, list[Filing]] = {}
    for filing in filings:
        by_issuer.setdefault(filing.issuer, []).append(filing)
    disclosures, notices, incidents = [], [], []
    for own in by_issuer.values():
        for disclosure in _disclosures(rng, [filing for filing in own if filing.form == "10-K"], effects):
            disclosures.append(disclosure)
            if rng.random() < 0.6 + effects.breach * (disclosure.specificity - TYPICAL_LEVEL):
                began, report = _breach(rng, disclosure.filing, own)
                notices += _notices(rng, disclosure.filing.issuer, began)
                incidents += [_incident(rng, report, disclosure, effects)] if report else []
        if rng.random() < 0.3:  # before any Item 1C, so no test may count it
            notices += _notices(rng, own[0].issuer, date(2023, 1, 1) + timedelta(int(rng.integers(300))))
    # The reactions average zero, which keeps the mean of their kind as planted.
    mean = float(np.mean([filing.extra_return for filing in incidents] or [0]))
    incidents = [replace(filing, extra_return=filing.extra_return - mean) for filing in incidents]
    notices.append({"org_name": "Simulated Parish Library", "reported_date": LAST_NOTICE})
    return Planting(
        filings={filing.accession: filing for filing in [*(d.filing for d in disclosures), *incidents]},
        files={"breaches.csv": pl.DataFrame(notices).write_csv(), "kev.csv": _vulnerabilities(rng)},
        settings={
            "inputs": {"breaches": ["breaches.csv", "kev.csv"]},
            "cyber": {"regulated": [[int(sic), int(sic)] for sic in REGULATED]},
        },
        truth={
            "effects": asdict(effects),
            "specificity": {d.filing.accession: d.specificity for d in disclosures},
            "public_float": {d.filing.accession: d.public_float for d in disclosures},
            "incidents": {filing.accession: filing.extra_return for filing in incidents},
        },
    )


def _disclosures(rng: np.random.Generator, annual: Sequence[Filing], effects: Effects) -> Iterator[Disclosure]:
    passages = read_passages()
    size, taste = rng.standard_normal(2)
    subjects = [name for name in passages["cyber"]["subjects"] if name != "third_party_risk" or rng.random() < 0.7]
    for filing in annual:
        aim = TYPICAL_LEVEL + effects.regulated * (filing.issuer.sic in REGULATED) + effects.size * size + 0.6 * taste
        levels = {name: int(np.clip(round(aim + rng.normal(0, 0.45)), 1, 4)) for name in subjects}
        is_tagged = filing.filing_date.year >= FIRST_YEAR_OF_TAGS
        item_1c = [_paragraph(rng, name, level, is_tagged, effects) for name, level in levels.items()]
        risks = [text for text in passages["cyber"]["risk_factors"] if rng.random() < 0.5]
        item_1c.append(_worded(rng, passages["cyber"]["strategy"], aim))
        items = {"1A": [*passages["annual"]["1A"], *risks], "1C": item_1c}
        public_float = round(float(np.exp(21.5 + 1.4 * size + rng.normal(0, 0.1))))
        fact = f'<ix:nonFraction name="dei:EntityPublicFloat">{public_float:,}</ix:nonFraction>'
        cover = f"<p>Market value of the shares held by non-affiliates: ${fact}</p>"
        if is_tagged:
            is_stated = "third_party_risk" in levels if rng.random() < effects.tag_accuracy else rng.random() < 0.7
            cover += _tagged("ThirdPartyOversightAndIdentificationProcessesFlag", str(is_stated).lower())
        yield Disclosure(replace(with_items(filing, items), cover=filing.cover + cover), public_float, levels)


def _paragraph(rng: np.random.Generator, name: str, level: int, is_tagged: bool, effects: Effects) -> str:
    subjects = read_passages()["cyber"]["subjects"]
    text = f"{_worded(rng, subjects[name]['opening'], level)} {subjects[name]['details'][level - 1]}"
    tagged_as = name if rng.random() < effects.tag_accuracy else str(rng.choice(list(subjects)))
    return _tagged(f"{subjects[tagged_as]['tag']}TextBlock", text) if is_tagged else text


def _worded(rng: np.random.Generator, template: str, level: float) -> str:
    """The lower the level, the more choices fall on the stock wording."""

    def choose(choice: re.Match[str]) -> str:
        stock, *others = choice[1].split("|")
        return stock if rng.random() < 1.4 - 0.3 * level else others[rng.integers(len(others))]

    return CHOICE.sub(choose, template)


def _tagged(tag: str, text: str) -> str:
    return f'<ix:nonNumeric name="cyd:CybersecurityRisk{tag}">{text}</ix:nonNumeric>'


def _breach(rng: np.random.Generator, annual: Filing, own: Sequence[Filing]) -> tuple[date, Filing | None]:
    """When it began, and the 8-K that reports it if the issuer has one to spare."""
    spare = [
        f for f in own if f.kind == "other" and not f.items and 30 < (f.filing_date - annual.filing_date).days < 340
    ]
    if not spare:
        return annual.filing_date + timedelta(int(rng.integers(10, 330))), None
    report = spare[rng.integers(len(spare))]
    return report.filing_date - timedelta(int(rng.integers(5, 20))), report


def _notices(rng: np.random.Generator, issuer: Issuer, began: date) -> list[dict[str, Any]]:
    """One for each state that was told, with the name as its clerk wrote it."""
    names = [issuer.name, issuer.name.upper().removesuffix(" INC."), issuer.name.replace(" Inc.", ", Incorporated")]
    return [
        {"org_name": name, "reported_date": began + timedelta(int(rng.integers(20, 45))), "breach_date": began}
        for name in rng.choice(names, rng.integers(1, 4)).tolist()
    ]


def _incident(rng: np.random.Generator, report: Filing, disclosure: Disclosure, effects: Effects) -> Filing:
    """An incident that its issuer does not judge material goes under Item 8.01."""
    passages = read_passages()["cyber"]
    *harms, is_material = (rng.random(len(passages["harms"]) + 1) < 0.55).tolist()
    said = [sentences[is_done] for sentences, is_done in zip(passages["harms"], harms, strict=True)]
    return replace(
        with_items(report, {"1.05" if is_material else "8.01": [" ".join([passages["incident"], *said])]}),
        extra_return=effects.reaction * disclosure.specificity + effects.severity * (sum(harms) + is_material),
    )


def _vulnerabilities(rng: np.random.Generator) -> str:
    """In the columns of CISA's catalog."""
    added = [date(2023, 1, 1) + timedelta(int(day)) for day in np.sort(rng.integers(1270, size=150))]
    return pl.DataFrame(
        {
            "cveID": [f"SIMULATED-{number:04d}" for number in range(len(added))],
            "vendorProject": rng.choice(["Simulated Alder Software", "Simulated Open Project"], len(added)),
            "dateAdded": added,
            "knownRansomwareCampaignUse": rng.choice(["Known", "Unknown"], len(added), p=[0.2, 0.8]),
        }
    ).write_csv()
