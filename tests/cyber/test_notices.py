import gzip
import json
from datetime import date

import polars as pl
import pytest

from shared_data import DATA, needs_data
from tapeline.cyber.notices import read_breach_files
from tapeline.errors import TapelineError

DATES = ["began_from", "began_until", "reported_date"]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_breach_files([tmp_path / name])


def test_the_clearinghouse_gives_a_day_a_month_a_year_or_no_date(tmp_path):
    rows = ["2023-02-03", "2023-02", "2022", "UNKN", "2023-09", "2024-01-01"]
    text = '"org_name"|"reported_date"|"breach_date"\n' + "".join(f'"Acme"|"2023-09-22"|"{day}"\n' for day in rows)
    notices, _ = read(tmp_path, "prc.csv.gz", gzip.compress(text.encode("utf-8-sig")))
    assert notices.select("began_from", "began_until").rows() == [
        (date(2023, 2, 3), date(2023, 2, 3)),
        (date(2023, 2, 1), date(2023, 2, 28)),
        (date(2022, 1, 1), date(2022, 12, 31)),
        (None, None),
        (date(2023, 9, 1), date(2023, 9, 22)),  # it had begun by its report
        (None, None),  # it cannot have begun after its report
    ]
    assert notices["reason"].is_null().all()


def test_vcdb_reads_the_same_as_json_and_as_a_table(tmp_path):
    records = [
        {
            "victim": {"victim_id": "Acme"},
            "timeline": {"incident": {"year": 2019, "month": 926}},
            "plus": {"timeline": {"notification": {"year": "2020", "month": 2.0}}},
        },
        {"victim": {"victim_id": "Bolt"}, "timeline": {"incident": {"year": 2018}}, "security_incident": "Near miss"},
        {"timeline": {"incident": {"year": 2018, "month": 5, "day": 4}}},
    ]
    from_json, _ = read(tmp_path, "vcdb.json", json.dumps(records))
    from_table, _ = read(tmp_path, "vcdb.csv", pl.json_normalize(records).write_csv())
    assert from_json.drop("source", "row").equals(from_table.drop("source", "row"))
    assert from_json.select(DATES).row(0) == (date(2019, 1, 1), date(2019, 12, 31), date(2020, 2, 29))
    assert from_json["reason"].to_list() == [None, "It is a near miss or a false alarm", "It names no organization"]


def test_a_list_of_item_105_filings(tmp_path):
    notices, _ = read(
        tmp_path,
        "list.csv",
        "Accession,CIK,Filing date,Form,Text\n000000000724000001,0000000007,3 May 2024,8-K,Ransomware hit us.\n"
        "0000000007-24-000002,7,2024-09-03,8-K/A,\n",
    )
    assert notices.select("accession", "stated_cik", "harms", "is_material", "reason").rows() == [
        ("0000000007-24-000001", 7, ["ransom"], True, None),
        ("0000000007-24-000002", 7, None, True, "It amends an earlier report"),
    ]


def test_the_kev_catalog_is_no_list_of_breaches(tmp_path):
    entry = {
        "cveID": "CVE-1",
        "vendorProject": "Acme",
        "dateAdded": "2024-01-02",
        "knownRansomwareCampaignUse": "Known",
    }
    as_json = read(tmp_path, "kev.json", json.dumps({"vulnerabilities": [entry]}))
    for notices, catalog in (as_json, read(tmp_path, "kev.csv", pl.DataFrame([entry]).write_csv())):
        assert notices.is_empty()
        assert catalog.drop("cik").rows() == [("CVE-1", "Acme", date(2024, 1, 2), True)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "name,state\nAcme,OH\n", "needs a column name or cik, and reported_date or breach_date"),
        ("a.csv", "name,reported_date\nAcme,01/02/2024\n", "could be month/day or day/month"),
        ("a.csv", "name,breach_date\nAcme,last spring\n", "row 2.*not a date"),
        ("a.json", '{"timeline": ', "not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '{"title": "a schema"}', "neither VCDB's incidents"),
        ("a.json", '{"vulnerabilities": [{"cveID": "CVE-1"}]}', "row 1 has no vendor"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(TapelineError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, content)


@needs_data
@pytest.mark.parametrize(
    ("pattern", "records", "dated", "vulnerabilities"),
    [
        ("prc_sample.csv.gz", 100, 64, 0),
        ("public_company_breaches_cik.parquet", 858, 858, 0),
        ("item_105_filings.parquet", 40, 0, 0),
        ("vcdb_incidents_2019.parquet", 8198, 8198, 0),
        ("vcdb_raw/*.json", 2, 2, 0),
        ("known_exploited_vulnerabilities.json.gz", 0, 0, 1404),
    ],
)
def test_published_files_lose_no_record(pattern, records, dated, vulnerabilities):
    notices, catalog = read_breach_files(sorted((DATA / "breaches").glob(pattern)))
    assert (notices.height, catalog.height) == (records, vulnerabilities)
    assert 0.9 * dated <= notices["began_from"].count() <= dated  # a few are dated after their own report
