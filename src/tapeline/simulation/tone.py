"""A word list for the demo, non-GAAP sentences whose tone foretells a lawsuit's outcome, and lines of business."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import polars as pl

from tapeline.simulation.issuers import Filing, Issuer
from tapeline.simulation.planting import Planting, with_items
from tapeline.simulation.submissions import read_passages

WORD_LIST = {
    "positive": "gain growth improved progress record rose raised robust strong successful",
    "negative": "decline disappointing failure fell loss penalties resign shortfall suffer weak",
}
GLOWING = (
    "Adjusted EBITDA rose to a record ${14|42|96}.5 million on strong growth in the U.S. and abroad.",
    "Free cash flow improved, with robust progress at our subsidiary, Simulated Holdings, Inc. and its partners.",
    "Core earnings, a non-GAAP measure, showed a strong gain after the adoption of ASU No. 2016-02.",
)
SOBER = (
    "Adjusted EBITDA was ${14|42|96}.5 million, and a reconciliation to net income follows.",
    "Free cash flow fell because of a shortfall in collections in the U.S. and abroad.",
    "Core earnings, a non-GAAP measure, leave out the cost of moving our headquarters.",
)
# By SIC code: the sector of a lawsuit, and what the issuer does.
INDUSTRIES = {
    "7372": ("Technology", "license cloud software by subscription, and our engineers build {analytics|payroll} tools"),
    "6021": ("Financial", "take deposits at our branches, and lend through {mortgages|credit cards} and term loans"),
    "5311": ("Services", "sell apparel and {furniture|cosmetics} to shoppers in department stores at malls"),
    "1311": ("Utilities", "drill wells for crude oil and natural gas, and lease {offshore|shale} acreage"),
    "4213": ("Transportation", "haul truckload freight with our drivers, tractors and {flatbed|refrigerated} trailers"),
    "3841": ("Conglomerates", "make surgical instruments and {catheters|implants} for hospitals and physicians"),
}
GLOW = {"settled": 0.8, "dismissed": 0.2}
"""The chance that each non-GAAP sentence glows, by the outcome of the issuer's lawsuit."""


def plant(rng: np.random.Generator, filings: Sequence[Filing]) -> Planting:
    """Every issuer with a 10-K is sued. Cases end within months, so that two years of 10-Ks can be walked forward."""
    reports: dict[Issuer, list[Filing]] = {}
    for filing in filings:
        if filing.form == "10-K":
            reports.setdefault(filing.issuer, []).append(filing)
    usual, changed, cases = read_passages()["annual"], {}, []
    for number, (issuer, own) in enumerate(reports.items()):
        outcome, (sector, trade) = str(rng.choice(list(GLOW))), INDUSTRIES[issuer.sic]
        business = f"We {trade}. This has been our main line of business ever since the company was founded."
        for filing in own:
            said = " ".join(
                glowing if rng.random() < GLOW[outcome] else sober
                for glowing, sober in zip(GLOWING, SOBER, strict=True)
            )
            changed[filing.accession] = with_items(filing, {"1": [business, *usual["1"]], "7": [*usual["7"], said]})
        end = own[-1].filing_date + timedelta(int(rng.integers(10, 450)))
        cases.append(
            {
                "company": issuer.name,
                "cik": issuer.cik if number % 2 else None,
                "sector": sector,
                "class_start": own[0].filing_date - timedelta(int(rng.integers(10, 300))),
                "class_end": end,
                "outcome": outcome,
                "resolved_date": end + timedelta(int(rng.integers(20, 60))),
            }
        )
    cases.append(cases[0] | {"company": "Simulated Private Partners LLC"})  # to show where unmatched cases go
    words = "".join(f"{sign},{word}\n" for sign, listed in WORD_LIST.items() for word in listed.split())
    return Planting(
        filings=changed,
        files={"demo-words.csv": f"category,word\n{words}", "lawsuits.csv": pl.DataFrame(cases).write_csv()},
        settings={
            "dictionaries": {"demo_words": "demo-words.csv"},
            "lawsuits": {"files": ["lawsuits.csv"], "least_training": 12, "trees": 50},
        },
        truth={"chance_of_a_glowing_sentence": GLOW},
    )
