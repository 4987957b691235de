"""The packet of a small study: a panel of LLMs on a loopback server, a rubric of its own, secrets and hostile text."""

import csv
import json
import shutil
import socket
from datetime import UTC, datetime

import polars as pl
import pytest
from llm.study import CLASSES
from llm.test_commands import toml
from llm.vendors import KEY, KEYS, Vendors, first_label_named
from packet.packets import change_log, change_table, cover_tracks, files_with, rewrite_hashes, stata

from projects import command, make_project, query, submission, update
from tapeline.errors import TapelineError
from tapeline.graph.instance import run_lock
from tapeline.packet.export import export
from tapeline.packet.manifest import digests
from tapeline.packet.verify import verify
from tapeline.project import open_project
from tapeline.warehouse.tables.gold import CORRECTIONS

pytestmark = pytest.mark.slow

IDENTITY, REVIEWER, TOKEN = "Zoë Ngata z.ngata@uni.example", "second_reader_@college.example", "t0ken-in-a-url"
FORMULA, SCRIPT = '=HYPERLINK("x")', "<script>alert(1)</script>"
FIRST, WEIGHTS = "0000000001-24-000000", "/srv/secret-place/small.gguf"
RUBRIC = f"""
# Ask {IDENTITY} before changing this.
name = "mood"
title = "{SCRIPT}"
unit = "paragraph"
sections = [{{ form = "8-K" }}]
[[dimensions]]
name = "mood"
question = "Which?"
labels = [
    {{ name = '{FORMULA}', definition = "Results.", examples = ["The report is about earnings this quarter."] }},
    {{ name = "{SCRIPT}", definition = "Others.", examples = ["The report is about an agreement with a lender."] }},
]
"""


def filing(n):
    body = (
        f"<p><b>Item 8.01 Other Events.</b></p><p>Report number {n} is about {CLASSES[n % 4]}, and it goes on for long "
        "enough to be a paragraph of its own in the tables that hold the text.</p>"
    )
    return submission(f"0000000001-24-{n:06d}", body=body, company=[FORMULA, "@SUM(1)"][n % 2])


def gemini_dissents(asked):
    is_wrong = asked.vendor == "gemini" and not asked.is_judge and "number 1 " in asked.text
    return {"event_type": "other"} if is_wrong else first_label_named(asked)


@pytest.fixture(scope="module")
def server():
    with Vendors() as vendors, pytest.MonkeyPatch.context() as patch:
        for name, value in (KEYS | {"NO_PROXY": "127.0.0.1"}).items():
            patch.setenv(name, value)
        vendors.labels = gemini_dissents
        yield vendors


@pytest.fixture(scope="module")
def project(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("private-folder")
    seats = {"annotators": ["anthropic", "gemini"], "judges": ["anthropic", "openai", "local"]}
    panel = {role: [server.annotator(name, batch=False) for name in names] for role, names in seats.items()}
    settings = f"""
        [inputs]
        filings = "filings"
        breaches = "breaches.csv"
        [edgar]
        identity = "{IDENTITY}"
        url = "{server.url}/{TOKEN}"
        [disclosure]
        other_ai_use = "Ask {REVIEWER} or {IDENTITY}."
        [market]
        source = "none"
        [triage]
        sql_features = "feature.sql"
        [gold]
        llm_probes = "masked"
        [labelling]
        rubrics = ["event_type", "mood.toml"]
        llm_rubrics = "event_type"
        budget_usd = 10
        annotators = {toml(panel["annotators"])}
        judges = {toml(panel["judges"])}"""
    files = {f"filings/{n}.txt": filing(n) for n in range(6)} | {"filings/empty.txt": "", "mood.toml": RUBRIC}
    files["breaches.csv"] = "org_name,reported_date\nExample Corp,2024-05-01\n"
    project = make_project(
        folder, settings, files | {"feature.sql": "SELECT accession, 1 AS x FROM {{ ref('events') }}"}
    )
    project.remember()
    update(project, "labels")
    said = f"{IDENTITY} with {KEY} may not use {server.url}/v1?key={TOKEN}; see /var/secret-place/log.txt"
    log = project.home / "audit" / "calls.jsonl"
    failed = json.loads(log.read_text().splitlines()[0]) | {"call_id": "failed-0", "outcome": "error", "labels": []}
    with log.open("a") as file:
        file.write(json.dumps(failed | {"detail": said, "raw": {"error": {"message": said}}}) + "\n")
        # A pilot of a local model that went by the path of its weights.
        local = next(line for line in map(json.loads, log.read_text().splitlines()) if line["model"] == "small")
        pilot = {"call_id": "pilot-0", "annotator": f"local/{WEIGHTS}", "model": WEIGHTS}
        file.write(json.dumps(local | pilot | {"raw": local["raw"] | {"model": WEIGHTS}}) + "\n")
    [unit] = query(project.home, "FROM label_units WHERE unit_id LIKE '%-000005'").to_dicts()
    correction = {"dimension": "event_type", "label": "other", "reviewer": REVIEWER, "corrected_at": datetime.now(UTC)}
    with project.warehouse.transaction() as transaction:
        transaction.append(CORRECTIONS, CORRECTIONS.frame([unit | correction]))
    update(project)
    return project


@pytest.fixture(scope="module")
def exported(project, tmp_path_factory):
    export(project, out := tmp_path_factory.mktemp("out") / "it's a [packet]", ["breaches"])
    return out


@pytest.fixture
def packet(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "packet")


@pytest.fixture
def offline(monkeypatch):
    """The keys stay set. Every connection is refused, and noted."""
    tried = []

    def refuse(_, address):
        tried.append(address)
        raise OSError("offline")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not tried


def test_it_verifies_offline_and_is_left_as_it_was(exported, offline):
    before = digests(exported)
    done = verify(exported)
    assert done.faults == []
    assert {"llm_calls", "annotations", "consensus", "labels", "probe_labels", "event_classes"} <= {*done.recomputed}
    assert "breach_notices" in done.recomputed and (exported / "inputs/breaches/1/breaches.csv").exists()
    assert "judged" in pl.read_parquet(exported / "tables" / "labels.parquet", glob=False)["agreement"]
    assert done.given["triage_features"].endswith("sql_features")
    assert digests(exported) == before


def test_no_key_address_or_local_path_is_in_it(project, packet, server):
    assert query(project.home, f"FROM llm_calls WHERE contains(detail, '{TOKEN}')").height == 1
    assert query(project.home, "FROM rejects WHERE contains(source, 'private-folder')").height == 1
    secrets = KEY, TOKEN, "Ngata", "z.ngata", "uni.example", "college.example", server.url, "secret-place"
    assert "mood" in (packet / "disclosure.md").read_text()
    assert files_with(packet, *secrets, "private-folder", str(project.home.parents[1])) == set()
    assert (
        pl.read_parquet(packet / "tables" / "rejects.parquet")["source"].item() == "inputs/filings/1/filings/empty.txt"
    )


def test_a_model_in_use_that_is_named_by_a_path_is_refused(tmp_path, server):
    seats = toml([server.annotator("local", WEIGHTS)])
    with pytest.raises(TapelineError, match="named by a local path"):
        export(make_project(tmp_path, f"[labelling]\nannotators = {seats}\n"), tmp_path / "packet")


def test_formulas_and_scripts_stay_text(packet):
    cells = {
        cell for path in packet.glob("csv/*") for row in csv.reader(path.open(encoding="utf-8-sig")) for cell in row
    }
    assert {f"'{FORMULA}", "'@SUM(1)", SCRIPT} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    assert {FORMULA, "@SUM(1)"} == set(stata(packet, "filings")["company"])
    assert not [name for _, name in files_with(packet, "<script") if name.endswith((".tex", ".ipynb", "README.md"))]


def test_a_changed_label_is_named_though_the_hashes_match(packet, offline):
    """One label is changed where people read it, and another in every table that it passes through."""
    fifth = FIRST[:-1] + "4"
    change_table(packet, "labels", pl.col("unit_id") == FIRST, label="other")
    for name in ("annotator_labels", "consensus", "labels", "study_labels"):
        change_table(packet, name, pl.col("unit_id") == fifth, label="other")
    cover_tracks(packet)
    faults = verify(packet).faults
    for table, unit in (("labels", FIRST), ("consensus", fifth)):
        key = f"[rubric='event_type', unit_id='{unit}', dimension='event_type']"
        assert f"{table} {key} label: 'other' in the packet, 'earnings' in the recomputation" in faults


def test_labels_come_from_the_raw_replies_and_the_local_model(packet, offline):
    def relabel(lines):
        lines[0]["labels"][0]["label"] = "forged"
        return lines

    change_log(packet, relabel)
    change_table(packet, "annotations", pl.col("rubric") == "mood", label=SCRIPT)
    cover_tracks(packet)
    faults = verify(packet).faults
    assert [fault for fault in faults if fault.startswith("audit/calls.jsonl [line=1,") and "forged" in fault]
    assert [fault for fault in faults if fault.startswith("annotations") and f"{FORMULA!r} in the recomp" in fault]


def test_answers_that_the_log_lacks_are_not_asked_for(packet, server, offline):
    settings = packet / "tapeline.toml"
    settings.write_text(settings.read_text().replace("https://withheld.invalid", server.url))
    settings.write_text(settings.read_text().replace('"http://localhost"', f'"{server.url}/v1"'))
    change_log(packet, lambda lines: [line for line in lines if not line["annotator"].startswith("local")][:-6])
    rewrite_hashes(packet)
    assert [fault for fault in verify(packet).faults if fault.endswith("the row is only in the packet")]


def test_the_command_names_missing_extra_and_changed_files_and_their_cells(packet):
    (packet / "README.md").unlink()
    (packet / "notes.txt").write_text("Added later.")
    (packet / ".DS_Store").write_text("")
    labels = packet / "csv" / "labels.csv"
    labels.write_text(labels.read_text().replace(",earnings,", ",other,", 1))
    rows = stata(packet, "consensus")
    rows.loc[0, "label"] = "agreement"
    rows.to_stata(packet / "stata" / "consensus.dta", write_index=False, version=118)
    table = packet / "latex" / "filings.tex"
    table.write_text(table.read_text().replace("& 6", "& 7", 1))
    done = command("verify", packet)
    assert done.returncode == 1 and done.stdout.endswith("NOT VERIFIED.\n"), done.stderr
    for said in [
        "'README.md' is missing",
        "'notes.txt' is not in the manifest",
        "'csv/labels.csv' has changed",
        f"unit_id='{FIRST}', dimension='event_type'] label: 'other' in the packet, 'earnings' in",
        "label: 'agreement' in the packet, 'earnings' in",
        "latex/filings.tex [line=",
    ]:
        assert said in done.stdout
    assert ".DS_Store" not in done.stdout


def test_the_manifest_cannot_say_otherwise_than_the_settings_whether_data_are_simulated(packet):
    manifest = packet / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"simulated": false', '"simulated": true'))
    assert verify(packet).faults == ["the manifest and the settings disagree on whether the data are simulated"]


def test_a_packet_cannot_point_outside_itself(packet, tmp_path):
    (outside := tmp_path / "outside.toml").write_text(RUBRIC)
    settings, manifest = packet / "tapeline.toml", packet / "manifest.json"
    settings.write_text(settings.read_text().replace("rubrics/mood.toml", str(outside)))
    rewrite_hashes(packet)
    [fault] = verify(packet).faults
    assert "is not a place for it inside the packet" in fault
    (packet / "tables" / "link.parquet").symlink_to(outside)
    with pytest.raises(TapelineError, match="holds only plain files"):
        verify(packet)
    manifest.write_text(manifest.read_text().replace("inputs/sql_features", "inputs/../.."))
    with pytest.raises(TapelineError, match="not a path inside the packet"):
        verify(packet)


def test_export_refuses_a_used_folder_a_running_home_and_a_stale_one(project, tmp_path):
    (mine := tmp_path / "thesis.tex").write_text("mine")
    for out in (tmp_path, mine):
        with pytest.raises(TapelineError, match="already holds something"):
            export(project, out)
    with run_lock(project.home, "test"), pytest.raises(TapelineError, match="a run is under way"):
        export(project, tmp_path / "out")
    changed = open_project(project.home, project.config, {"event_study": {"windows": [[0, 1]]}})
    with pytest.raises(TapelineError, match=r"out of date or incomplete, first in cars"):
        export(changed, tmp_path / "out")
    with pytest.raises(TapelineError, match="did you mean 'prices'"):
        export(project, tmp_path / "out", ["price"])
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
