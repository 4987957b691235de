import zipfile
from datetime import date

import pytest

from shared_data import DATA, needs_data
from tapeline.errors import TapelineError
from tapeline.market.factors import read_factors
from tapeline.market.spells import read_links, read_membership

THREE = (
    "Made up, for a test.\r\n\r\n,Mkt-RF,SMB,HML,RF\r\n20240102,  -0.70,  0.20, 0.80, 0.020\r\n\r\nCopyright 2024\r\n"
)
FIVE = "Made up.\n\n,Mkt-RF,SMB,HML,RMW,CMA,RF\n20240102, -0.71, 0.30, 0.80, 0.50, -99.99, 0.020\n"
MOMENTUM = "MOM is made up, too.\n\n,Mom   ,\n20240102,  1.50,\n"


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "given.csv").write_text(text)
        return [tmp_path / "given.csv"]

    return file


def test_a_folder_of_factor_files_as_published(tmp_path):
    (tmp_path / "5.CSV").write_text(FIVE)
    (tmp_path / "mom.csv").write_text(MOMENTUM)
    (tmp_path / "README.txt").write_text("Downloaded in January.")
    with zipfile.ZipFile(tmp_path / "three.zip", "w") as archive:
        archive.writestr("three.CSV", THREE)
    (row,) = read_factors([tmp_path]).to_dicts()
    assert row.pop("date") == date(2024, 1, 2)
    assert row == pytest.approx(
        {
            "mkt_rf": -0.007,
            "smb": 0.002,
            "hml": 0.008,
            "rf": 0.0002,
            "smb_5": 0.003,
            "rmw": 0.005,
            "cma": None,
            "mom": 0.015,
        }
    )


def test_the_five_factor_smb_does_not_stand_in_for_the_three_factor_one(file):
    assert read_factors(file(FIVE))["smb", "smb_5"].row(0) == (None, 0.003)


def test_fractions_from_wrds_stay_as_they_are(file):
    factors = read_factors(file("date,mktrf,smb,hml,rf,umd\n2024-01-02,-0.007,0.002,0.008,0.0002,0.015\n"))
    assert factors["mkt_rf", "rf", "mom"].row(0) == (-0.007, 0.0002, 0.015)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (THREE.replace("20240102", "202401"), "monthly"),
        (",Mom\n" + "".join(f"2024{month:02}01,1\n" for month in range(1, 8)), "not daily"),
        (MOMENTUM + "20240102,1,\n", "row 5, column 'date': '2024-01-02' is there twice"),
        ("date,close\n2024-01-02,1\n", "no factor column"),
    ],
)
def test_a_bad_factor_file_is_named(file, text, cause):
    with pytest.raises(TapelineError, match=rf"given\.csv: .*{cause}"):
        read_factors(file(text))


def test_membership_spells(file):
    spells = read_membership(
        file("Symbol,From,Thru\nBF.B,2001-01-02,2005-06-01\nBF.B,2010-01-04,\nNA,2020-01-02,present")
    )
    assert spells.rows() == [
        ("BF-B", date(2001, 1, 2), date(2005, 6, 1)),
        ("BF-B", date(2010, 1, 4), None),
        ("NA", date(2020, 1, 2), None),
    ]
    with pytest.raises(TapelineError, match=r"row 2, column 'end_date'.* before the start"):
        read_membership(file("ticker,start,end\nA,2020-01-02,2019-01-02"))
    with pytest.raises(TapelineError, match="no column 'end_date'"):  # a list of today's members is not a history
        read_membership(file("ticker,date added\nA,2020-01-02"))


def test_links_from_crsp_compustat(file):
    links = read_links(
        file(
            "gvkey,cik,LINKPRIM,LINKTYPE,LPERMNO,LINKDT,LINKENDDT\n"
            "1,0000000011,P,LU,10001,20000103,E\n"
            "1,0000000011,J,LC,10002,20000103,E\n"
            "2,0000000012,C,NU,10003,19900102,19991231\n"
            "3,,P,LC,10004,19900102,19991231\n"
        )
    )
    assert links.rows() == [(11, "10001", date(2000, 1, 3), None)]


def test_links_need_no_dates(file):
    assert read_links(file("CIK,Ticker\n1067983,brk.b\n")).rows() == [(1067983, "BRK-B", None, None)]
    with pytest.raises(TapelineError, match="no column 'ticker' or 'permno'"):
        read_links(file("cik,name\n1,A\n"))


@needs_data
def test_the_published_files():
    factors = read_factors([DATA / "market" / "factors"])
    day = factors.filter(date=date(2025, 5, 30))["mkt_rf", "smb", "smb_5", "rf", "cma"].row(0)
    assert day == pytest.approx((-0.0002, -0.004, -0.0038, 0.00018, -0.0076))
    assert factors["date"][0] == date(1926, 7, 1)
    spells = read_membership([DATA / "market" / "reference" / "sp500_ticker_start_end.csv"])
    assert 500 <= spells["end_date"].null_count() <= 505
    assert "BRK-B" in spells["ticker"]
