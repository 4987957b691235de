import numpy as np
import polars as pl
import pytest

from projects import make_project, query, update
from tapeline.accruals.fundamentals import read_fundamentals, scaled_panel
from tapeline.accruals.models import Panel, discretionary
from tapeline.errors import TapelineError
from tapeline.simulation.fundamentals import NORMAL, draw_fundamentals

FIRMS = draw_fundamentals(np.random.default_rng(0), {cik: ("2834", "2821", "7372")[cik % 3] for cik in range(90)})
COMPUSTAT = "gvkey,fyear,indfmt,sich,at,sale,rect,ppegt,ib,oancf\n"


def panel_of(tmp_path, text, least_firms=10):
    (tmp_path / "f.csv").write_text(text)
    return scaled_panel(read_fundamentals([tmp_path / "f.csv"]), least_firms)


@pytest.mark.parametrize("unit", [1, 1e6])
def test_both_models_agree_with_statsmodels_in_any_unit(tmp_path, unit):
    import statsmodels.api as sm

    rows = panel_of(tmp_path, FIRMS.with_columns(pl.col(pl.Float64) * unit).write_csv()).filter(
        pl.col("reason").is_null()
    )
    found = discretionary(Panel.of(rows), 0)
    for _, cell in rows.with_row_index().group_by("industry", "fiscal_year"):
        x = sm.add_constant(cell.select("revenue_change", pl.col("inverse_assets") * unit, "ppe").to_numpy())
        fit = sm.OLS(y := cell["total_accruals"].to_numpy(), x.copy()).fit()
        x[:, 1] -= cell["receivables_change"].to_numpy()
        assert found[cell["index"]] == pytest.approx(np.column_stack([fit.resid, y - x @ fit.params]), abs=1e-9)


def test_compustat_rows_are_scaled_by_the_year_before_and_gaps_are_not_bridged(tmp_path):
    text = COMPUSTAT + (
        "001004,2020,INDL,2834,200,100,20,50,9,9\n1004,2021,INDL,2834,400,150,30,80,30,10\n1004,2021,FS,2834,1,1,1,1,1,1\n"
        "1004.0,2023,INDL,2834,0,1,1,1,1,1\n1004,2024,INDL,2834,5,1,1,1,1,1\n1004,2025,INDL,2834,5,,1,1,1,1\n"
    )
    rows = panel_of(tmp_path, text)
    assert rows.row(1) == ("1004", 2021, "28", 0.1, 0.005, 0.25, 0.05, 0.4, "too few firms in the industry")
    reasons = ["no row for the year before", "no assets in the year before", "an amount is missing"]
    assert rows["reason"][2:].to_list() == reasons


def test_faulty_files_are_named(tmp_path):
    with pytest.raises(TapelineError, match=r"f\.csv: row 3 gives firm 1 other figures for 2020"):
        panel_of(tmp_path, COMPUSTAT + "1,2020,,1,1,1,1,1,1,1\n1,2020,,1,2,1,1,1,1,1\n")
    with pytest.raises(TapelineError, match="it needs total_accruals"):
        panel_of(tmp_path, "gvkey,fyear,at,sale,rect,ppegt,ib\n1,2020,1,1,1,1,1\n")


def test_planted_accruals_are_recovered_and_only_the_modified_model_keeps_revenue(tmp_path):
    project = make_project(tmp_path, '[accruals]\nfiles = "f.csv"\ndraws = 60\n', {"f.csv": FIRMS.write_csv()})
    update(project, "accruals_recovery")
    found = query(project.home, "SELECT firm::BIGINT AS cik, * FROM discretionary_accruals WHERE reason IS NULL")
    truth = found.join(FIRMS, on=["cik", "fiscal_year"])
    assert truth.select(pl.corr("modified_jones", "discretion")).item() > 0.9
    rows = {(row["channel"], row["model"]): row for row in query(project.home, "FROM accruals_recovery").to_dicts()}
    share = {cell: row["recovered_share"] for cell, row in rows.items()}
    assert 0.85 < share["expenses", "jones"] == pytest.approx(share["expenses", "modified_jones"], abs=0.02)
    assert share["revenue", "modified_jones"] - share["revenue", "jones"] == pytest.approx(NORMAL["revenue"], abs=0.05)
    assert rows["nothing", "jones"]["rejection_rate"] < 0.15 and rows["revenue", "jones"]["rejection_rate"] == 1

    update(make_project(tmp_path, '[accruals]\nfiles = "f.csv"\nleast_firms = 99\n'), "accruals_recovery")
    assert query(project.home, "FROM accruals_recovery").is_empty()


def test_a_compustat_export_gives_each_year_its_own_industry(tmp_path):
    (path := tmp_path / "funda.csv").write_text(
        "gvkey,fyear,at,sale,rect,ppegt,ib,oancf,sich,sic\n1,,,,,,,,,5080\n"
        "1,2019,9,8,1,5,2,1,2000,5080\n1,2020,9,8,1,5,2,1,,5080\n"
    )
    assert read_fundamentals([path]).select("fiscal_year", "industry").rows() == [(2019, "20"), (2020, "50")]
