from datetime import date

import polars as pl
import pytest

from projects import make_project, query, update
from shared_data import DATA, needs_data
from tapeline.errors import TapelineError
from tapeline.warehouse.tables.edgar import ISSUER_TICKERS

YEARS = list(range(2015, 2026))


def index(*filings):
    """Each filing is "cik,ticker,filing_date,accepted_at"; its accession ends in its position."""
    rows = [f"0000000001-24-{number:06},8-K,{filing}\n" for number, filing in enumerate(filings)]
    return "accession,form,cik,ticker,filing_date,accepted_at\n" + "".join(rows)


def closes(**spans):
    return "ticker,date,close\n" + "".join(f"{ticker},{day},10\n" for ticker, days in spans.items() for day in days)


def project_with(folder, extra="", **files):
    inputs = "".join(f'{key} = "{key}.csv"\n' for key in files)
    return make_project(folder, f"[inputs]\n{inputs}{extra}", {f"{key}.csv": text for key, text in files.items()})


def securities(project):
    update(project, "events", years=YEARS)
    return query(project.home, "SELECT security FROM events ORDER BY accession")["security"].to_list()


@pytest.mark.slow
def test_with_no_prices_everything_runs(tmp_path):
    project = project_with(tmp_path, filing_index=index("1,,2024-03-01,2024-03-01 16:30", "2,brk.b,2024-03-01,"))
    update(project, "events", "returns", "market_returns", "membership", years=YEARS)
    assert query(project.home, "SELECT security, is_time_known, day0, entry_date FROM events ORDER BY cik").rows() == [
        (None, True, date(2024, 3, 4), date(2024, 3, 4)),
        ("BRK-B", False, date(2024, 3, 1), date(2024, 3, 4)),
    ]
    for table in ("prices", "returns", "market_returns", "factors", "membership", "market_downloads"):
        assert query(project.home, f"FROM {table}").is_empty()


def test_the_rule_that_picks_a_security(tmp_path):
    always = ["2015-01-02", "2024-12-30", "2024-12-31"]
    picks = {
        "1,OLD,2020-03-02,": "NEW",  # the vendor files its history under the later ticker
        "1,NEW,2023-03-01,": "NEW",
        "1,,2016-03-01,": "NEW",
        "2,TWOA,2020-03-02,": "TWOA",
        "2,TWO,2020-03-02,": "TWO",
        "2,N/A,2020-03-02,": "TWO",
        "3,T,2016-03-01,": None,  # T's prices are those of issuer 4, which was filing at the time
        "4,,2015-03-02,": "T",
        "4,T,2018-03-01,": "T",
        "5,DIS,2017-03-01,": "DIS",  # issuer 6 is its successor
        "6,DIS,2019-03-01,": "DIS",
        "7,TWO,2020-03-02,": "MINE",
        "7,TWO,2022-03-01,": None,
        "8,,2020-03-02,": "EDGR",
        "9,COR,2020-03-02,": None,  # EDGAR now lists COR for another issuer
        ",DIS,2020-03-02,": "DIS",
        ",,2020-03-02,": None,
    }
    project = project_with(
        tmp_path,
        filing_index=index(*picks),
        prices=closes(OLD=["2024-06-03"], NEW=always, TWO=always, TWOA=always, T=always, DIS=always),
        links="cik,ticker,start_date,end_date\n7,MINE,2019-01-01,2021-12-31\n",
    )
    seen = date(2025, 1, 2)
    listed = [(8, "EDGR", 0, seen, seen), (8, "E-PA", 1, seen, seen), (99, "COR", 0, seen, seen)]
    update(project, "stated_tickers", years=YEARS)
    project.warehouse.replace(ISSUER_TICKERS, ISSUER_TICKERS.frame(listed))
    assert dict(zip(picks, securities(project), strict=True)) == picks


@pytest.mark.slow
def test_tickers_lead_to_the_permno_of_their_day(tmp_path):
    spans = [(1, "AAA", "", 2016, 2017), (2, "AAA", "", 2020, 2021), (1, "NEW", "", 2018, 2021)]
    spans += [(3, "BRK", "A", 2016, 2021), (4, "BRK", "B", 2016, 2021)]
    rows = [
        f"{permno},{ticker},{share_class},{day},10,0\n"
        for permno, ticker, share_class, first, last in spans
        for day in (f"{first}-02-12", f"{last}-11-29", f"{last}-11-30")
    ]
    picks = {
        "1,AAA,2016-06-01,": "1",
        "1,,2020-06-01,": "1",
        "2,AAA,2020-06-01,": "2",
        "3,BRK.B,2020-06-01,": "4",
        "9,,2020-06-01,": "3",
    }
    prices = "permno,ticker,shrcls,date,prc,ret\n" + "".join(rows)
    project = project_with(tmp_path, filing_index=index(*picks), prices=prices, links="cik,permno\n9,3\n")
    assert dict(zip(picks, securities(project), strict=True)) == picks


@pytest.mark.slow
def test_returns_hold_no_price_levels_and_survive_a_split(tmp_path):
    prices = (
        "ticker,date,open,high,low,close,adj_close,volume\n"
        "SPY,2024-01-02,99,101,98,100,25,10\n"
        "SPY,2024-01-03,51,56,45,55,27.5,20\n"
    )
    project = project_with(tmp_path, prices=prices)
    update(project, "returns", "market_returns")
    row = query(project.home, "SELECT ret, overnight_ret, high_low_range, dollar_volume FROM returns").row(0)
    assert row == pytest.approx((0.1, 0.02, 0.2, 1100))
    assert query(project.home, "SELECT ret, overnight_ret FROM market_returns").row(0) == pytest.approx((0.1, 0.02))


@pytest.mark.slow
def test_the_benchmark(tmp_path):
    files = {"prices": closes(A=["2024-01-02", "2024-01-03"]), "factors": ",Mkt-RF,RF\n20240103,-0.70,0.02\n"}
    with pytest.raises(TapelineError, match=r"\[market\] benchmark is 'SPY', but the prices hold no returns"):
        update(project_with(tmp_path, **files), "market_returns")
    project = project_with(tmp_path, '[market]\nbenchmark = "fama-french"', **files)
    update(project, "market_returns")
    assert query(project.home, "SELECT ret FROM market_returns").item() == pytest.approx(-0.0068)


@pytest.mark.slow
@needs_data
def test_the_expected_cars_follow_from_events_and_returns(real_home):
    cars = query(
        real_home,
        """WITH days AS (SELECT date, row_number() OVER (ORDER BY date) AS n FROM trading_days),
        windows AS (
            SELECT accession, day0, days.n - zero.n AS t, returns.ret AS y, market_returns.ret AS x
            FROM events JOIN days AS zero ON zero.date = day0 JOIN days ON days.n BETWEEN zero.n - 120 AND zero.n + 1
            JOIN returns ON returns.security = events.security AND returns.date = days.date
            JOIN market_returns ON market_returns.date = days.date)
        SELECT accession, day0, sum(y) FILTER (t >= -1) - 3 * regr_intercept(y, x) FILTER (t <= -11)
            - regr_slope(y, x) FILTER (t <= -11) * sum(x) FILTER (t >= -1) AS found
        FROM windows GROUP BY ALL""",
    )
    expected = pl.read_parquet(DATA / "expected" / "cars.parquet").join(cars, on=["accession", "day0"], how="left")
    assert ((expected["car"] - expected["found"]).abs() < 1e-9).fill_null(False).mean() >= 0.97
