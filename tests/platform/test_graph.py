from dataclasses import replace
from datetime import timedelta
from graphlib import TopologicalSorter

import dagster as dg
import pytest

from projects import command, make_project, query, submission, update
from tapeline.graph.checks import checks_of
from tapeline.graph.execute import run_node
from tapeline.graph.factory import build_definitions
from tapeline.graph.instance import open_instance, reap_killed_runs, run_lock
from tapeline.graph.nodes import all_nodes, upstream_of
from tapeline.graph.run import materialize
from tapeline.graph.stamps import out_of_date
from tapeline.warehouse.schema import registry
from tapeline.warehouse.sql_files import sql_files

SETTINGS = '[inputs]\nfilings = "filings"\n'
FILES = {
    f"filings/{n}.txt": submission(f"0000000001-{n}-000001", filed=f"20{n}0301", accepted=f"20{n}0301120000")
    for n in (22, 23, 24)
}


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path, SETTINGS, FILES)


def node(name):
    return upstream_of([name])[-1]


def test_the_definitions_load_with_descriptions_schemas_and_lineage(project):
    definitions = build_definitions(project)
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    assert all(spec.description for spec in specs.values())
    assert all("dagster/column_schema" in specs[name].metadata for name in set(specs) & set(registry()))
    assert {dep.asset_key.to_user_string() for dep in specs["filing_sources"].deps} >= {"documents", "filing_index"}
    assert {"2023", "2024"} <= set(specs["filings"].partitions_def.get_partition_keys())
    assert specs["filing_catalog"].partitions_def is None
    assert not project.home.exists()


@pytest.mark.parametrize("test", sql_files("tests"), ids=lambda test: test.name)
def test_a_sql_test_reads_only_what_is_ready_when_it_runs(test):
    nodes = upstream_of([test.refs[0]])
    assert set(test.refs) <= {name for node in nodes for name in (*node.assets, *node.reads)}
    assert test.description


def test_the_groups_form_no_cycle():
    """Dagster draws a group as one box, so a cycle would show arrows that point backwards."""
    group = {name: node.group for node in all_nodes() for name in node.assets}
    order = TopologicalSorter()
    for node in all_nodes():
        order.add(node.group, *{group[name] for name in node.reads if name in group} - {node.group})
    order.prepare()


def test_no_table_has_two_makers():
    made = [name for node in all_nodes() for name in node.assets]
    assert len(made) == len(set(made))


def test_a_run_records_counts_previews_and_checks_and_the_next_does_nothing(project):
    first = materialize(project, targets=["filing_catalog"])
    assert first.failures == [] and "filing_catalog" in first.recomputed
    with open_instance(project.home) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey("filing_catalog"))
        metadata = event.asset_materialization.metadata
        assert metadata["dagster/row_count"].value == 3
        assert metadata["preview"].records[0].data["company"] == "EXAMPLE CORP"
        key = dg.AssetCheckKey(dg.AssetKey("filing_catalog"), "unique_key")
        assert instance.get_latest_asset_check_evaluation_record(key).status.value == "SUCCEEDED"
        assert materialize(project, targets=["filing_catalog"]).recomputed == []
        assert instance.get_runs_count() == 1


@pytest.mark.slow
def test_a_preview_is_stored_with_the_years_that_have_rows_and_with_the_last(project):
    assert materialize(project, range(2019, 2027), ["sections"]).failures == []
    with open_instance(project.home) as instance:
        records = instance.fetch_materializations(dg.AssetKey("sections"), limit=100).records
    shown = [record.partition_key for record in records if "preview" in record.asset_materialization.metadata]
    held = query(project.home, "SELECT DISTINCT fiscal_year::VARCHAR FROM sections ORDER BY 1 DESC").to_series()
    assert len(records) == 8 and shown == ["2026", *held]


def test_a_touched_file_is_read_again_and_nothing_downstream_of_the_catalog_runs(project, tmp_path):
    update(project, "filings")
    (tmp_path / "filings" / "22.txt").touch()
    ran = update(project, "filings")
    assert "documents" in ran and not {"filing_catalog", "filings"} & set(ran)


def test_years_are_run_apart_and_add_up(project):
    update(project, "filings", years=[2023])
    assert query(project.home, "SELECT fiscal_year FROM filings").rows() == [(2023,)]
    assert out_of_date(project, upstream_of(["filings"]), [2023]) == []
    assert node("filings") in out_of_date(project, upstream_of(["filings"]), [2023, 2024])
    update(project, "filings", years=[2024])
    assert query(project.home, "SELECT fiscal_year FROM filings ORDER BY 1").rows() == [(2023,), (2024,)]


def test_a_run_of_some_years_names_those_that_it_left_on_old_settings(project, tmp_path):
    for year in (2022, 2023):
        update(project, "label_units", "filings", years=[year])
    assert materialize(project, [2023], ["label_units"]).warnings == []
    changed = make_project(tmp_path, SETTINGS + '[labelling]\nrubrics = "cyber"\n')
    update(changed, "label_units", years=[2023])
    [warning] = materialize(changed, [2023], ["label_units"]).warnings
    assert "the rows of 2022 date" in warning and "--years 2022-2023" in warning
    check = build_definitions(changed).asset_checks[0]
    assert "the rows of 2022 date" in check().description  # which is what a backfill in the UI shows
    update(changed, "label_units", years=[2022, 2023])
    assert check().passed
    assert materialize(changed, [2023], ["label_units"]).warnings == []


@pytest.mark.parametrize("status", ["NOT_STARTED", "STARTING", "STARTED", "CANCELING"])
def test_a_run_killed_before_it_took_its_lock_does_not_hold_up_the_sensors(tmp_path, monkeypatch, status):
    with dg.DagsterInstance.ephemeral() as instance:
        killed, working = (instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus(status))) for _ in "ab")
        with run_lock(tmp_path, working.run_id):
            reap_killed_runs(instance, tmp_path)
            assert not instance.get_run_by_id(killed.run_id).is_finished
            monkeypatch.setattr("tapeline.graph.instance.LONGEST_START", timedelta(seconds=-1))
            reap_killed_runs(instance, tmp_path)
        assert [instance.get_run_by_id(run.run_id).is_finished for run in (killed, working)] == [True, False]


def test_a_step_that_fails_or_leaves_gaps_stays_out_of_date(project):
    update(project, "filing_index")
    original = node("filing_index")

    def fail(step):
        raise RuntimeError("midway")

    with pytest.raises(RuntimeError):
        run_node(replace(original, body=fail, always=lambda _: True), project, None, None)
    assert out_of_date(project, [original], [2024]) == [original]
    run_node(replace(original, body=lambda step: step.gaps.append("later")), project, None, None)
    assert out_of_date(project, [original], [2024]) == [original]


def test_checks_find_repeated_keys_nulls_and_counts_that_do_not_add_up(project):
    update(project, "filing_sources")
    with project.warehouse.transaction() as transaction:
        transaction.execute("INSERT INTO filing_sources SELECT * REPLACE (NULL AS authority) FROM filing_sources")
    outcome = run_node(node("filing_sources"), project, None, None)
    assert {check for check, rows in outcome.offenders.items() if rows} == set(checks_of(node("filing_sources")))


def test_a_failed_check_stops_what_is_downstream(project):
    update(project, "filing_index")
    with project.warehouse.transaction() as transaction:
        transaction.execute("INSERT INTO filing_index (file) VALUES ('no row number')")
    run = materialize(project, targets=["filing_catalog"])
    assert run.failures and "filing_sources" in run.failures[0]
    assert query(project.home, "FROM filing_catalog").is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--config", "absent.toml"], "absent.toml: No such file"),
        (["run", "--config", "missing.toml"], "nowhere: no such file or folder"),
        (["run", "--config", "index.toml", "--asset", "filing_index"], "index.csv"),
        (["run", "--years", "soon"], "cannot read the years"),
        (["run", "--asset", "filngs"], "did you mean 'filings'?"),
        (["run", "--home", "tapeline.toml"], "tapeline.toml"),
        (["sql", "SELECT 1", "--home", "absent"], "holds no warehouse"),
    ],
)
def test_a_users_mistake_is_one_line(tmp_path, arguments, message):
    files = {
        "missing.toml": '[inputs]\nfilings = "nowhere"',
        "index.toml": '[inputs]\nfiling_index = "index.csv"',
        "index.csv": "accession,filing_date\n0000000001-24-000001,never\n",
    }
    make_project(tmp_path, "", files)
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert len(done.stderr.splitlines()) == 1 and message in done.stderr


def test_sql_is_read_only_and_keeps_formulas_as_text(tmp_path):
    project = make_project(tmp_path, SETTINGS, {"filings/a.txt": submission("0000000001-24-000001", company="=1+1")})
    update(project, "filing_catalog")

    def sql(text, *options):
        return command("sql", text, "--home", project.home, *options, cwd=tmp_path)

    assert sql("SELECT company, -1 AS n FROM filing_catalog", "--format", "csv").stdout == "company,n\n'=1+1,-1\n"
    assert "=1+1" in sql("SELECT company FROM filing_catalog").stdout
    for refused in ("DELETE FROM filings", "COPY filings TO 'out.csv'; SELECT 1", "SELECT absent FROM filings", ""):
        done = sql(refused)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert not (tmp_path / "out.csv").exists()


def test_help_imports_nothing_heavy():
    done = command("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "demo" in done.stdout
    assert not imported & {"dagster", "duckdb", "numpy", "polars", "pydantic"}
