from datetime import date

import polars as pl
import pytest

from tapeline.errors import TapelineError
from tapeline.lawsuits.cases import by_sector, place_cases, read_cases
from tapeline.market.directory import Directory
from tapeline.settings.lawsuits import Lawsuits

ISSUERS = Directory([(1, "ACME CORP /DE/"), (2, "Twin Inc"), (3, "Twin Corp")])
DAYS = [date(2020, 1, 14), date(2020, 1, 15), date(2021, 6, 30), date(2021, 7, 1)]
FILINGS = pl.DataFrame({"accession": list("abcd"), "cik": 1, "filing_date": DAYS})
HEADER = "company,cik,class_start,class_end,outcome\n"


def placed(tmp_path, text):
    (tmp_path / "cases.csv").write_text(text)
    return place_cases(read_cases([tmp_path / "cases.csv"]), ISSUERS, FILINGS, Lawsuits())


@pytest.mark.parametrize(
    "text",
    [
        "cik,class_start,class_end,sector,outcome\n1,2020-01-15,2021-06-30,Services,settled\n",
        "Company Name,Class Period Start,Class Period End,Sector,Case Status\n"
        '"Acme, Inc.",1/15/2020,6/30/2021,service,SETTLED',
        "Cases\n\nIssuer;Class Period;Sector;Status\nThe Acme Corporation;15.01.2020 - 30.06.2021;Utility;Settled\n",
        'company,class period,sector,outcome\nAcme,"January 15, 2020 to June 30, 2021",Financials,Case settled\n',
        "company,class period,sector,outcome\nAcme,1/15/2020-6/30/2021,Technology,settlement\n",
        "Filing Name,start,end,sector,status\nAcme Securities Litigation,2020-01-15,2021-06-30,Services,SETTLED\n",
    ],
)
def test_a_case_gets_the_filings_of_its_class_period_ends_included(tmp_path, text):
    cases, inside = placed(tmp_path, text)
    assert sorted(inside["accession"]) == ["b", "c"]
    assert cases.select("is_settled", "reason", "resolved_date").row(0) == (True, None, date(2025, 6, 30))
    assert cases["sector_group"].item() == ("bottom" if "Utility" in text else "top")


def test_every_case_that_is_left_out_has_its_reason(tmp_path):
    rows = {
        "Acme,,2020-01-01,2020-12-31,dismissed with prejudice": None,
        ",1,2020-01-01,2020-12-31,Dismissed": "repeats another row",
        ",1,2020-01-02,2020-12-31,motion to dismiss denied": "neither settled nor dismissed",
        ",1,2020-01-03,2020-12-31,settled": "listed as both settled and dismissed",
        ",1,2020-01-03,2020-12-31,dismissed": "listed as both settled and dismissed",
        ",1,,,settled": "no class period",
        ",1,2010-01-01,2010-12-31,settled": "no 10-K or 10-Q with a tone in the class period",
        "Twin,,2020-01-01,2020-12-31,settled": "the name is not certain; give the CIK",
        "Acme Bakery,,2020-01-01,2020-12-31,settled": "the name is not certain; give the CIK",
        "Other,,2020-01-01,2020-12-31,settled": "no issuer has this name; give the CIK",
    }
    cases, inside = placed(tmp_path, HEADER + "\n".join(rows))
    assert cases.sort("row")["reason"].to_list() == list(rows.values())
    assert inside.select("accession", "is_settled").sort("accession").rows() == [("a", False), ("b", False)]


def test_of_a_case_listed_twice_the_row_that_dates_its_outcome_is_kept(tmp_path):
    case = "1,2020-01-01,2020-12-31,settled,"
    cases, _ = placed(tmp_path, f"cik,start,end,status,resolved\n{case}\n{case}2026-05-01\n")
    assert cases.filter(pl.col("reason").is_null())["resolved_date"].item() == date(2026, 5, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "Acme,,2021-01-01,2020-01-01,settled", "row 2.*before the start"),
        ("class_start,class_end,outcome\n2020-01-01,2021-01-01,settled", "no column 'company' or 'cik'"),
        ("cik,class period,outcome\n\n1,last spring,settled", "row 3.*is not two dates"),
        ("cik,class period,outcome\n\n1,2020-01-01 to soon,settled", "row 3.*is not a date"),
        ("cik,start,end,status,resolved\n1,2020-01-01,2021-01-01,settled,2020-06-01", "before the end"),
    ],
)
def test_a_faulty_file_is_named_with_its_row(tmp_path, text, message):
    with pytest.raises(TapelineError, match=rf"cases\.csv: .*{message}"):
        placed(tmp_path, text)


@pytest.mark.parametrize("first", ["$1,500,000", ""])
def test_the_sample_by_sector_counts_a_shared_settlement_once(tmp_path, first):
    cases, _ = placed(
        tmp_path,
        "cik,class_start,class_end,sector,outcome,case,Settlement USD\n"
        f'1,2020-01-01,2020-01-14,Services,settled,A,"{first}"\n'
        '1,2020-01-02,2020-01-15,services,settled,a,"$1,500,000"\n'
        "1,2021-06-01,2021-06-30,,settled,,250000\n"
        "1,2021-06-02,2021-06-30,Utilities,dismissed,,\n"
        "1,2021-06-03,2021-06-30,Utilities,pending,,9\n",
    )
    assert sorted(by_sector(cases).select("sector", "cases", "settled", "filings", "total_settlement_usd").rows()) == [
        ("all sectors", 4, 3, 5, 1_750_000),
        ("not given", 1, 1, 1, 250_000),
        ("services", 2, 2, 3, 1_500_000),
        ("utilities", 1, 0, 1, None),
    ]
