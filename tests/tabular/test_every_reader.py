"""Every reader of users' tables, on every form in which people save them."""

import csv
import gzip
import io
import re
from datetime import UTC, date, datetime
from functools import cache
from types import SimpleNamespace

import polars as pl
import pytest
import xlsxwriter

from tapeline.accruals.fundamentals import read_fundamentals
from tapeline.cyber.names import read_reviews
from tapeline.cyber.notices import read_breach_files
from tapeline.edgar.universe import read_companies
from tapeline.errors import TapelineError
from tapeline.events.event_list import read_event_list
from tapeline.ingest.index import read_index
from tapeline.instruments.classify import read_texts
from tapeline.instruments.rubric import load_rubrics
from tapeline.lawsuits.cases import read_cases
from tapeline.market.calendar import trading_days
from tapeline.market.factors import read_factors
from tapeline.market.prices import read_prices
from tapeline.market.spells import read_links, read_membership
from tapeline.settings.root import Settings
from tapeline.settings.toml_file import read_toml, validate
from tapeline.tone.dictionaries import read_dictionaries
from tapeline.training.lesson import _from_file
from tapeline.validation.gold_files import read_gold_file
from tapeline.validation.sheets import read_answers

RUBRICS = load_rubrics(["cyber", "event_type"])
APPLE = "0000320193-24-000005"
FEB_1, FEB_2, FEB_13 = (date(2024, 2, day) for day in (1, 2, 13))


@cache
def days():
    return trading_days()["date"]


def columns(read, *names):
    return lambda path: read(path).select(names).with_columns(pl.col(pl.Float64).round(9)).rows()


# Each reader, its table with | between cells, and the right answer. A whole number that starts with 0 is an id.
READERS = {
    "index": (
        columns(read_index, "accession", "cik", "company", "ticker", "items", "filing_date", "accepted_at", "sic"),
        "accession|cik|company|ticker|items|filing_date|accepted_at|sic\n"
        "000032019324000005|0000320193|Société, SA|NA|2.02|2024-02-01|2024-02-01 16:30|0100\n"
        "0000000012-24-000001|012||B|2.02,9.01|2024-02-13||",
        [
            (APPLE, 320193, "Société, SA", "NA", "2.02", FEB_1, datetime(2024, 2, 1, 21, 30, tzinfo=UTC), "0100"),
            ("0000000012-24-000001", 12, None, "B", "2.02,9.01", FEB_13, None, None),
        ],
    ),
    "prices": (
        columns(lambda path: read_prices([path], days()), "security", "date", "adj_close", "volume", "ret"),
        "ticker|date|adj_close|volume\nNA|2024-02-01|1200.5|4500\nNA|2024-02-02|1260.525|\nNA|2024-02-13|12.5|800",
        [("NA", FEB_1, 1200.5, 4500, None), ("NA", FEB_2, 1260.525, None, 0.05), ("NA", FEB_13, 12.5, 800, None)],
    ),
    "factors": (
        columns(lambda path: read_factors([path]), "date", "mkt_rf", "rf"),
        "date|Mkt-RF|RF\n2024-02-01|1.25|0.021\n2024-02-13|-0.47|",
        [(FEB_1, 0.0125, 0.00021), (FEB_13, -0.0047, None)],
    ),
    "membership": (
        lambda path: read_membership([path]).rows(),
        "ticker|start_date|end_date\nNA|2024-02-01|2024-02-13\n010107|2024-02-01|",
        [("10107", FEB_1, None), ("NA", FEB_1, FEB_13)],
    ),
    "links": (
        lambda path: read_links([path]).rows(),
        "cik|ticker|start_date|end_date\n0000320193|NA|2024-02-01|2024-02-13\n012|BRK.B||",
        [(320193, "NA", FEB_1, FEB_13), (12, "BRK-B", None, None)],
    ),
    "companies": (read_companies, "cik|ticker|name\n0000320193|AAPL|Apple\n|NA|Société, SA", ([320193], ["NA"])),
    "events": (
        columns(lambda path: read_event_list(path, trading_days()), "security", "day0", "label"),
        "ticker|timestamp|label\nNA|2024-02-01 16:30|Départ\n010107|2024-02-13|départ.",
        [("NA", FEB_2, "Départ"), ("10107", FEB_13, "Départ")],
    ),
    "lawsuits": (
        columns(lambda path: read_cases([path]), "company", "cik", "sector", "class_start", "class_end"),
        "company|cik|sector|outcome|class_start|class_end\nSociété, SA|0000320193||Settled|2024-02-01|2024-02-13",
        [("Société, SA", 320193, None, FEB_1, FEB_13)],
    ),
    "breaches": (
        columns(lambda path: read_breach_files([path])[0], "name", "stated_cik", "began_from", "is_material"),
        "name|cik|breach_date|reported_date|accession\nSociété, SA|0000320193|2024-02-01|2024-02-13|",
        [("Société, SA", 320193, FEB_1, None)],
    ),
    "vulnerabilities": (
        columns(lambda path: read_breach_files([path])[1].sort("cve"), "cve", "date_added", "is_used_by_ransomware"),
        "cveID|vendorProject|dateAdded|knownRansomwareCampaignUse\nCVE-1|A|2024-02-01|known.\nCVE-2|B|2024-02-13|",
        [("CVE-1", FEB_1, True), ("CVE-2", FEB_13, False)],
    ),
    "reviewed matches": (
        lambda path: read_reviews([path]),
        "name|cik|accept\nSociété, SA|0000320193|yes\nBeta|012|",
        {("société, sa", 320193): True},
    ),
    "fundamentals": (
        columns(lambda path: read_fundamentals([path]), "firm", "fiscal_year", "total_assets", "ppe", "industry"),
        "gvkey|fyear|sic2|at|sale|rect|ppegt|tacc\n001690|2023|01|352755.5|1|1|1.234|1\n012|2023||0.75|1|1|-2.125|1",
        [("1690", 2023, 352755.5, 1.234, "1"), ("12", 2023, 0.75, -2.125, None)],
    ),
    "scored words": (
        columns(lambda path: read_dictionaries({"d": path}), "category", "word"),
        "word|score\nnull|1.5\nnaïve|-0.25\nthe|0",
        [("negative", "naïve"), ("positive", "null")],
    ),
    "master dictionary": (
        columns(lambda path: read_dictionaries({"d": path}), "category", "word"),
        "Word|Negative|Positive\nNULL|2009|0\nBEST||-2020",
        [("negative", "null")],
    ),
    "texts": (
        lambda path: read_texts(path).rows(),
        'id|text\nNA|The board’s "view", in short; no more.\nx|Société',
        [("NA", 'The board’s "view", in short; no more.'), ("x", "Société")],
    ),
    "gold labels": (
        columns(lambda path: read_gold_file(path, RUBRICS), "unit_id", "label", "inclusion_probability", "split"),
        "rubric|unit_id|dimension|label|probability|split\nevent_type|000032019324000005|event_type|Other|0.125|",
        [(APPLE, "other", 0.125, "test")],
    ),
    "coder's sheet": (
        columns(lambda path: read_answers(path, RUBRICS["cyber"]), "coder", "dimension", "label"),
        "item_code|coder|category|specificity\ncode-0a|Renée|Board Governance|3",
        [("renée", "category", "board_governance"), ("renée", "specificity", "3")],
    ),
    "training labels": (
        columns(
            lambda path: _from_file(SimpleNamespace(read=lambda _: pl.DataFrame()), path, RUBRICS["cyber"]),
            *("text", "issuer", "specificity"),
        ),
        "text|cik|ticker|category|specificity\nSociété|0000320193|A|None/Other|3\nNo more||NA|None/Other|1",
        [("Société", "320193", "3"), ("No more", "NA", "1")],
    ),
}

DAY, ID, DECIMAL = r"^(\d{4})-(\d\d)-(\d\d)", r"^0+(\d+)$", r"^-?\d+\.\d+$"


def saved(*changes, separator=",", encoding="utf-8", line_end="\n", above="", heading=str):
    """A way to save a table as text. Each change is a pattern, and what a cell that has it becomes."""

    def save(rows):
        header, *body = rows
        for pattern, new in changes:
            body = [[re.sub(pattern, new, cell) for cell in row] for row in body]
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator=line_end).writerows([map(heading, header), *body])
        return (above + text.getvalue()).encode(encoding)

    return save


def workbook(rows):
    """As Excel saves a table that was pasted into it: ids are numbers, and dates are date cells."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_numbers": True, "default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet()
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 0, [datetime.fromisoformat(cell) if re.match(DAY, cell) else cell for cell in row])
    return file.getvalue()


def parquet(rows):
    pl.read_csv(saved()(rows), try_parse_dates=True).write_parquet(file := io.BytesIO())
    return file.getvalue()


def in_german(number):
    return f"{float(number[0]):,}".removesuffix(".0").translate(str.maketrans(",.", ".,"))


GERMAN = (rf"{DECIMAL}|^4500$", in_german), (DAY, r"\3.\2.\1")
FORMS = {
    "plain": saved(),
    "German Excel": saved(*GERMAN, separator=";", encoding="cp1252", line_end="\r\n"),
    "German, with tabs": saved(*GERMAN, separator="\t", encoding="utf-16", line_end="\r\n"),
    "American Excel": saved((DAY, r"\2/\3/\1"), (ID, r"\1"), encoding="utf-8-sig", line_end="\r\n"),
    "accounting": saved((r"^-([\d.]+)$", r"(\1)"), (DAY, r"\3/\2/\1")),
    "SAS": saved((r"^2024-02-(\d\d)", r"\1FEB2024"), ("^$", "."), heading=str.upper),
    "R": saved(("^$", "NA")),
    "pandas": saved((ID, r"\1.0"), (DAY + "$", r"\1-\2-\3 00:00:00")),
    "zeros guarded": saved((r"^(0\d+)$", r'="\1"')),
    "title rows": saved(above="Sample, as of today\n\n", heading=lambda name: name.replace("_", " ").title()),
    "gzip": lambda rows: gzip.compress(saved()(rows)),
    "Excel": workbook,
    "Parquet": parquet,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("reader", READERS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, reader, form):
    read, table, expected = READERS[reader]
    path = tmp_path / {"Excel": "t.xlsx", "Parquet": "t.parquet", "gzip": "t.csv.gz"}.get(form, "t.csv")
    path.write_bytes(FORMS[form]([line.split("|") for line in table.split("\n")]))
    assert read(path) == expected


@pytest.mark.parametrize("reader", [name for name, (_, table, _) in READERS.items() if "2024-02-13" in table])
def test_no_reader_guesses_day_and_month(tmp_path, reader):
    read, table, _ = READERS[reader]
    rows = [line.split("|") for line in table.replace("2024-02-13", "2024-02-12").split("\n")]
    (tmp_path / "t.csv").write_bytes(saved((DAY, r"\3/\2/\1"))(rows))
    with pytest.raises(TapelineError, match="could be month/day or day/month"):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        ("index", f"accession,items\n{APPLE},02. Feb", "a date that a spreadsheet made of an item"),
        ("index", f"accession,accepted_at\n{APPLE},2024-02-01 00:00:00", "is midnight"),
        ("links", "cik,ticker\n1.07E+06,A", "may have lost digits"),
        ("membership", "ticker,start_date,end_date\nA,23406,", "from 1960, as SAS and Stata do"),
        ("membership", "ticker,start_date,end_date\nA,7/31/46,", "write the year with four digits"),
        ("events", "ticker,date\nA,45323.6875", "not a date with a time of day"),
        ("scored words", "word,score\ngain,1\nloss,#DIV/0!\nfall,-1", "'#DIV/0!' is not a number"),
        ("scored words", "word,score\ngain,NaN\nloss,-1", "row 2 has no category"),
        ("master dictionary", "Negative,Positive\n2009,0", "has no words"),
        ("prices", "ticker,date,close" + "".join(f"\nA,2024-03-{d:02},1" for d in (3, 4, 10, 17, 24)), "a day out"),
    ],
)
def test_what_cannot_be_told_is_named(tmp_path, reader, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(TapelineError, match=rf"t\.csv: .*{cause}"):
        READERS[reader][0](tmp_path / "t.csv")


def test_a_second_worksheet_of_the_same_table_is_not_dropped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for ticker in "AB":
            book.add_worksheet(ticker).write_column(0, 0, ["ticker", ticker])
    with pytest.raises(TapelineError, match="the worksheets 'A' and 'B' have the same header"):
        read_companies(tmp_path / "t.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_plain_lists(tmp_path, encoding):
    for text in ("# Société\r\nNA  # Nano Labs\r\n320193.0\r\n", "Name\tTicker\tCIK\r\nNano\tNA\t\r\nA\tA\t320193"):
        (tmp_path / "list.txt").write_bytes(text.encode(encoding))
        assert read_companies(tmp_path / "list.txt") == ([320193], ["NA"])
    (tmp_path / "list.txt").write_bytes("NA\nAAPL Apple Inc".encode(encoding))
    with pytest.raises(TapelineError, match="line 2 holds more than CIKs and tickers"):
        read_companies(tmp_path / "list.txt")
    (tmp_path / "negative.txt").write_bytes("naïve\r\n".encode(encoding))
    assert read_dictionaries({"d": tmp_path / "negative.txt"}).rows() == [("d", "negative", "naïve")]


def test_settings_saved_on_windows(tmp_path):
    def prices(written, encoding="utf-8-sig"):
        (path := tmp_path / "t.toml").write_bytes(f"[inputs]\r\nprices = {written}\r\n".encode(encoding))
        return validate(Settings, read_toml(path), path).inputs.prices

    assert prices('"données"') == (tmp_path / "données",)
    for written in (r'"C:\Users\prices"', r'"data\prices"', r'"data\new"'):
        with pytest.raises(TapelineError, match="Windows path, in 'single quotes'"):
            prices(written)
    with pytest.raises(TapelineError, match="save it as UTF-8"):
        prices('"données"', "cp1252")
