import shutil
import signal
import subprocess
import sys

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tapeline
from projects import query
from tapeline.errors import TapelineError
from tapeline.warehouse.lineage import tables_in
from tapeline.warehouse.schema import Column, Table, registry
from tapeline.warehouse.sql_files import sql_files
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.filings import REJECTS

PRELUDE = """
import sys, time, duckdb, pathlib
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.filings import REJECTS
warehouse = Warehouse(pathlib.Path(sys.argv[1]))
"""


def start(script, *arguments):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + script, *map(str, arguments)], stdout=subprocess.PIPE)


def rows(*sources, reason="r"):
    return REJECTS.frame((source, None, reason) for source in sources)


def sources(home):
    return query(home, "SELECT source FROM rejects ORDER BY 1")["source"].to_list()


def revision(transaction):
    return transaction.execute("SELECT revision FROM meta.revisions WHERE name = 'rejects'")[0][0]


contents = st.dictionaries(st.sampled_from("abcde"), st.tuples(st.sampled_from([None, "1"]), st.sampled_from("xy")))


@settings(max_examples=25)
@given(before=contents, new=contents)
def test_a_scoped_replace_matches_a_dict_and_revises_only_on_change(tmp_path_factory, before, new):
    def frame(table):
        return REJECTS.frame((key, *value) for key, value in table.items())

    with Warehouse(tmp_path_factory.getbasetemp() / "property").transaction() as transaction:
        transaction.replace(REJECTS, frame(before))
        first = revision(transaction)
        transaction.replace(REJECTS, frame(new), "reason = $reason", reason="x")
        expected = {key: value for key, value in before.items() if value[1] != "x"} | new
        assert transaction.read("FROM rejects ORDER BY source").equals(frame(expected).sort("source"))
        assert (revision(transaction) > first) == (expected != before)


def test_an_error_undoes_the_whole_transaction(tmp_path):
    warehouse = Warehouse(tmp_path)
    warehouse.replace(REJECTS, rows("kept"))
    with pytest.raises(ValueError, match="two rows"), warehouse.transaction() as transaction:
        transaction.delete(REJECTS, "true")
        transaction.upsert(REJECTS, rows("twice", "twice"))
    assert sources(tmp_path) == ["kept"]


def test_history_is_only_appended_and_nan_is_stored_as_null(tmp_path):
    log = Table("log", "", ("id",), (Column("id", "INTEGER", ""), Column("x", "DOUBLE", "")), is_history=True)
    with Warehouse(tmp_path).transaction() as transaction:
        transaction.execute(f"CREATE TABLE log ({log.definition})")
        transaction.append(log, log.frame([(1, 1.0)]))
        transaction.append(log, log.frame([(1, 2.0), (2, float("nan"))]))
        assert transaction.execute("FROM log ORDER BY id") == [(1, 1.0), (2, None)]
        with pytest.raises(ValueError, match="only be appended"):
            transaction.replace(log, log.frame())


def test_a_query_cannot_read_an_undeclared_table(tmp_path):
    warehouse = Warehouse(tmp_path, hidden=frozenset({"filings"}))
    for sql in (
        "FROM filings",
        "SELECT (SELECT 1 FROM rejects JOIN filings ON true)",
        "FROM rejects AS r, filings",
        'FROM main."Filings"',
        "WITH filings AS (FROM filings) FROM filings",
    ):
        with pytest.raises(ValueError, match="reads filings"):
            warehouse.read(sql)
        with pytest.raises(ValueError, match="reads filings"):
            warehouse.replace(REJECTS, sql)
        with pytest.raises(ValueError, match="reads filings"):
            warehouse.replace(REJECTS, rows(), f"EXISTS ({sql})")
    assert warehouse.read("SELECT 'from filings' AS filings").item() == "from filings"
    assert len(warehouse.read("WITH filings AS (SELECT 1) FROM filings")) == 1
    assert len(warehouse.read("FROM filings", filings=pl.DataFrame({"a": [1, 2]}))) == 2


@pytest.mark.parametrize("model", sql_files("staging", "marts", "tests"), ids=lambda model: model.name)
def test_a_sql_file_names_each_table_with_ref(model):
    assert tables_in(model.select) & set(registry()) == set(model.refs)


def test_writers_in_several_processes_lose_nothing(tmp_path):
    script = """
for n in range(8):
    with warehouse.transaction() as transaction:
        transaction.upsert(REJECTS, REJECTS.frame([(f"{sys.argv[2]}{n}", None, "r")]))
    warehouse.publish()
"""
    writers = [start(script, tmp_path, name) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert sources(tmp_path) == [f"{name}{n}" for name in "abc" for n in range(8)]


def test_a_writer_killed_midway_loses_nothing_committed_and_blocks_nobody(tmp_path):
    Warehouse(tmp_path).replace(REJECTS, rows("first"))
    assert sources(tmp_path) == ["first"]
    script = """
with warehouse.transaction() as transaction:
    transaction.upsert(REJECTS, REJECTS.frame([("committed", None, "r")]))
    transaction.execute("COMMIT")
    transaction.execute("BEGIN")
    transaction.replace(REJECTS, "SELECT range::VARCHAR AS source, NULL AS accession, 'r' AS reason FROM range(300000)")
    print(flush=True)
    time.sleep(60)
"""
    with start(script, tmp_path) as writer:
        writer.stdout.readline()
        writer.send_signal(signal.SIGKILL)
    assert sources(tmp_path) == ["committed", "first"]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_notebook_with_the_copy_open_blocks_nobody(tmp_path, read_only):
    warehouse = Warehouse(tmp_path)
    warehouse.replace(REJECTS, rows("old"))
    warehouse.publish()
    warehouse.published.chmod(0o644)
    script = f"held = duckdb.connect(warehouse.published, read_only={read_only}); print(flush=True); time.sleep(60)"
    with start(script, tmp_path) as notebook:
        notebook.stdout.readline()
        try:
            assert sources(tmp_path) == ["old"]
            warehouse.replace(REJECTS, rows("new"))
            assert sources(tmp_path) == ["new"]
        finally:
            notebook.kill()


def test_a_new_connection_sees_new_rows_while_an_old_one_keeps_its_own(tmp_path):
    warehouse = Warehouse(tmp_path)
    warehouse.replace(REJECTS, rows("old"))
    old = tapeline.connect(tmp_path)
    (tmp_path / "warehouse.duckdb.wal").write_bytes(b"stray")
    warehouse.replace(REJECTS, rows("new"))
    assert sources(tmp_path) == ["new"]
    assert old.cursor().sql("SELECT source FROM rejects").fetchall() == [("old",)]
    assert not (tmp_path / "warehouse.duckdb.wal").exists()
    with pytest.raises(duckdb.Error, match="read-only"):
        old.execute("DELETE FROM rejects")


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_home_without_hard_links_or_write_access_can_be_read(tmp_path, monkeypatch, is_writable):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("os.link", refuse)
    monkeypatch.setattr("os.access", lambda *_: is_writable)
    warehouse, connections = Warehouse(tmp_path), []
    for source in ("old", "new"):
        warehouse.replace(REJECTS, rows(source))
        warehouse.publish()
        connections.append(tapeline.connect(tmp_path))
    warehouse.replace(REJECTS, rows("unpublished"))
    assert [c.sql("SELECT source FROM rejects").fetchall()[0][0] for c in connections] == ["old", "new"]
    assert sources(tmp_path) == ["unpublished" if is_writable else "new"]


def test_the_published_copy_can_be_read_without_the_rest_of_its_home(tmp_path):
    warehouse = Warehouse(tmp_path)
    warehouse.replace(REJECTS, rows("shared"))
    warehouse.publish()
    shutil.rmtree(warehouse.live.parent)
    assert sources(tmp_path) == ["shared"]
    assert not warehouse.live.parent.exists()


def test_a_process_that_must_wait_for_its_turn_says_so(tmp_path):
    script = "sys.stderr = sys.stdout\nwith warehouse.turn('labels', 'the labels'): print('begun')"
    with Warehouse(tmp_path).turn("labels", "the labels"):
        waiting = start(script, tmp_path)
        assert waiting.stdout.readline().strip() == b"Waiting for another Tapeline process to finish the labels."
        assert waiting.poll() is None
    assert waiting.communicate()[0].strip() == b"begun"


def test_a_newer_format_is_refused_untouched(tmp_path):
    warehouse = Warehouse(tmp_path)
    with warehouse.transaction() as transaction:
        transaction.execute("UPDATE meta.format SET version = version + 1")
    before = warehouse.live.read_bytes()
    with pytest.raises(TapelineError, match="upgrade Tapeline"):
        tapeline.connect(tmp_path)
    assert warehouse.live.read_bytes() == before


def test_connecting_to_no_home_makes_nothing(tmp_path):
    with pytest.raises(TapelineError, match="holds no warehouse"):
        tapeline.connect(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize("table", registry().values(), ids=lambda table: table.name)
def test_every_table_is_documented_and_keyed(table):
    assert table.description and all(column.description for column in table.columns)
    assert table.key and set(table.key) <= set(table.names)
    assert len(set(table.names)) == len(table.names)
