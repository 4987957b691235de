"""The README's commands, run as written."""

import re

import numpy as np
import polars as pl
import pytest
from fake_edgar import dated
from manual.pages import README, ROOT, follow, section

from projects import query
from tapeline.market.calendar import trading_days


def test_its_make_targets_exist():
    named = set(re.findall(r"(?:`|^ {4})make ([\w-]+)", README.read_text(encoding="utf-8"), re.M))
    assert {"demo", "test"} <= named <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M))


@pytest.mark.slow
def test_the_first_screen_goes_from_edgar_to_a_report(sec, tmp_path):
    """The fixture makes a loopback server EDGAR's mirror, and with a mirror no prices are downloaded."""
    sec.tickers = {"AAPL": 1, "MSFT": 2}
    sec.release(dated(1, "20230301"), dated(2, "20240301"), dated(3, "20250303", cik=2))
    report = follow(README.read_text(encoding="utf-8").split("\n## ")[0], tmp_path)
    assert (tmp_path / report.strip()).is_file()
    assert query(tmp_path / "tapeline-home", "FROM labels ORDER BY 3")["fiscal_year"].to_list() == [2024, 2025]


@pytest.mark.slow
def test_with_your_own_files(tmp_path):
    (tmp_path / "filings").mkdir()
    (tmp_path / "filings" / "one.txt").write_text(dated(1, "20240301"))
    (tmp_path / "10-K.htm").write_text(
        "<html><p>FORM 10-K</p><p><b>Item 1A. Risk Factors</b></p><p>Demand may fall.</p></html>"
    )
    (tmp_path / "texts.csv").write_text("id,text\nmine,Our Chief Financial Officer resigned today.\n")
    days, rng = trading_days().filter(pl.col("date").dt.year().is_in([2023, 2024]))["date"], np.random.default_rng(0)
    pl.concat(
        pl.DataFrame({"ticker": ticker, "cik": cik, "date": days, "ret": rng.normal(0, 0.01, len(days))})
        for ticker, cik in (("ONE", 1), ("SPY", 2))
    ).write_csv(tmp_path / "prices.csv")

    printed = follow(section(README, "With your own files"), tmp_path)
    assert all(text in printed for text in ("Demand may fall.", "mine,executive_change", "shape: (3, "))
    [filing] = pl.read_csv(tmp_path / "panel.csv").to_dicts()
    assert (filing["event_type"], filing["day0"]) == ("earnings", "2024-03-04") and filing["car"] is not None
