from datetime import date

import polars as pl
import pytest

from tapeline.cyber.reactions import incident_reactions
from tapeline.cyber.scores import filing_scores
from tapeline.cyber.tags import tag_agreement
from tapeline.cyber.text_measures import checklist, cyber_risk, harms, public_float
from tapeline.warehouse.tables.cyber import SCORES


def annual(accession, cik=1, year=2023, **facts):
    usual = {"company": "Acme", "filing_date": date(year + 1, 3, 1), "sic": "6021", "status": "present", "words": 100}
    usual |= {"text": "firewall audit", "checklist": 0, "public_float": 1e9, "cyber_risk": 0.1}
    return {"accession": accession, "cik": cik, "fiscal_year": year} | usual | facts


def scored(filings, units=()):
    columns = {"accession": pl.String, "words": pl.Int32, "category": pl.String, "specificity": pl.String}
    rows = filing_scores(pl.DataFrame(filings), pl.DataFrame(units, columns, orient="row"), [(6000, 6499)])
    return rows.rows_by_key("accession", named=True, unique=True)


def test_scores_weigh_paragraphs_by_words_and_change_from_the_year_before():
    rows = scored(
        [annual("a"), annual("b", year=2024), annual("c", year=2026, sic=None), annual("d", cik=2, sic="0100")],
        [
            ("a", 75, "board_governance", "1"),
            ("a", 25, "management_role", "4"),
            ("b", 50, "board_governance", "3"),
            ("b", 50, "third_party_risk", "2"),
            ("c", 50, "board_governance", "3"),
        ],
    )
    assert (rows["a"]["specificity"], rows["a"]["board_governance_share"]) == (1.75, 0.75)
    assert (rows["b"]["specificity_change"], rows["b"]["category_shift"]) == (0.75, 0.5)
    assert rows["b"]["similarity_to_prior"] == pytest.approx(1)
    assert rows["a"]["specificity_change"] is rows["c"]["specificity_change"] is rows["c"]["category_shift"] is None
    assert [rows[name]["is_regulated"] for name in "acd"] == [True, None, False]


def test_a_partly_labelled_filing_has_no_score():
    row = scored([annual("a")], [("a", 80, "board_governance", "4"), ("a", 20, "board_governance", None)])["a"]
    assert (row["specificity"], row["board_governance_share"]) == (None, 1)


def test_only_the_first_item_1c_of_a_year_is_scored():
    filings = [annual("late", filing_date=date(2024, 9, 1)), annual("first"), annual("unknown", cik=None)]
    filings.append(annual("empty", status="not_applicable", filing_date=date(2024, 1, 1)))
    rows = scored(filings, [(filing["accession"], 50, "none_other", "2") for filing in filings])
    assert {name: row["specificity"] for name, row in rows.items() if not row["reason"]} == {"first": 2}
    assert (rows["empty"]["reason"], rows["empty"]["specificity"]) == ("Item 1C is not applicable", None)


def test_boilerplate_is_measured_in_the_narrowest_group_and_ignores_later_years():
    filings = [annual(f"bank{n}", cik=n) for n in range(6)] + [annual("own", cik=6, text="firewall zebra quartz")]
    filings += [annual("insurer", cik=7, sic="6311"), annual("shop", cik=8, sic="5311")]
    rows = scored(filings)
    assert [rows[name]["peer_group"] for name in ("own", "insurer", "shop")] == ["SIC 60", "finance", "all issuers"]
    assert rows["bank0"]["boilerplate"] == pytest.approx(1)
    assert 0 < rows["own"]["boilerplate"] < 0.5
    assert scored([*filings, annual("next", year=2024, text="zebra")])["own"] == rows["own"]
    assert scored(filings[:5])["bank0"]["boilerplate"] is None


def test_tags_are_compared_only_in_filings_that_use_them():
    board = ["CybersecurityRiskBoardOfDirectorsOversightTextBlock"]
    paragraphs = [("board_governance", board)] * 2 + [("management_role", board), ("board_governance", [])]
    paragraphs += [("none_other", [])] * 4
    rows = [(str(cik), cik, *paragraph, None) for cik in range(10) for paragraph in paragraphs]
    rows.append(("untagged", 99, "board_governance", None, None))
    schema = {"accession": str, "cik": int, "category": str, "cyd_tags": list[str], "cyd_third_party_oversight": bool}
    units = pl.DataFrame(rows, schema, orient="row")
    found = tag_agreement(units).row(0, named=True)
    assert [found[name] for name in ("tag_and_label", "tag_only", "label_only", "neither")] == [20, 10, 10, 40]
    assert found["kappa"] == pytest.approx((6 / 8 - 34 / 64) / (1 - 34 / 64))
    few = tag_agreement(units.filter(pl.col("cik") > 0)).row(0, named=True)
    assert few["kappa"] is None
    assert few["reason"].startswith("Too few observations: issuers with the tag number 9,")


def test_the_checklist_and_the_dictionary():
    texts = pl.Series(["Our CISO follows NIST. Hackers may strike us.", "Our administration is precise.", "", None])
    assert pl.select(checklist(pl.lit(texts))).to_series().to_list() == [["Security chief", "NIST"], [], [], []]
    assert pl.DataFrame({"text": texts}).select(cyber_risk(pl.col("text")))["text"].to_list() == [0.5, 0, None, None]


@pytest.mark.parametrize(
    ("report", "stated"),
    [
        ("On May 3 an actor encrypted servers and\nexfiltrated files, which disrupted sales.", 3),
        ("There is no evidence that data was accessed. The incident has not disrupted operations.", 0),
        ("The incident has not disrupted operations; however, some records were copied.", 1),
        ("An actor may have obtained information.", 0),
        ("We found an intruder. Forward-Looking Statements. Factors include ransom demands.", 0),
    ],
)
def test_severity_counts_only_what_is_stated_as_fact(report, stated):
    assert len(harms(report)) == stated


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([("a", 9, "1.5")], 1.5e9),
        ([("a", 0, "2,000,000"), ("a", 6, "2"), ("b", 6, "1")], 3e6),
        ([("a", 6, "7"), ("b", 6, "133"), ("both", 6, "140")], 1.4e8),
        ([("a", 6, "250,000,000")], None),
        ([("a", 0, "None")], None),
    ],
)
def test_the_public_float(tmp_path, facts, expected):
    tag = '<ix:nonFraction name="dei:EntityPublicFloat" contextRef="{}" scale="{}">{}</ix:nonFraction>'
    (tmp_path / "10k.htm").write_text("".join(tag.format(*fact) for fact in facts))
    assert public_float(tmp_path / "10k.htm") == expected


def test_an_incident_is_paired_with_an_item_1c_from_before_its_window():
    scores = SCORES.frame([annual("old"), annual("new", year=2024), annual("other", cik=2)])
    reports = pl.DataFrame(
        {
            "accession": ["before any", "just after", "follow-up", "later", "stale", "unpriced"],
            "cik": [1, 1, 1, 1, 2, 3],
            "filing_date": ["2024-02-01", "2025-03-03", "2025-04-01", "2025-09-01", "2025-12-01", "2025-01-01"],
            "harms": [["data"]] * 6,
            "is_material": True,
            "car": [0.01] * 5 + [None],
            "no_car": "No CAR",
        }
    ).with_columns(pl.col("filing_date").str.to_date())
    rows = incident_reactions(reports, scores)
    kept = rows.filter(pl.col("reason").is_null()).select("accession", "annual_accession", "severity")
    assert kept.rows() == [("just after", "old", 2), ("later", "new", 2)]
    assert rows.height == reports.height
