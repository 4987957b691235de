"""`tapeline label`, `classify --llm` and the sensor, on a project of six filings."""

import csv
import io
import json

import dagster as dg
import pytest
from llm.study import CLASSES
from llm.vendors import KEY

from projects import command, make_project, query, submission, update
from tapeline.graph.factory import EVERYTHING, build_definitions
from tapeline.graph.run import year_tags
from tapeline.llm.dispatch import has_open_dispatches

pytestmark = pytest.mark.slow


def filing(n, year=2024):
    body = (
        f"<p><b>Item 8.01 Other Events.</b></p><p>Report number {n} is about {CLASSES[n % 4]}, and it goes on for long "
        "enough to be a paragraph of its own in the tables that hold the text.</p>"
    )
    return submission(f"0000000001-24-{n:06d}", filed=f"{year}0301", accepted=f"{year}0301163000", body=body)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(part)}" for key, part in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture
def project(study, tmp_path):
    keys = "\n".join(f"{key} = {toml(value)}" for key, value in study.use_panel().settings.items())
    files = {f"filings/{n}.txt": filing(n, 2024 if n < 4 else 2022) for n in range(6)}
    project = make_project(tmp_path, f'[inputs]\nfilings = "filings"\n[labelling]\n{keys}', files)
    project.remember()
    update(project, "label_units")
    return project


def label(project, *options):
    return command("label", "event_type", "--home", project.home, *options)


def test_a_dry_run_then_a_pilot_then_the_rest(project, server):
    dry = label(project, "--dry-run")
    assert dry.returncode == 0, dry.stderr
    for shown in ("What kind of event", "Report number", "6 filings, of which 6", "claude-opus-5-6", "Budget: $10.00"):
        assert shown in dry.stdout
    assert not server.steps

    rows = list(csv.DictReader(io.StringIO(label(project, "--pilot", 2).stdout)))
    assert [row["event_type"] in row["text"] for row in rows] == [True, True]
    assert (server.steps["call"], server.steps["create"]) == (4, 0)

    server.faults["poll"] = [403]  # so that there is something to wait for
    done = label(project, "--wait")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "event_type: 6 consensus"), done.stderr
    assert sorted(server.billed.values()) == [1] * 12
    labels = query(project.home, "SELECT label FROM labels ORDER BY unit_id")["label"].to_list()
    assert labels == [CLASSES[n % 4] for n in range(6)]
    assert update(project, "labels") == []
    assert not [path for path in project.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert not any("Item 8.01" in asked.text for asked in server.asked)


def test_the_sensor_collects_batches_and_carries_on_only_the_years_that_were_asked_for(project, server):
    server.are_batches_held = True
    sent = label(project, "--years", "2024")
    assert (sent.returncode, "8 requests are in open batches" in sent.stderr) == (3, True)
    assert query(project.home, "FROM labels").is_empty()

    definitions = build_definitions(project)

    def tick():
        context = dg.build_sensor_context(definitions=definitions)
        return definitions.resolve_sensor_def("llm_batches").evaluate_tick(context)

    assert tick().skip_message == "2 batches are still open."
    server.are_batches_held = False
    [request] = tick().run_requests
    wanted = [dg.AssetKey(name) for name in ("annotator_labels", "consensus", "labels")]
    assert definitions.resolve_job_def(EVERYTHING).execute_in_process(tags=request.tags, asset_selection=wanted).success
    assert query(project.home, "SELECT fiscal_year, agreement FROM labels").rows() == [(2024, "consensus")] * 4
    assert (tick().skip_message, server.billed.total()) == ("No batch is open.", 8)


@pytest.mark.parametrize(("fate", "follow_ups"), [("ok", ["event_type"]), ("missing", [])])
def test_a_probes_batch_starts_no_other_rubric_and_no_endless_retries(project, study, server, fate, follow_ups):
    update(project, "labels")
    study.home, server.are_batches_held, server.fate = project.home, True, lambda asked: fate
    study.label(variant="repeat")
    server.are_batches_held = False
    definitions = build_definitions(project)
    tick = definitions.resolve_sensor_def("llm_batches").evaluate_tick(dg.build_sensor_context(definitions=definitions))
    assert not has_open_dispatches(project.home)
    assert [request.tags.get("tapeline/rubric") for request in tick.run_requests] == follow_ups


def test_a_run_for_a_new_filing_calls_directly(project, server):
    job = build_definitions(project).resolve_job_def(EVERYTHING)
    tags = year_tags([2024]) | {"tapeline/direct": "true"}
    wanted = [dg.AssetKey("annotator_labels"), dg.AssetKey("consensus")]
    assert job.execute_in_process(tags=tags, asset_selection=wanted).success
    assert (server.steps["call"], server.steps["create"]) == (8, 0)
    roles = query(project.home, "SELECT role, count(*) FROM annotator_labels GROUP BY role ORDER BY role").rows()
    assert roles == [("annotator", 8), ("local", 4)]


def test_classify_spends_only_when_told_to(project, server, tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n01,It is about agreement.\n02,\n")
    assert command("classify", "event_type", "texts.csv", cwd=tmp_path).returncode == 0
    assert not server.steps
    done = command("classify", "event_type", "texts.csv", "--llm", "--home", project.home, cwd=tmp_path)
    assert (done.stdout, server.steps["call"]) == ("id,event_type\n01,agreement\n02,\n", 2)
