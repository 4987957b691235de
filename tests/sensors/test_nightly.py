"""The nightly run, with a loopback price vendor and a clock of the test's own."""

from datetime import UTC, date, datetime, timedelta

import dagster as dg
import numpy as np
import polars as pl
import pytest
from market.test_downloads import server  # noqa: F401
from sensors.test_new_filings import QUIET

from projects import make_project, query, submission
from tapeline.graph.factory import build_definitions
from tapeline.graph.nodes import upstream_of
from tapeline.graph.run import year_tags
from tapeline.market.calendar import trading_days


@pytest.mark.slow
def test_new_prices_complete_a_car_whose_window_was_open(server, tmp_path, monkeypatch):  # noqa: F811
    days = trading_days().filter(pl.col("date").is_between(date(2023, 11, 1), date(2024, 6, 28)))["date"].to_list()
    day0, rng = days.index(date(2024, 6, 4)), np.random.default_rng(0)
    market = rng.normal(0, 0.01, len(days))
    own = 1.2 * market + rng.normal(0, 0.01, len(days))
    server.opens = [datetime(day.year, day.month, day.day, 14, 30, tzinfo=UTC) for day in days]
    server.closes = {name: (50 * np.cumprod(1 + r)).tolist() for name, r in {"AAA": own, "SPY": market}.items()}
    settings = f"""
        inputs = {{filings = "a.txt", links = "links.csv"}}
        market = {{source = "tiingo", benchmark = "SPY", tiingo_url = "{server.url}", factors_url = "{server.url}"}}"""
    filing = submission("0000000001-24-000001", filed="20240603", accepted="20240603163000")
    project = make_project(tmp_path, settings, {"a.txt": filing, "links.csv": "cik,ticker\n1,AAA\n"})
    nightly = build_definitions(project).resolve_job_def("nightly")
    wanted = [dg.AssetKey(name) for node in upstream_of(["cars"]) for name in node.assets]

    def night_after(day):
        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return server.opens[day] + timedelta(hours=17)  # 03:30 in New York

        monkeypatch.setattr("tapeline.resources.prices.datetime", Clock)
        nightly.execute_in_process(QUIET, asset_selection=wanted, tags=year_tags([2024]))
        rows = "SELECT window_end, {} FROM {} WHERE model = 'market'"
        cars, waiting = rows.format("car", "cars"), rows.format("reason", "car_exclusions")
        return dict(query(project.home, cars).rows()), dict(query(project.home, waiting).rows())

    assert night_after(day0) == ({}, dict.fromkeys([1, 3, 5], "window_open"))
    cars, waiting = night_after(day0 + 1)
    fit = np.polyfit(market[day0 - 120 : day0 - 10], own[day0 - 120 : day0 - 10], 1)
    assert cars == pytest.approx({1: (own - np.polyval(fit, market))[day0 - 1 : day0 + 2].sum()})
    assert waiting == dict.fromkeys([3, 5], "window_open")
