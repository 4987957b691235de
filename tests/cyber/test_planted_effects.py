"""Each validity test finds what the simulated market plants, and nothing where nothing is planted."""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
import pytest

from projects import query, update
from tapeline.cyber.breaches import breach_outcomes, distinct_breaches, last_day_covered
from tapeline.cyber.estimation import validity_tests
from tapeline.cyber.names import match
from tapeline.cyber.notices import read_breach_files
from tapeline.cyber.reactions import incident_reactions
from tapeline.cyber.scores import filing_scores
from tapeline.cyber.text_measures import harms
from tapeline.market.directory import Directory
from tapeline.project import open_project
from tapeline.simulation import cyber
from tapeline.simulation.market import simulate, write_market
from tapeline.simulation.submissions import CHOICE

CLAIMS = ["breach", "reaction", "regulated", "size", "boilerplate"]
MARKETS = 60


@cache
def bare_market():
    return simulate(studies={})


def verdicts(tests):
    return dict(tests.drop_nulls("verdict").select("test", "verdict").rows())


def study_with_true_labels(seed, effects, folder):
    """One more market, from its breach file on. With no effects, each 10-K also has another's text."""
    rng = np.random.default_rng(seed)
    planting = cyber.plant(rng, bare_market().filings, effects)
    annual, reports = ([f for f in planting.filings.values() if f.form == form] for form in ("10-K", "8-K"))
    texts = [re.sub("<.*?>", "", " ".join(f.items["1C"])) for f in annual]
    texts = [CHOICE.sub(lambda found: rng.choice(found[1].split("|")), text) for text in texts]
    texts = texts if effects == cyber.PLANTED else rng.permutation(texts).tolist()
    filings = pl.DataFrame(
        {"accession": f.accession, "cik": f.issuer.cik, "sic": f.issuer.sic, "filing_date": f.filing_date}
        | {"fiscal_year": f.filing_date.year - 1, "text": text, "words": len(text.split()), "status": "present"}
        | {"public_float": planting.truth["public_float"][f.accession]}
        for f, text in zip(annual, texts, strict=True)
    )
    no_units = pl.DataFrame(schema={"accession": str, "words": int, "category": str, "specificity": str})
    scores = filing_scores(filings, no_units, [(int(sic), int(sic)) for sic in cyber.REGULATED])
    scores = scores.with_columns(specificity=pl.col("accession").replace_strict(planting.truth["specificity"]))
    (path := folder / "breaches.csv").write_text(planting.files["breaches.csv"])
    notices, _ = match(read_breach_files([path])[0], Directory((f.issuer.cik, f.issuer.name) for f in annual), {})
    outcomes = breach_outcomes(scores, distinct_breaches(notices, 60), 365, last_day_covered(notices, None))
    incidents = pl.DataFrame(
        {"accession": f.accession, "cik": f.issuer.cik, "filing_date": f.filing_date, "no_car": ""}
        | {"harms": harms(text), "is_material": item == "1.05", "car": f.extra_return + rng.normal(0, 0.03)}
        for f in reports
        for item, [text] in f.items.items()
    )
    return validity_tests(scores, outcomes, incident_reactions(incidents, scores))


def test_planting_moves_no_filing_and_no_other_return():
    bare, planted = bare_market(), simulate(studies={"cyber": cyber.plant})
    assert [(f.accession, f.accepted_at) for f in planted.filings] == [
        (f.accession, f.accepted_at) for f in bare.filings
    ]
    assert planted.gold.equals(bare.gold)
    before, after = (m.prices.select(pl.col("close").pct_change().over("ticker"))["close"] for m in (bare, planted))
    assert ((before - after).abs() > 1e-9).sum() == len(planted.plantings["cyber"].truth["incidents"]) > 30


@pytest.mark.slow
@pytest.mark.parametrize("effects", [cyber.PLANTED, cyber.NO_EFFECTS], ids=["planted", "none"])
def test_over_many_markets(effects, tmp_path):
    found = [verdicts(study_with_true_labels(seed, effects, tmp_path)) for seed in range(MARKETS)]
    for claim in CLAIMS:
        counts = Counter(market[claim] for market in found)
        print(claim, dict(counts))
        tested = MARKETS - counts["not_tested"]
        assert tested >= 0.8 * MARKETS
        if effects == cyber.PLANTED:
            assert counts["supported"] >= 0.85 * tested
        else:  # at the 5% level, more than 8 of 60 happens 3 times in 1,000
            assert counts["supported"] + counts["contradicted"] <= 8


@pytest.mark.slow
def test_the_whole_graph_finds_nothing_where_nothing_is_planted(tmp_path):
    market = simulate(studies={"cyber": partial(cyber.plant, effects=cyber.NO_EFFECTS)})
    write_market(tmp_path, replace(market, filings=list(market.plantings["cyber"].filings.values())))
    project = open_project(tmp_path / "home", tmp_path / "tapeline.toml")
    update(project, "cyber_tests")
    tests = project.warehouse.read("FROM cyber_tests WHERE verdict IS NOT NULL")
    # Stock wording is vague here too, so four claims are false. Bonferroni's level keeps them together at 5%.
    false_claims = tests.filter(pl.col("test").is_in(CLAIMS), pl.col("test") != "boilerplate")
    assert (false_claims["p_value"] > 0.05 / 4).sum() == 4, false_claims
    kappas = project.warehouse.read("SELECT kappa FROM cyd_agreement WHERE kappa IS NOT NULL")["kappa"]
    assert len(kappas) == 4
    assert kappas.abs().max() < 0.3


@pytest.mark.slow
def test_the_demo_finds_what_it_plants(demo_home):
    truth = json.loads((demo_home / "simulated" / "truth.json").read_text())["cyber"]
    tests = query(demo_home, "FROM cyber_tests")
    found = verdicts(tests)
    assert {found[claim] for claim in [*CLAIMS, "checklist", "breach_beyond_benchmarks"]} == {"supported"}
    assert found["cyber_risk"] == found["breach_by_cyber_risk"] == "inconclusive"
    for test, term, planted in [
        ("reaction", "severity", cyber.PLANTED.severity),
        ("reaction", "size", 0),
        ("breach", "size", 0),
    ]:
        row = tests.filter(test=test, term=term).row(0, named=True)
        assert row["ci_low"] < planted < row["ci_high"]
    scores = query(demo_home, "FROM cyber_scores")
    assert dict(scores.select("accession", "public_float").rows()) == truth["public_float"]
    assert np.corrcoef(scores["specificity"], scores["accession"].replace_strict(truth["specificity"]))[0, 1] > 0.9
    assert set(query(demo_home, "FROM incident_reactions WHERE reason IS NULL")["accession"]) == set(truth["incidents"])
    assert (query(demo_home, "FROM cyd_agreement WHERE kappa IS NOT NULL")["ci_low"] > 0.6).sum() == 4
