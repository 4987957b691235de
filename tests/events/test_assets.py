import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import stats

from projects import make_project, query, submission, update
from shared_data import DATA, needs_data
from tapeline.errors import TapelineError
from tapeline.events.api import event_study
from tapeline.events.event_list import read_event_list
from tapeline.graph.execute import run_node
from tapeline.graph.nodes import all_nodes
from tapeline.market.calendar import trading_days
from tapeline.report.blocks import DataTable, Notice
from tapeline.report.pages import event_study as page
from tapeline.report.pages import robustness as robustness_page
from tapeline.report.site import write_report
from tapeline.warehouse.tables.validation import PROBE_LABELS

RESULTS = (
    "reactions",
    "robustness_summary",
    "robustness_tone",
    "corrected_estimates",
    "class_profiles",
    "label_status",
)
INDEX = """accession,cik,ticker,form,items,filing_date,accepted_at,period
0000000001-23-000001,1,T0,8-K,2.02,2023-03-15,2023-03-15 16:30,2023-03-15
0000000001-23-000002,1,T0,8-K,2.02,2023-03-16,2023-03-16 08:00,2023-03-15
0000000001-23-000003,1,T0,8-K,5.02,2023-03-17,2023-03-17 08:00,2023-03-13
0000000002-23-000001,2,T1,8-K,5.02,2023-05-10,,2023-05-10
0000000003-23-000001,3,T2,8-K,"2.02,5.02",2023-06-07,2023-06-07 08:00,2023-06-07
0000000004-23-000001,4,GONE,8-K,8.01,2023-06-07,2023-06-07 08:00,2023-06-07
0000000005-23-000001,5,,8-K,8.01,2023-06-07,2023-06-07 08:00,2023-06-07
"""
OWN = "Symbol,Event Date,Group\nt3,2023-04-03,<b>\nT4,2023-04-08,<b>\nT5,2023-08-01,up\nT6,2023-09-01,UP\n"
SETTINGS = """
[inputs]
filing_index = "index.csv"
prices = "prices.csv"
[event_study]
windows = [[-1, 1], [0, 0]]
events = "own.csv"
"""


def report_of(project, folder):
    pages = [(m.PAGE, list(m.PAGE.blocks(project.warehouse, project.settings))) for m in (page, robustness_page)]
    write_report(folder, pages, simulated=False)
    return [block for _, blocks in pages for block in blocks]


@pytest.fixture(scope="module")
def project(tmp_path_factory, returns):
    files = {"index.csv": INDEX, "own.csv": OWN, "prices.csv": returns.write_csv()}
    project = make_project(tmp_path_factory.mktemp("study"), SETTINGS, files)
    update(project, *RESULTS)
    return project


def test_an_unknown_time_enters_only_windows_with_day_one(project):
    left_out = query(
        project.home, "SELECT accession[10], window_end, reason FROM car_exclusions WHERE model = 'market'"
    )
    assert sorted(left_out.rows()) == [
        ("2", 0, "time_unknown"),
        *(("4", end, "no_prices") for end in (0, 1)),
        *(("5", end, "no_security") for end in (0, 1)),
    ]


def test_each_events_circumstances(project):
    found = query(
        project.home,
        """SELECT day(day0), reason, other_events, is_near_earnings, is_filed_late, is_time_known FROM study_events
           WHERE study = 'filer-items' AND car IS NOT NULL ORDER BY event_id""",
    )
    assert found.rows() == [
        (16, None, 2, True, False, True),
        (16, "same_issuer_day", 2, True, False, True),
        (17, None, 2, True, True, True),
        (10, None, 0, False, False, False),
    ]


def test_each_check_changes_the_sample_that_it_says(project):
    found = query(project.home, "SELECT variant, events FROM robustness_summary WHERE study = 'filer-items'")
    assert {
        "Main study": 3,
        "Known time only": 2,
        "No other filing in the window": 1,
        "Day 0 by the filing date": 4,
        "Window [0, 0]": 2,
        "Multi-label item indicators": 5,
        "Masked labels": None,
    }.items() <= dict(found.rows()).items()


def test_a_list_in_the_settings_equals_the_same_list_in_python(project, returns, tmp_path):
    direct = event_study(pl.read_csv(OWN.encode()), returns, by="Group", windows=(-1, 1)).summary
    stored = query(
        project.home, "FROM car_tests WHERE study = 'event-list' AND test = 'adjusted_bmp' AND window_end = 1"
    )
    for column in ("mean_car", "p_value"):
        assert stored.sort("label")[column].to_list() == pytest.approx(direct[column].to_list())
    headlines = [
        block.title for block in report_of(project, tmp_path) if isinstance(block, DataTable) and block.headline
    ]
    assert headlines == ["Reaction by filer item", "Reaction by class in your list"]
    assert "<b>" not in (tmp_path / "event-study.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("forms", [("10-K", "8-K"), ("8-K", "10-K")])
def test_classes_are_compared_on_the_first_form_that_the_rubric_names(tmp_path, returns, forms):
    text = "<p>" + "Storms and floods have damaged our plants along the coast. " * 3 + "</p>"
    heading = {"10-K": "Item 1A. Risk Factors", "8-K": "Item 8.01 Other Events."}
    filed = dict(enumerate(["10-K", "10-K", "8-K", "8-K", "8-K"], 1))
    files = {
        f"f/{n}.txt": submission(
            f"000000000{n}-23-000001",
            cik=n,
            form=form,
            filed="20230315",
            accepted="20230315080000",
            body=f"<p><b>{heading[form]}</b></p>{text}",
        )
        for n, form in filed.items()
    }
    files["links.csv"] = "cik,ticker\n" + "".join(f"{n},T{n}\n" for n in filed)
    files["risk.toml"] = f"""
        name = "risk"
        title = "Risk"
        unit = "paragraph"
        sections = [{{ form = "10-Q" }}, {{ form = "{forms[0]}" }}, {{ form = "{forms[1]}" }}]
        [[dimensions]]
        name = "kind"
        question = "Which?"
        labels = [
            {{ name = "storm", definition = "Weather.", examples = ["Storms damaged our plants."] }},
            {{ name = "law", definition = "Rules.", examples = ["A new tax raises costs."] }},
        ]"""
    settings = '[inputs]\nfilings = "f"\nlinks = "links.csv"\nprices = "p.csv"\n[labelling]\nrubrics = "risk.toml"'
    project = make_project(tmp_path, settings, files | {"p.csv": returns.write_csv()})
    update(project, *RESULTS)
    cars = query(
        project.home,
        f"""SELECT car FROM cars JOIN filings USING (accession)
            WHERE model = 'market' AND window_end = 1 AND form = '{forms[0]}'""",
    )["car"]
    own = "study = 'risk' AND label = 'storm'"
    for rows in (
        f"reactions WHERE {own} AND specification = 'means' AND clustering = 'firm' AND outcome = 'car'",
        f"robustness_known_time WHERE {own} AND outcome = 'car'",
        f"robustness_masked WHERE {own} AND outcome = 'car'",
        f"corrected_estimates WHERE {own} AND method = 'naive' AND estimand = 'car'",
    ):
        assert query(project.home, f"SELECT estimate FROM {rows}").item() == pytest.approx(cars.mean()), rows
    assert len(query(project.home, "FROM study_events WHERE reason = 'other_form'")) == len(filed) - len(cars)
    report_of(project, tmp_path)
    assert f"only {forms[0]}s count" in (tmp_path / "event-study.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_another_vendors_labels_are_compared_on_the_units_that_it_labelled(tmp_path, returns):
    filings = {
        f"f/{n}.txt": submission(f"000000000{n}-23-000001", cik=n, filed="20230315", accepted="20230315080000")
        for n in range(1, 7)
    }
    index = "accession,cik,ticker\n" + "".join(f"000000000{n}-23-000001,{n},T{n}\n" for n in range(1, 7))
    settings = '[inputs]\nfilings = "f"\nfiling_index = "index.csv"\nprices = "prices.csv"'
    project = make_project(tmp_path, settings, filings | {"index.csv": index, "prices.csv": returns.write_csv()})
    update(project, "robustness_summary")
    events = query(project.home, "SELECT event_id, label, car FROM study_events WHERE study = 'event_type' ORDER BY 1")
    assert set(events["label"]) == {"earnings"}
    probed = events.head(4).select(
        rubric=pl.lit("event_type"),
        probe=pl.lit("other_vendor"),
        unit_id="event_id",
        dimension=pl.lit("event_type"),
        label=pl.Series(["earnings", "earnings", "other", "other"]),
        annotator=pl.lit("vendor"),
    )
    project.warehouse.replace(PROBE_LABELS, probed)
    [node] = (node for node in all_nodes(project.settings) if node.name == "robustness")
    run_node(node, project, None, None)
    found = query(project.home, "FROM robustness_other_vendor WHERE outcome = 'car' ORDER BY label")
    car = events["car"]
    assert found["estimate"].to_list() == pytest.approx([car[:2].mean(), car[2:4].mean()])
    assert found["baseline"].to_list() == [pytest.approx(car[:4].mean()), None]


@pytest.mark.slow
def test_filings_without_prices_get_a_reason_and_no_numbers(tmp_path):
    files = {f"f/{n}.txt": submission(f"0000000001-24-00000{n}", cik=n + 1) for n in range(10)}
    project = make_project(tmp_path, '[inputs]\nfilings = "f"', files)
    update(project, *RESULTS)
    notices = [block.text for block in report_of(project, tmp_path / "report") if isinstance(block, Notice)]
    assert "None of its 10 events has a CAR. Most often: It is linked to no security." in notices[0]
    assert query(project.home, "FROM reactions").is_empty()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker,when\nA,2023-01-03\n", "no column 'date'"),
        ("ticker,date,class\nA,2023-01-03,x\nB,2023-01-03,\n", "row 3 has no label"),
        ("ticker,date\nA,01/02/2023\n", "01/02/2023"),
        ("ticker,date,class\n" + "".join(f"A,2023-01-03,{n}\n" for n in range(51)), "51 classes are too many"),
    ],
)
def test_a_faulty_list_names_its_file(tmp_path, text, message):
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(TapelineError, match=rf"own\.csv.*{message}"):
        read_event_list(tmp_path / "own.csv", trading_days())


@pytest.mark.parametrize(
    "text",
    [
        "ticker,date,time\nA,2023-03-15,16:05\n",
        "ticker,date,accepted_at\nA,2023-03-15,2023-03-15 16:05\n",
        "ticker,public_at\nA,2023-03-15 4:05 PM\n",
    ],
)
def test_a_time_in_a_list_is_never_passed_over(tmp_path, text):
    (tmp_path / "own.csv").write_text(text)
    assert read_event_list(tmp_path / "own.csv", trading_days())["day0"].item() == date(2023, 3, 16)


@pytest.mark.slow
def test_the_demo_recovers_its_planted_effects(demo_home):
    truth = json.loads((demo_home / "simulated" / "truth.json").read_text())
    effects = truth["effects"]
    found = query(
        demo_home,
        """SELECT label, estimate, se, df FROM reactions
           WHERE study = 'filer-items' AND specification = 'means' AND clustering = 'firm' AND outcome = 'car'
           UNION ALL
           SELECT label, estimate, se, df FROM corrected_estimates
           WHERE study = 'event_type' AND estimand = 'car' AND method = 'corrected'""",
    ).drop_nulls()
    assert found.height == 2 * len(effects)
    for label, estimate, se, df in found.rows():  # Bonferroni: all eight intervals hold together 95% of the time
        assert abs(estimate - effects[label]["mean_car"]) < stats.t.isf(0.025 / found.height, df) * se, label

    sizes = query(
        demo_home, "FROM reactions WHERE study = 'event_type' AND outcome = 'excess_abs_car' ORDER BY estimate"
    )
    volatility = [effects[label]["volatility"] for label in sizes["label"]]
    assert (volatility[0], volatility[-1]) == (min(volatility), max(volatility))
    days = query(demo_home, "SELECT event_id, day0::VARCHAR FROM study_events WHERE study = 'filer-items'")
    assert all(truth["events"][accession]["day0"] == day0 for accession, day0 in days.rows())


@pytest.mark.slow
def test_the_demos_checks_find_the_same_effects(demo_home):
    # No simulated filing has two classes' items, so the indicators are the classes.
    items = query(demo_home, "FROM robustness_items WHERE baseline IS NOT NULL")
    assert items.height == 8 and items["estimate"].to_list() == pytest.approx(items["baseline"].to_list(), abs=1e-4)
    masked = query(demo_home, "FROM robustness_masked WHERE study = 'event_type'")
    assert masked.height == 8 and ((masked["estimate"] - masked["baseline"]).abs() < masked["se"]).all()


@pytest.mark.slow
@needs_data
def test_real_cars_equal_one_statsmodels_fit_per_event(real_home):
    default = "WHERE model = 'market' AND window_start = -1 AND window_end = 1"
    expected = pl.read_parquet(DATA / "expected/cars.parquet")
    both = expected.join(query(real_home, f"FROM cars {default}"), on="accession", validate="1:1")
    assert both.height >= 0.97 * expected.height
    assert (both["day0"] == both["day0_right"]).all()
    for name in ("car", "car_se"):
        np.testing.assert_allclose(both[f"{name}_right"], both[name], rtol=0, atol=1e-9)
    reasons = query(real_home, f"FROM car_exclusions {default}").join(expected, on="accession")["reason"]
    assert both.height + len(reasons) == expected.height
    assert set(reasons) == {"extreme_estimation_return", "extreme_event_return", "no_volume"}

    assert query(real_home, "FROM robustness_tone WHERE study = 'event_type' AND se > 0").height == 8

    agreement = "SELECT estimate FROM {} WHERE study = 'filer-items' AND label = 'agreement' AND outcome = 'abs_car'"
    assert query(real_home, agreement.format("reactions") + " AND specification = 'means'")["estimate"].max() < 0.05
    assert query(real_home, agreement.format("robustness_unscreened")).item() > 0.4
