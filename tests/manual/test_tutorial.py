"""The tutorial, run as written."""

import re

import polars as pl
import pytest
from manual.pages import TUTORIAL, follow

from projects import command, query
from tapeline.simulation.climate import PLANTED_SLOPE


@pytest.mark.slow
def test_the_tutorial_ends_in_the_tables_that_it_promises(tmp_path):
    text, home = TUTORIAL.read_text(encoding="utf-8"), tmp_path / "tapeline-home"
    follow(text, tmp_path)
    assert query(home, "SELECT status FROM label_status")["status"].to_list() == ["validated"] * 2
    named = re.findall(r"^\| `([\w-]+)` \|", text, re.M)
    assert len(named) == 5
    assert all((home / "report" / "tables" / f"{name}.{kind}").exists() for name in named for kind in ("csv", "tex"))

    slopes = pl.read_csv(home / "report" / "tables" / "slopes-climate_risk-10-k.csv")
    for label, planted in {"physical": PLANTED_SLOPE, "transition": 0}.items():
        row = slopes.filter(label=label).row(0, named=True)
        assert row["car_none_ci_low"] < planted < row["car_none_ci_high"]
        printed = re.findall(r"−?\d\.\d\d", re.search(rf"^\| risk: {label} .*", text, re.M)[0])
        found = [
            row[f"car_{controls}_{of}"] for controls in ("none", "size_industry_year") for of in ("estimate", "se")
        ]
        assert [float(n.replace("−", "-")) / 100 for n in printed] == pytest.approx(found, abs=1e-4)

    panel = pl.read_csv(tmp_path / "climate.csv")
    assert panel.height == len(list((tmp_path / "filings").iterdir()))
    assert panel.filter(units=0)["risk_physical_share"].unique().to_list() == [0]
    x, y = panel.select("risk_physical_share", "car").drop_nulls()
    assert pl.cov(x, y, eager=True).item() / x.std() == pytest.approx(slopes["car_none_estimate"][0])


def test_the_example_replaces_no_file(tmp_path):
    (tmp_path / "prices.csv").write_text("mine")
    done = command("init", "--example", cwd=tmp_path)
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["prices.csv"])
    assert "prices.csv exists already" in done.stderr
