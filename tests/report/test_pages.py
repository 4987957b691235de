"""What the pages say of a few rows that are put in by hand."""

import pytest
from matplotlib.figure import Figure
from report.rows import insert

from projects import make_project
from tapeline.disclosure.threats import threat_tables
from tapeline.packet.contents import kept_back
from tapeline.report.blocks import Bullets, Chart, DataTable, Text
from tapeline.report.cells import cell
from tapeline.report.pages import event_study, lawsuits, measures, peers, sample
from tapeline.warehouse.tables.event_study import FILER_ITEMS
from tapeline.warehouse.tables.lawsuits import LAWSUIT_SECTORS


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path, "")
    with project.warehouse.kept_open():
        yield project


def blocks(page, project, kind):
    return [block for block in page.blocks(project.warehouse, project.settings) if isinstance(block, kind)]


def table(page, project, name):
    return next(block for block in blocks(page, project, DataTable) if block.name == name)


def limits(page, project):
    return " ".join(blocks(page, project, Bullets)[-1].items)


def found(project, threat):
    [market] = threat_tables(project.warehouse, project.settings)
    return market.rows.filter(market.rows["threat"].str.starts_with(threat))["found"].item()


@pytest.fixture
def events(project):
    """Two 8-Ks of one issuer-day, one on its own, one without prices and one without a class."""
    fates = {"a": (None, 1), "b": ("same_issuer_day", 1), "c": (None, 0), "d": ("no_prices", 0)}
    for name, (reason, others) in fates.items():
        insert(project, "study_events", study="mood", event_id=name, reason=reason, other_events=others)
        insert(project, "study_events", study=FILER_ITEMS, dimension="class", event_id=name, reason="no_date")
    for name in "abcde":
        insert(project, "filings", accession=name, form_family="8-K")
    return project


def test_the_event_study_and_the_threats_count_the_same_events(events):
    assert "Of 2 counted events, 1 have another" in limits(event_study, events)
    assert found(events, "Other news").startswith("1 of 2 events have another")
    assert found(events, "Only survivors").startswith("1 of 4 classified events have no CAR")
    assert table(event_study, events, "events").notes.endswith("have no class by filer item: 1.")


def test_reruns_of_a_study_with_nothing_significant_are_no_evidence_of_robustness(events):
    def rerun(study, position, significant, kept, verdict="same"):
        verdicts = {"car_verdict": verdict, "abs_car_verdict": "same"}
        counts = {"significant": significant, "still_significant": kept}
        key = {"study": study, "position": position, "source": "robustness_models", "variant": "Raw"}
        insert(events, "robustness_summary", **key, **verdicts, **counts)

    rerun(FILER_ITEMS, 1, 0, 0, "reversed")
    assert "No mean CAR of these studies is significant" in found(events, "The model of returns")
    assert "reversed for the filers' item numbers (Raw)" in found(events, "The model of returns")
    rerun("mood", 1, 2, 2)
    rerun("mood", 2, 2, 1)
    assert "stops being so in 1 of 2 reruns" in found(events, "The model of returns")


def test_a_filing_with_no_date_is_not_said_to_be_placed_by_it(project):
    for name, day in (("a", "2024-01-02"), ("b", None), ("c", None)):
        insert(project, "filings", accession=name, filing_date=day)
    said = limits(sample, project)
    assert "may be a day off: 1." in said and "no triage score: 2." in said


def test_a_peers_industry_is_its_issuers_where_the_filing_states_none(project):
    for cik, stated, known in ((1, None, "7372"), (2, "7370", "2000"), (3, None, None)):
        insert(project, "filings", accession=str(cik), cik=cik, sic=stated)
        insert(project, "issuers", cik=cik, sic=known)
    for cik, peer in ((1, 2), (2, 1), (3, 1)):
        insert(project, "text_peers", accession=str(cik), cik=cik, peer_accession=str(peer), peer_cik=peer, rank=1)
    assert "2 have a SIC code on both sides, and in 2 of those" in blocks(peers, project, Text)[-1].text


def test_the_slopes_are_charted_in_points_and_the_sample_opens_its_filings(project):
    measure = {"rubric": "cyber", "dimension": "specificity", "estimand": "score", "label": "all"}
    insert(project, "filing_measures", **measure, accession="a", value=2)
    for name in "ab":
        insert(project, "filings", accession=name, form_family="10-K")
    for outcome, estimate in (("car", 0.01), ("abs_car", 0.5)):
        fit = {"estimate": estimate, "ci_low": estimate - 0.02, "ci_high": estimate + 0.02}
        insert(project, "measure_slopes", **measure, **fit, form="10-K", controls="none", outcome=outcome)
    [chart] = blocks(measures, project, Chart)
    chart.draw(figure := Figure())
    points, lines = figure.axes[0].collections
    assert points.get_offsets().tolist() == [[1, 0]]
    assert lines.get_segments()[0][:, 0].tolist() == pytest.approx([-1, 3])
    flow = table(measures, project, "measured-cyber-10-k")
    listings = map(flow.columns[1].listing, flow.rows.to_dicts())
    assert [project.warehouse.read(one.query, **one.values)["accession"].item() for one in listings] == ["a", "b"]


def test_a_sector_shows_its_amounts_and_opens_its_filings_and_a_packet_keeps_the_amounts_back(project):
    for case, (sector, reason) in enumerate([("Services", None), ("SERVICES", None), (None, None), (None, "open")]):
        insert(project, "lawsuits", case_id=case, sector=sector, reason=reason, filings=1)
        insert(project, "lawsuit_filings", case_id=case, accession=str(case))
    paid = {"amounts": 1, "total_settlement_usd": 40_000, "largest_settlement_usd": 40_000}
    insert(project, "lawsuit_sectors", sector="not given", filings=1)
    insert(project, "lawsuit_sectors", sector="services", filings=2, **paid)
    insert(project, "lawsuit_sectors", sector="all sectors", is_total=True, filings=3, **paid)
    sectors = table(lawsuits, project, "lawsuit_sectors")
    rows, columns = sectors.rows.to_dicts(), {column.title: column for column in sectors.columns}
    assert [cell(columns["Largest, $m"], row) for row in rows] == ["–", "0.04", "0.04"]
    listings = map(columns["Filings"].listing, rows)
    listed = [sorted(project.warehouse.read(one.query, **one.values)["accession"]) for one in listings]
    assert listed == [["2"], ["0", "1"], ["0", "1", "2"]]
    assert {*kept_back(["lawsuits"])["lawsuit_sectors"]} == {n for n in LAWSUIT_SECTORS.names if n.endswith("_usd")}
