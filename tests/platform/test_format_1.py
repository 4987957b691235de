"""A home that Tapeline 0.1.0 stored opens, whole, and runs. A change that fails here needs a migration."""

import gzip
import json
import shutil

import duckdb
import pytest
from llm.vendors import Batch
from small_study import FORMAT_1, small_study

from projects import query
from tapeline.graph.run import materialize
from tapeline.instruments.rubric import load_rubric
from tapeline.llm.dispatch import open_dispatches
from tapeline.project import open_project
from tapeline.training.trained import find_student
from tapeline.warehouse.schema import registry

TABLES = (FORMAT_1 / "tables.sql").read_text(encoding="utf-8")
RECORDS = [table.name for table in registry().values() if table.is_history and f" {table.name} (" in TABLES]


def restore(home, rows):
    (home / "store").mkdir(parents=True)
    with duckdb.connect(home / "store" / "live.duckdb") as connection:
        connection.execute(f"BEGIN; {TABLES} {rows} COMMIT")


def lost(home, stored, tables):
    """How many of each table's stored rows the home lacks."""
    with duckdb.connect() as both:
        both.execute(f"ATTACH '{stored}' AS stored (READ_ONLY); ATTACH '{home}/warehouse.duckdb' AS now (READ_ONLY)")
        counts = {}
        for name in tables:
            columns = ", ".join(f'"{column}"' for column in both.sql(f"FROM stored.{name}").columns)
            counts[name] = len(both.sql(f"FROM stored.{name} EXCEPT ALL SELECT {columns} FROM now.{name}"))
    return {name: count for name, count in counts.items() if count}


def test_its_tables_open_with_the_columns_that_the_code_declares(tmp_path):
    listed = "INSERT INTO meta.revisions SELECT table_name, 0 FROM duckdb_tables() WHERE schema_name = 'main';"
    restore(tmp_path, f"INSERT INTO meta.format VALUES (1); {listed}")
    found = query(
        tmp_path,
        """SELECT table_name, string_agg(format('"{}" {}', column_name, data_type), ', ' ORDER BY column_index)
           FROM duckdb_columns() WHERE schema_name = 'main' AND NOT internal GROUP BY 1""",
    )
    definitions = {name: text.replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ") for name, text in found.rows()}
    assert definitions == {name: table.definition for name, table in registry().items()}


@pytest.mark.slow
def test_it_opens_whole_and_runs_without_paying_or_downloading_again(tmp_path):
    with small_study(tmp_path) as study:
        home = study.folder / "tapeline-home"
        restore(home, gzip.decompress((FORMAT_1 / "rows.sql.gz").read_bytes()).decode())
        stored = shutil.copy(home / "store" / "live.duckdb", tmp_path / "stored.duckdb")
        record = home / "project.json"
        record.write_text(record.read_text().replace("/study", str(study.folder)))
        kept = {f: f.read_bytes() for name in ("raw", "audit", "students") for f in (home / name).rglob("*.*")}
        [in_flight] = open_dispatches(home)
        del kept[home / "audit" / "open" / f"{in_flight.id}.json"]
        study.vendors.batches[in_flight.batch_id] = Batch(**json.loads((study.folder / "open-batch.json").read_text()))

        labels = "SELECT unit_id, label, source FROM labels WHERE rubric = 'event_type' ORDER BY ALL"
        paid_for = query(home, labels)
        assert len(paid_for) > 30 and "correction" in paid_for["source"]
        assert lost(home, stored, [name for name in registry() if f" {name} (" in TABLES]) == {}
        assert len(RECORDS) == 15 and all(len(query(home, f"FROM {name}")) for name in RECORDS)

        project = open_project(home)
        run = materialize(project, range(2023, 2026))
        assert (run.failures, run.gaps) == ([], []) and project.report.exists()
        assert (study.vendors.billed.total(), study.sec.asked("/Archives/edgar/data")) == (0, [])
        assert lost(home, stored, RECORDS) == {}
        assert all(file.read_bytes().startswith(content) for file, content in kept.items())
        assert query(home, labels).equals(paid_for)
        assert query(home, f"SELECT outcome FROM llm_calls WHERE call_id LIKE '{in_flight.id}%'").item() == "ok"
        assert find_student(home, load_rubric("event_type"), "linear").predict(["The chief executive resigned."])
