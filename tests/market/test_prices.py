import json
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared_data import DATA, needs_data
from tapeline.errors import TapelineError
from tapeline.market.calendar import trading_days
from tapeline.market.price_layouts import FIELDS, read_price_files
from tapeline.market.prices import read_prices
from tapeline.market.symbols import spell_ticker, ticker_in_file_name
from tapeline.tabular.alike import read_together


@pytest.fixture
def read(tmp_path):
    def read(*texts, name="prices.csv"):
        paths = [tmp_path / str(number) / name for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        return read_prices(paths, trading_days()["date"])

    return read


def returns(prices):
    """By security and day of the month."""
    return {(s, day.day): round(ret, 9) for s, day, ret in prices["security", "date", "ret"].drop_nulls().rows()}


def test_returns_come_from_adjusted_closes_on_consecutive_trading_days(read):
    prices = read(
        "Symbol,Date,Close,Adj Close\n"
        "brk.b,2024-01-16,55,11\n"  # a split, after a weekend and a holiday
        "BRK/B,2024-01-12,100,10\n"
        "BRK-B,2024-01-13,100,10\n"  # a Saturday, filled forward
        "BRK-B,2024-01-17,null,null\n"
        "BRK-B,2024-01-18,60,12\n"
        "BRK-B,2024-01-19,0,0\n"
        "BRK-B,2024-01-22,60,12\n"
        "NA,2024-01-23,5,5\n"
        "NA,2024-01-24,4,4\n"
    )
    assert returns(prices) == {("BRK-B", 16): 0.1, ("NA", 24): -0.2}


@settings(max_examples=25)
@given(st.dictionaries(st.integers(0, 7), st.floats(0.01, 1e4), min_size=1), st.randoms(use_true_random=False))
def test_any_order_and_any_gaps(tmp_path_factory, closes, random):
    days = trading_days()["date"]
    rows = [f"{days[11000 + day]},{close!r}" for day, close in closes.items()]
    random.shuffle(rows)
    path = tmp_path_factory.getbasetemp() / "ABC.csv"
    path.write_text("\n".join(["date,close", *rows]))
    found = dict(read_prices([path], days, closes_are_adjusted=True)["date", "ret"].drop_nulls().rows())
    assert found == {days[11000 + day]: closes[day] / closes[day - 1] - 1 for day in closes if day - 1 in closes}


def test_legacy_crsp(read):
    prices = read(
        "PERMNO,date,TICKER,SHRCLS,DLRET,BIDLO,ASKHI,PRC,VOL,RET,vwretd\n"
        "10001,20240102,AAA,,,9,11,10,100,C,0.01\n"
        "10001,20240103,AAA,,,-10,-12,-11,0,0.1,0.02\n"
        "10001,20240103,AAA,,,-10,-12,-11,0,0.1,0.02\n"
        "10001,20240104,AAA,,,,,0,-99,-99.0,0.03\n"
        "10001,20240105,AAB,,,,,12,100,0.0909,0.04\n"  # runs from the 3rd
        "10001,20240108,AAB,,-0.5,,,6.6,100,0.1,0.05\n"  # a 2-for-1 split, then delisted
        "10002,20240102,BBB,A,,,,5,100,0.25,0.01\n"
        "10002,20240103,BBB,A,S,,,5,100,B,0.02\n"
        "10002,20240104,,,-1,,,,,,0.03\n"
    )
    stocks = prices.filter(pl.col("security") != "VWRETD")
    assert returns(stocks) == {("10001", 3): 0.1, ("10001", 8): -0.45, ("10002", 2): 0.25, ("10002", 4): -1}
    assert stocks["close", "low", "high", "volume"].rows()[1:3] == [(11, 10, 12, 0), (None, None, None, None)]
    assert stocks.filter("is_delisting")["date"].dt.day().to_list() == [8, 4]
    assert prices.filter(security="VWRETD")["ret"].to_list() == [0.01, 0.02, 0.03, 0.04, 0.05]


def test_legacy_delisting_returns_in_a_file_of_their_own(read):
    daily = "permno,date,prc,ret\n1,2024-01-04,10,0\n1,2024-01-05,11,0.1\n2,2024-01-05,3,0.2\n"
    delistings = "permno,dlstdt,dlstcd,dlret\n1,2024-01-05,552,-0.3\n2,2024-01-06,231,0.05\n3,2024-01-05,100,\n"
    expected = {("1", 4): 0, ("1", 5): -0.23, ("2", 5): 0.2, ("2", 8): 0.05}
    assert returns(read(daily, delistings)) == returns(read(delistings, daily)) == expected


def test_ciz_already_holds_the_delisting_return(read):
    prices = read(
        "PERMNO,DlyCalDt,Ticker,DlyDelFlg,DlyPrc,DlyPrcFlg,DlyRet,DlyRetMissFlg,DlyVol\n"
        "7,2024-01-02,AAA,N,10,TR,,NS,1\n"
        "7,2024-01-03,AAA,N,11,BA,0.1,NA,0\n"
        "7,2024-01-04,,Y,0,DA,-1,NA,\n"
    )
    assert returns(prices) == {("7", 3): 0.1, ("7", 4): -1}
    assert prices["is_delisting"].to_list() == [False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2024-01-02,10,4,1,1\n2024-01-03,11,5,1,1\n",
        "Ticker,A,A,B,B\nPrice,Open,Close,Open,Close\nDate,,,,\n2024-01-02,1,10,1,4\n2024-01-03,1,11,1,5\n",
        "Date,A,B\n2024-01-02,10,4\n2024-01-03,11,5\n",
        "date,a,b,notes\n2024-01-02,10,4,\n2024-01-03,11,5,checked\n",
        "Date;My remarks;A;B\n2024-01-02;split 2 for 1;10,0;4\n2024-01-03;;11,0;5\n",
        "<TICKER>,<PER>,<DATE>,<CLOSE>\nA.US,D,20240102,10\nA.US,D,20240103,11\nB.US,D,20240102,4\nB.US,D,20240103,5\n",
        "ticker;date;return\nA;2024-01-03;0,1\nB;2024-01-03;25%\n",
    ],
)
def test_layouts_with_several_securities(read, text):
    assert returns(read(text)) == {("A", 3): 0.1, ("B", 3): 0.25}


def test_a_column_per_ticker_may_include_tickers_that_are_also_headings(read):
    prices = read("Date,LOW,OPEN,SPY\n2024-01-02,10,4,1\n2024-01-03,11,5,1\n")
    assert returns(prices) == {("LOW", 3): 0.1, ("OPEN", 3): 0.25, ("SPY", 3): 0}


def test_a_chart_saved_during_the_session_loses_its_last_bar(read):
    opens = [1704205800, 1704292200, 1704378600]
    session = {"regular": {"start": opens[2], "end": opens[2] + 23400}}
    meta = {"symbol": "A", "regularMarketTime": opens[2] + 60, "currentTradingPeriod": session}
    chart = {"meta": meta, "timestamp": opens, "indicators": {"quote": [{"close": [10, 11.0, 30]}]}}
    assert returns(read(json.dumps({"chart": {"result": [chart]}}), name="x.json")) == {("A", 3): 0.1}


def test_two_files_are_never_spliced(read):
    old = "date,close\n2024-01-02,100\n2024-01-03,110\n"
    agreeing = "date,close\n2024-01-03,110\n2024-01-04,121\n"
    assert returns(read(agreeing, old, name="A.csv")) == {("A", 3): 0.1, ("A", 4): 0.1}
    after_a_split = "date,close\n2024-01-04,60.5\n2024-01-05,72.6\n"
    assert returns(read(old, after_a_split, name="A.csv")) == {("A", 3): 0.1, ("A", 5): 0.2}
    with pytest.raises(TapelineError, match=r"0/A\.csv and .*1/A\.csv disagree about A on 2024-01-03"):
        read(old, "date,close\n2024-01-03,55\n2024-01-04,60.5\n", name="A.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,close\n2024-01-02,1\n", "which security is this"),
        ("ticker,date,open\nA,2024-01-02,1\n", "no column 'close'"),
        ("ticker,close\nA,1\n", "no column 'date'"),
        ("ticker,date,close\nA,2024-01-02,1\n,2024-01-03,1\n", "row 3 has no ticker"),
        ("ticker,date,close\nA,2024-01-02,1\nA,2024-01-02,2\n", "rows 2 and 3 give different values for A"),
        ("permno,date,prc\n1,2024-01-02,1\n", "not adjusted for splits"),
        ("ticker,date,ret\nA,2024-01-02,-2.5\n", "not in percent"),
        ("ticker,date,ret\n" + "".join(f"A,2024-01-{day:02},0.7\n" for day in range(2, 30)), "not in percent"),
        ("ticker,date,ret\n" + "".join(f"A,2024-{month:02}-10,0.01\n" for month in range(1, 13)), "needs daily data"),
        ("Date,A\n2024-01-02,-0.01\n", "holds returns"),
        ("date,value\n2024-01-02,1\n", "no column 'close'"),
        ("Date,Kurs,Umsatz\n2024-01-02,1,1\n", "no column 'close'"),
        ("date,open,high,low\n2024-01-02,1,1,1\n", "no column 'close'"),
        ("DATE,TICKER,PX\n2024-01-02,A,1\n", "no column 'close'"),
        ("date\n2024-01-02\n", "no column 'close'"),
        ("Date,A,S&P 500\n2024-01-02,1,1\n", "'S&P 500' is not a ticker"),
        ("Date,A,B\n2024-01-02,1,1\n2024-01-03,1,halted\n", "'price of B': 'halted'"),
    ],
)
def test_a_bad_price_file_is_named(read, text, cause):
    with pytest.raises(TapelineError, match=rf"prices\.csv: .*{cause}"):
        read(text)


@pytest.mark.parametrize("text", ["", "{", "{}", "[1]", '{"chart": {"result": null}}', '[{"date": "2024-01-02"}]'])
def test_bad_json_is_named(read, text):
    with pytest.raises(TapelineError, match=r"A\.json: "):
        read(text, name="A.json")


@pytest.mark.parametrize(
    ("name", "ticker"),
    [
        *[("aapl.csv", "AAPL"), ("AAPL (1).CSV", "AAPL"), ("brk-b.us.txt", "BRK-B"), ("BRK.B.csv.gz", "BRK-B")],
        *[("BRK_B.csv", "BRK-B"), ("stooq_t_us_d.csv", "T"), ("MSFT_2020-2024_daily.xlsx", "MSFT"), ("NA.csv", "NA")],
        *[("ALL.csv", "ALL"), ("all.us.txt", "ALL"), ("IBM-prices.csv", "IBM"), ("^GSPC.csv", "^GSPC")],
    ],
)
def test_the_ticker_in_a_file_name(tmp_path, name, ticker):
    assert ticker_in_file_name(tmp_path / name) == ticker


def test_class_shares_have_one_spelling():
    assert {spell_ticker(ticker) for ticker in ("BRK.B", "brk/b", " BRK B", "brk-b.us")} == {"BRK-B"}


@needs_data
@pytest.mark.parametrize(
    ("name", "security", "rows"),
    [
        ("nasdaq_AAPL.csv", "AAPL", 299),
        ("stooq_aapl_us_d.csv", "AAPL", 873),
        ("yahoo_chart_AAPL.json", "AAPL", 127),
        ("yahoo_download_AAPL.csv", "AAPL", 297),
        ("yfinance_autoadjust_SPY.csv", "SPY", 255),
        ("yfinance_multiheader_AAPL.csv", "AAPL", 10),
        ("tiingo_GOOGL.csv", "GOOGL", 10),
        ("tiingo_GOOGL.json", "GOOGL", 10),
    ],
)
def test_real_layouts_agree_with_yahoo(name, security, rows):
    prices = read_prices([DATA / "market" / "layouts" / name], trading_days()["date"])
    assert (prices["security"].unique().to_list(), prices.height, prices["ret"].null_count()) == ([security], rows, 1)
    yahoo = pl.scan_parquet(DATA / "market" / "prices.parquet").filter(ticker=security).sort("date")
    both = prices.join(yahoo.select("date", expected=pl.col("adj_close").pct_change()).collect(), on="date")
    errors = (both["ret"] - both["expected"]).abs()
    assert errors.median() < 5e-5
    assert errors.max() < 3e-3  # Nasdaq's closes leave out dividends
    assert prices["date"].min() > date(2018, 1, 1)


@pytest.mark.parametrize(("close", "move"), [(50.5, "-50%"), (68, "-32%"), (990, r"\+890%")])
def test_a_jump_in_closes_alone_is_refused_as_a_possible_split(read, close, move):
    with pytest.raises(
        TapelineError, match=f"AAA.csv: the close of AAA moves {move} on 2024-01-03, which may be a split"
    ):
        read(f"Date,Close\n2024-01-02,100\n2024-01-03,{close}\n", name="AAA.csv")


@pytest.mark.parametrize(
    ("header", "vouched"),
    [("Adj Close,Volume", False), ("Close,Stock Splits", False), ("Close/Last,Volume", False), ("Close,Volume", True)],
)
def test_a_crash_in_closes_that_are_known_to_be_adjusted_is_kept(tmp_path, header, vouched):
    (path := tmp_path / "AAA.csv").write_text(f"Date,{header}\n2024-01-02,100,0\n2024-01-03,50,0\n")
    assert returns(read_prices([path], trading_days()["date"], closes_are_adjusted=vouched)) == {("AAA", 3): -0.5}


@pytest.mark.parametrize("odd", ["", "\n", "Total,,9\n", "A,1/13/2024,1\n", 'A,2024-01-04,"1,5"\n'])
def test_files_read_together_give_what_each_gives_alone(tmp_path, odd):
    bodies = ["A,2024-01-02,1\nA,2024-01-03,2\n" + odd, "", "NA,2024-01-02,1.234\n\nNA,2024-01-03,", "C,2024-01-03,5"]
    paths = [tmp_path / f"{number}.csv" for number in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_text("ticker,date,adj_close\n" + body)
    assert (read_together(paths, FIELDS) is not None) == (odd.strip() == "")
    together = [file.table.rows() for file in read_price_files(paths)]
    assert together == [file.table.rows() for path in paths for file in read_price_files([path])]


def test_one_file_does_not_settle_the_order_of_anothers_dates(read):
    with pytest.raises(TapelineError, match=r"1/A\.csv: row 2.*could be month/day or day/month"):
        read("date,close\n1/16/2024,1\n", "date,close\n1/2/2024,1\n", name="A.csv")
