import csv
import gzip
import io
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tapeline.errors import TapelineError
from tapeline.tabular import sheet
from tapeline.tabular.read import Field, read_table, refuse_rows, require_values

FIELDS = [
    Field("ticker", "text", aliases=("symbol",)),
    Field("filing_date", "date"),
    Field("close", "number"),
    Field("cik", "text"),
    Field("company", "text"),
]
CLEAN = 'ticker,filing_date,close,cik,company\nNA,2024-01-02,1234.5,007,"Société, SA"\nB,2024-01-15,-0.25,12,Beta\n'
EXPECTED = pl.DataFrame(
    {
        "ticker": ["NA", "B"],
        "filing_date": [date(2024, 1, 2), date(2024, 1, 15)],
        "close": [1234.5, -0.25],
        "cik": ["007", "12"],
        "company": ["Société, SA", "Beta"],
    }
)
GERMAN = "Symbol;Filing Date;CLOSE ;cik;company\nNA;02.01.2024;1.234,5;007;Société, SA\nB;15.01.2024;-0,25;12;Beta\n"


@pytest.fixture
def read(tmp_path):
    def read(content, fields=FIELDS, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, fields, **options)

    return read


@pytest.fixture
def column(read):
    def column(kind, *cells, separator=",", **options):
        text = f"id{separator}x\n" + "".join(f'{i}{separator}"{cell}"\n' for i, cell in enumerate(cells))
        return read(text, [Field("id", "text"), Field("x", kind)], **options)["x"].to_list()

    return column


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN,
        CLEAN + "Total,,1234.25,,\n",
        "```csv\n" + CLEAN + "```\n",
        GERMAN.replace(";", "\t"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n ,, \n"),
        CLEAN.replace("Beta", "Beta,"),
        CLEAN.replace('007,"', ' 007, "'),
        'Prices, "as of today\nticker,NA\n\n' + CLEAN,
        CLEAN.replace("\nB", "\nticker,filing_date,close,cik,company\nB"),
        CLEAN.replace("\nB", "\n\ufeffticker,filing_date,close,cik,company\nB\u200b") + "\x1a",
        CLEAN.replace("filing_date", '"Filing\nDate"'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert_frame_equal(read(content).drop("row"), EXPECTED)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    table = read(
        'Title\n\nid,text\n1,"two\nlines"\n\n2,5" disk\n3,8" disk', [Field("id", "text"), Field("text", "text")]
    )
    assert table.rows() == [("1", "two\nlines", 4), ("2", '5" disk', 6), ("3", '8" disk', 7)]


def test_absent_optional_columns_are_null_and_typed(read):
    table = read("a\n1\n", [Field("a", "integer"), Field("at", "instant", required=False)])
    assert table.schema == {"a": pl.Int64, "at": pl.Datetime("us", "UTC"), "row": pl.Int64}
    assert table.rows() == [(1, None, 2)]
    assert read("a\n", [Field("a", "date")]).schema == {"a": pl.Date, "row": pl.Int64}


def test_parquet_and_zip(tmp_path):
    EXPECTED.write_parquet(tmp_path / "a[1].parquet")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.CSV", CLEAN)
    for name in ("a[1].parquet", "a.zip"):
        assert_frame_equal(read_table(tmp_path / name, FIELDS).drop("row"), EXPECTED)


def test_parquet_columns_of_other_types(tmp_path):
    stored = {"cik": [320193.0, float("nan")], "day": [20240131, None], "items": [["2.02", "9.01"], None]}
    pl.DataFrame(stored | {"at": [datetime.fromisoformat("2024-07-01 16:00")] * 2}).write_parquet(
        tmp_path / "a.parquet"
    )
    fields = [Field("cik", "text"), Field("day", "date"), Field("items", "text"), Field("at", "instant")]
    at = datetime(2024, 7, 1, 20, tzinfo=UTC)
    assert read_table(tmp_path / "a.parquet", fields).rows() == [
        ("320193", date(2024, 1, 31), "2.02,9.01", at, 1),
        (None, None, None, at, 2),
    ]
    with pytest.raises(TapelineError, match="cannot be read as number"):
        read_table(tmp_path / "a.parquet", [Field("at", "number")])


def test_a_workbook_keeps_every_digit_and_finds_its_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        data = book.add_worksheet("Data")
        data.write_row(2, 1, [field.name for field in FIELDS])
        data.write_row(3, 1, ["NA", date(2024, 1, 2), 0.000123456789012, "007", "A"])
        data.write_row(5, 1, ["B", "15 Jan 2024", 1.234, 12, "B"])
    assert read_table(tmp_path / "a.xlsx", FIELDS).rows() == [
        ("NA", date(2024, 1, 2), 0.000123456789012, "007", "A", 4),
        ("B", date(2024, 1, 15), 1.234, "12", "B", 6),
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-01-31", "2024/1/31", "20240131", "1/31/2024", "31/01/24", "31.01.2024", "31 Jan 2024", "31JAN2024"),
        *("31-Jan-24", "January 31st, 2024", "Wed, 31 Jan 2024", "45322", "2024-01-31T00:00:00.000Z"),
        *("2024-01-31 23:00:00-05:00", "1/31/2024 0:00"),
    ],
)
def test_date_spellings(column, spelling):
    assert column("date", spelling, "") == [date(2024, 1, 31), None]


def test_day_and_month_are_never_guessed(column, read):
    with pytest.raises(TapelineError, match="row 3, column 'x': '01/02/2024' could be month/day or day/month"):
        column("date", "01/01/2024", "01/02/2024")
    with pytest.raises(TapelineError, match="'13/01/2024' puts the day first, but other"):
        column("date", "01/13/2024", "13/01/2024")
    with pytest.raises(TapelineError, match="is not a date"):
        column("date", "13/01/2024", date_order="mdy")
    assert column("date", "01/02/2024", date_order="dmy") == [date(2024, 2, 1)]
    assert column("date", "01/02/2024", "01/13/2024")[0] == date(2024, 1, 2)
    assert read("a,b\n01/02/2024,25/02/2024", [Field("a", "date"), Field("b", "date")])["a"][0] == date(2024, 2, 1)


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-07-15T20:05:00Z", "2024-07-15 16:05", "2024-07-15T16:05:00.000-04:00", "2024-07-16 01:35:00+0530"),
        *(
            "7/15/2024 4:05 PM",
            "20240715160500",
            "2024-07-15 20:05:00 UTC",
            "15JUL2024:16:05:00",
            "2024-07-15 20:05+00",
        ),
    ],
)
def test_instant_spellings(column, spelling):
    assert column("instant", spelling, "NaT") == [datetime(2024, 7, 15, 20, 5, tzinfo=UTC), None]


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[("$1,234.50", 1234.5), ("(12.5)", -12.5), ("12.5-", -12.5), ("\u22121e-3", -0.001), ("1\u00a0234,5", 1234.5)],
        *[
            ("1,234", 1234),
            ("1 234", 1234),
            ("1.234", 1.234),
            ("0,125", 0.125),
            ("2.5%", 0.025),
            ("n/a", None),
            ("NaN", None),
        ],
    ],
)
def test_number_spellings(column, cell, number):
    assert column("number", cell) == [number]


def test_a_decimal_mark_needs_evidence_in_a_semicolon_file(column, read):
    with pytest.raises(TapelineError, match="could hold a decimal mark or a thousands mark"):
        column("number", "1.234", separator=";")
    assert column("number", "1.234", "0.5", separator=";") == [1.234, 0.5]
    assert read("a;b\n1.234;0,5", [Field("a", "integer"), Field("b", "number")]).row(0) == (1234, 0.5, 2)


def test_integers_and_booleans(column):
    assert column("integer", "0000320193", "12.0", "1,000") == [320193, 12, 1000]
    assert column("integer", str(2**62 + 1)) == [2**62 + 1]
    assert column("boolean", "TRUE", "no", "1", "") == [True, False, True, None]


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        *[("number", "about 3"), ("number", "inf"), ("number", "#DIV/0!"), ("number", "1,2,3"), ("integer", "1.5")],
        *[
            ("date", "2024-02-30"),
            ("date", "2024"),
            ("date", "202401"),
            ("boolean", "maybe"),
            ("instant", "2024-01-31"),
        ],
        *[("instant", "2024-01-31 25:00"), ("instant", "2024-11-03 01:30"), ("instant", "2024-01-31 10:00 PST")],
    ],
)
def test_a_bad_cell_is_named(column, kind, cell):
    with pytest.raises(TapelineError) as error:
        column(kind, "", cell)
    assert f"table [1].csv: row 3, column 'x': '{cell}' " in str(error.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (CLEAN.replace("close", "last"), "no column 'close'; its header has 'ticker'"),
        (CLEAN.replace("Beta", "Beta, Inc"), "row 3 has 6 cells"),
        (CLEAN.replace("Beta", '"Beta'), "row 3: a quoted cell"),
        (CLEAN.replace("company", "company,Close"), "2 columns are headed 'close'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (bytes(range(256)), "table"),
    ],
)
def test_a_bad_file_is_named_in_one_line(read, content, cause):
    with pytest.raises(TapelineError, match=cause) as error:
        read(content)
    assert "table [1].csv" in str(error.value)
    assert "\n" not in str(error.value)


def test_size_is_limited_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_BYTES", 2**20)
    with pytest.raises(TapelineError, match="larger than"):
        read(gzip.compress(b"a\n" * 2**20))


def test_callers_can_point_at_a_row(read):
    table = read(CLEAN.replace("Beta", ""))
    with pytest.raises(TapelineError, match="f: row 3 has no company"):
        require_values("f", table, ["ticker", "company"])
    with pytest.raises(TapelineError, match=r"f: row 3, column 'close': '-0\.25' is negative"):
        refuse_rows("f", table, pl.col("close") < 0, "close", "is negative")


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(["", "1", "2.5", '"3"', " 4", "5 "]), max_size=4), max_size=5))
def test_short_and_long_rows_agree_with_the_csv_module(tmp_path_factory, rows):
    text = "".join(",".join(row) + "\n" for row in rows)
    path = tmp_path_factory.getbasetemp() / "ragged.csv"
    path.write_text("a,b,c\n" + text)
    fields = [Field(name, "number") for name in "abc"]
    records = [[float(cell) if cell else None for cell in row] + [None] * 4 for row in csv.reader(io.StringIO(text))]
    if any(record[3] for record in records):
        with pytest.raises(TapelineError, match="cells but the header has 3"):
            read_table(path, fields)
    else:
        expected = [(*record[:3], row) for row, record in enumerate(records, 2) if any(record)]
        assert read_table(path, fields).rows() == expected


def test_dates_that_a_spreadsheet_swapped_on_opening_are_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "mm/dd/yyyy"}) as book:
        book.add_worksheet().write_column(0, 0, ["day", date(2024, 12, 1), "13/01/2024"])
    with pytest.raises(TapelineError, match="row 3, column 'day': '13/01/2024' is text among date cells"):
        read_table(tmp_path / "a.xlsx", [Field("day", "date")])
