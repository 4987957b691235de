from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from projects import command, make_project, query, submission, update
from tapeline.events.filing_measures import filing_measures
from tapeline.events.slopes import slopes
from tapeline.instruments.rubric import load_rubric

CLIMATE = Path(__file__).parents[2] / "docs" / "climate_risk.toml"
CONCRETENESS = load_rubric(CLIMATE).dimensions[1]


def test_a_share_counts_every_word_in_scope_and_needs_its_labels():
    rows = [
        ("mixed", "a", 30, "general"),
        ("mixed", "b", 10, "quantified"),
        ("mixed", None, 60, None),
        ("silent", None, 50, None),
        ("nearly done", "c", 90, "general"),
        ("nearly done", "d", 10, None),
        ("half done", "e", 50, "general"),
        ("half done", "f", 50, None),
    ]
    units = pl.DataFrame(rows, ["accession", "unit_id", "words", "label"], orient="row")
    found = filing_measures(units.drop("label"), units.select("unit_id", "label").drop_nulls(), CONCRETENESS)
    general, score = (
        dict(found.filter(label=label).select("accession", "value").rows()) for label in ("general", "all")
    )
    assert general == {"mixed": 0.3, "silent": 0, "nearly done": 1, "half done": None}
    assert score == {"mixed": 1.5, "silent": None, "nearly done": 1, "half done": None}


def sample(firms=40):
    rng, n = np.random.default_rng(0), 3 * firms
    events = pl.DataFrame(
        {
            "accession": [str(row) for row in range(n)],
            "form": "10-K",
            "firm": np.arange(n) // 3,
            "day0": [date(2020, 1, 1) + timedelta(row) for row in range(n)],
            "size": rng.normal(15, 1, n),
            "industry": rng.choice(["trade", "finance"], n),
            "fiscal_year": np.arange(n) % 3,
            "car": rng.normal(0, 0.02, n),
        }
    ).with_columns(abs_car=pl.col("car").abs())
    key = {name: pl.lit(name) for name in ("rubric", "dimension", "estimand", "label")}
    return events.select("accession", **key, value=rng.random(n), units=1), events


def test_slopes_are_those_of_statsmodels_and_an_issuer_day_counts_once():
    measures, events = sample()
    data = events.join(measures, on="accession").with_columns(z=pl.col("value") / pl.col("value").std()).to_pandas()
    again = [pl.concat([rows, rows.head(1).with_columns(accession=pl.lit("amended"))]) for rows in (measures, events)]
    found = list(slopes(*again))
    assert len(found) == 4
    for row in found:
        controls = "" if row["controls"] == "none" else " + size + C(industry) + C(fiscal_year)"
        assert row["estimate"] == pytest.approx(smf.ols(f"{row['outcome']} ~ z{controls}", data).fit().params["z"])


@pytest.mark.parametrize(
    ("firms", "value", "reason"),
    [
        (19, pl.col("value"), "needs 20 firms"),
        (40, pl.lit(0.1), "varies among too few"),
        (40, (pl.int_range(pl.len()) < 3) * 1.0, "varies among too few"),
        (40, pl.when(pl.int_range(pl.len()) < 100).then("value"), "Only 100 of the 120"),
    ],
)
def test_a_slope_that_would_mean_nothing_has_a_reason_instead(firms, value, reason):
    measures, events = sample(firms)
    row = next(slopes(measures.with_columns(value=value), events))
    assert reason in row["reason"] and "estimate" not in row


@pytest.mark.slow
def test_silence_is_a_zero_but_an_absent_section_or_an_unlabelled_year_is_not(tmp_path):
    more = "and this sentence runs on for more than the twenty words that it takes to make a paragraph of it."
    storms, suppliers = (
        f"Hurricanes and floods from climate change could damage plants, {more}",
        f"We need parts, {more}",
    )
    excused = "As a smaller reporting company, we are not required to provide the information required by this Item."
    reports = [(2024, [storms, suppliers]), (2024, [suppliers]), (2024, [excused]), (2022, [storms])]
    files = {
        f"filings/{n}.txt": submission(
            f"0000000001-24-00000{n}",
            form="10-K",
            filed=f"{year}0301",
            accepted=f"{year}0301163000",
            body="<p><b>Item 1A. Risk Factors</b></p>" + "".join(f"<p>{text}</p>" for text in texts),
        )
        for n, (year, texts) in enumerate(reports)
    }
    project = make_project(tmp_path, f'[inputs]\nfilings = "filings"\n[labelling]\nrubrics = "{CLIMATE}"', files)
    export = ["measures", "climate_risk", "--config", project.config, "--home", project.home]
    update(project, "paragraphs", "filings")
    update(project, "study_labels", years=[2024])
    assert "`tapeline run` makes them" in command(*export).stderr  # and not that the labels lack a gold set
    update(project, "measure_slopes", "cars", years=[2024])
    exported = pl.read_csv(command(*export).stdout.encode())
    assert exported["no_car"].to_list() == ["not_yet_run", "no_security", "no_security"]
    shares = query(project.home, "SELECT accession[-1], value FROM filing_measures WHERE label = 'physical'")
    assert dict(shares.rows()) == {
        "0": pytest.approx(len(storms.split()) / len(f"{storms} {suppliers}".split())),
        "1": 0,
        "3": None,
    }


@pytest.mark.slow
def test_the_cyber_study_and_the_general_measures_agree(demo_home):
    both = query(
        demo_home,
        """SELECT value, if(estimand = 'score', specificity, board_governance_share) AS own
           FROM filing_measures JOIN cyber_scores USING (accession) WHERE label IN ('all', 'board_governance')""",
    )
    assert both.height > 200 and both["value"].to_list() == pytest.approx(both["own"].to_list())


def test_a_pointer_to_another_document_is_not_measured_as_the_disclosure(tmp_path):
    texts = [
        "The Audit Committee of the Board oversees our risks from cybersecurity threats, and receives a report from "
        "management on those risks and on our program at each of its regular meetings during the year.",
        "Information in response to this Item 1C can be found in the Annual Report to Shareholders under Financial "
        "Review, Risk Management, Operational Risk. That information is incorporated into this item by reference.",
    ]
    body = "<p><b>Item 1C. Cybersecurity</b></p><p>{}</p><p><b>Item 2. Properties</b></p><p>None.</p>"
    files = {
        f"filings/{cik}.txt": submission(f"{cik:010d}-24-000001", cik=cik, form="10-K", body=body.format(text))
        for cik, text in enumerate(texts, 1)
    }
    project = make_project(tmp_path, '[inputs]\nfilings = ["filings"]\n[labelling]\nrubrics = ["cyber"]\n', files)
    update(project, "filing_measures")
    assert len(query(project.home, "FROM label_units")) == 2
    assert query(project.home, "SELECT DISTINCT accession FROM filing_measures").rows() == [("0000000001-24-000001",)]
