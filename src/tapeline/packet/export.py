"""Writing a replication packet from a home."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

import duckdb
from filelock import Timeout

from tapeline.assets.disclosure import APPENDIX
from tapeline.assets.report import PAGES
from tapeline.disclosure.markdown import escaped
from tapeline.errors import TapelineError, did_you_mean
from tapeline.graph.nodes import all_nodes
from tapeline.graph.stamps import Stamps, parts
from tapeline.new_folder import new_folder
from tapeline.packet.contents import INCLUDABLE, LICENSED, WHOLE, kept_back, shipped_tables
from tapeline.packet.guide import write_guide
from tapeline.packet.manifest import Manifest, digests, versions
from tapeline.packet.privacy import Scrubber, refuse_models_named_by_path, scrubber_for
from tapeline.packet.renditions import latex_tables, write_renditions
from tapeline.packet.replies import write_audit
from tapeline.packet.scratch import scratch_home
from tapeline.packet.settings import input_places, write_inputs, write_settings
from tapeline.packet.tables import load_table, write_table
from tapeline.progress import say
from tapeline.project import Project
from tapeline.settings.root import Settings

SORTING_MEMORY = "2GB"
"""Past this, DuckDB sorts a table on disk."""
PEOPLE = "SELECT coder FROM gold_codings UNION SELECT reviewer FROM corrections WHERE reviewer NOT NULL"
MODELS = """
    SELECT model FROM llm_calls WHERE model NOT NULL
    UNION SELECT regexp_replace(annotator, '^[^/]*/', '') FROM llm_calls"""


def export(project: Project, out: Path, include: Collection[str] = (), *, as_is: bool = False) -> Manifest:
    """`include` names kinds of input to put in. With `as_is`, a home that is out of date is exported, and marked."""
    for kind in sorted({*include} - {*INCLUDABLE, "all"}):
        raise TapelineError(f"--include: no input is called '{kind}'; {did_you_mean(kind, [*INCLUDABLE, 'all'])}")
    include = INCLUDABLE if "all" in include else include
    refuse_models_named_by_path(project.settings)
    _refuse_a_running_home(project)
    with project.warehouse.connect() as connection, new_folder(out.expanduser()) as packet:
        connection.execute(f"SET memory_limit = '{SORTING_MEMORY}'")
        stamps = _stamps(project, connection)
        stale = _out_of_date(stamps, connection)
        if stale and not as_is:
            raise TapelineError(
                f"{project.home} is out of date or incomplete, first in {', '.join(stale[:3])}; run `tapeline run`, "
                "or give --as-is to export it marked so"
            )
        settings = _with_downloads(project, connection)
        places = input_places(settings)
        people, models = ([name for (name,) in connection.execute(query).fetchall()] for query in (PEOPLE, MODELS))
        scrub = scrubber_for(project, {path: place for (_, path), place in places.items()}, people, models)
        write_settings(settings, places, scrub, packet)
        manifest = Manifest(
            exported_at=datetime.now(UTC).replace(microsecond=0),
            simulated=settings.simulated,
            versions=versions(),
            out_of_date=stale,
            withheld=[kind for kind in LICENSED if kind not in include and any(kind == k for k, _ in places)],
            inputs=write_inputs(places, include, scrub, packet),
            rows={table.name: _one(connection, f"SELECT count(*) FROM {table.name}") for table in shipped_tables()},
        )
        say("Writing the tables.")
        (packet / "tables").mkdir()
        blanks = kept_back(manifest.withheld)
        for table in shipped_tables():
            if manifest.rows[table.name] and blanks.get(table.name) != WHOLE:
                write_table(connection, table, blanks.get(table.name, ()), scrub, packet, simulated=settings.simulated)
        list(write_renditions(packet, packet, simulated=settings.simulated))
        write_audit(project.home, _one(connection, "SELECT coalesce(max(log_end), 0) FROM llm_calls"), scrub, packet)
        left_out = _write_latex(project, manifest, packet.resolve())
        if (project.home / APPENDIX).exists():
            # Markdown may have put a backslash inside a secret.
            marked_up = Scrubber({escaped(secret): escaped(stand_in) for secret, stand_in in scrub.secrets.items()}, {})
            text = marked_up.known(scrub.known((project.home / APPENDIX).read_text(encoding="utf-8")))
            (packet / APPENDIX).write_text(text, encoding="utf-8")
        write_guide(manifest, left_out, packet)
        if Stamps.read(project).revisions != stamps.revisions:
            raise TapelineError(f"{project.home} changed during the export; export it again when the run has ended")
        manifest.files = digests(packet)
        manifest.write(packet)
    return manifest


def _one(connection: duckdb.DuckDBPyConnection, query: str) -> int:
    return int(connection.execute(query).fetchall()[0][0])


def _refuse_a_running_home(project: Project) -> None:
    for path in (project.home / "store" / "locks").glob("run-*.lock"):
        try:
            project.warehouse.lock(path.stem).acquire(blocking=False).lock.release()
        except Timeout:
            raise TapelineError(f"a run is under way in {project.home}; export it when that has ended") from None


def _stamps(project: Project, connection: duckdb.DuckDBPyConnection) -> Stamps:
    """Those of the copy that is exported, and not of the live file, which may have moved on."""
    revisions = connection.execute("SELECT name, revision FROM meta.revisions").fetchall()
    stored = connection.execute("SELECT asset, fiscal_year, stamp FROM meta.stamps").fetchall()
    return Stamps(project, dict(revisions), {(asset, year): stamp for asset, year, stamp in stored})


def _out_of_date(stamps: Stamps, connection: duckdb.DuckDBPyConnection) -> list[str]:
    """Only the study's own fiscal years count, and not whether EDGAR or a vendor has something newer."""
    years = [year for (year,) in connection.execute("SELECT DISTINCT fiscal_year FROM filings").fetchall()]
    stale = []
    for node in all_nodes(stamps.project.settings):
        stored = {stamps.stored.get((node.name, part)) for part in parts(node, years)}
        if None in stored or (stored - {stamps.due(node)} and not node.always(stamps.project.settings)):
            stale.append(node.name)
    return stale


def _with_downloads(project: Project, connection: duckdb.DuckDBPyConnection) -> Settings:
    """Downloaded prices and factors are inputs like any other."""
    query = "SELECT source = 'french', file FROM market_downloads WHERE file NOT NULL ORDER BY name"
    files, inputs = connection.execute(query).fetchall(), project.settings.inputs
    prices, factors = (tuple(project.home / f for is_factor, f in files if is_factor == side) for side in (False, True))
    inputs = inputs.model_copy(update={"prices": inputs.prices or prices, "factors": inputs.factors or factors})
    return project.settings.model_copy(update={"inputs": inputs})


def _write_latex(project: Project, manifest: Manifest, packet: Path) -> list[str]:
    """Write the report's tables that come out the same from the packet alone. Returns the names of the others.

    So none can show a licensed row or a secret, and `verify` can check them all.
    """
    with project.warehouse.kept_open():
        in_full = latex_tables(project.warehouse, project.settings, is_whole=True)
    files = [path.relative_to(packet).as_posix() for path in packet.rglob("*") if path.is_file()]
    shown = {name for page in PAGES for name in page.reads}
    with scratch_home(packet, files, manifest, {}) as scratch:
        for table in shipped_tables():
            if table.name in shown:
                load_table(scratch.warehouse, table)
        from_packet = latex_tables(scratch.warehouse, scratch.settings, is_whole=False)
    (packet / "latex").mkdir()
    for name, text in in_full.items():
        if from_packet.get(name) == text:
            (packet / name).write_text(text, encoding="utf-8")
    return sorted(Path(name).stem for name, text in in_full.items() if from_packet.get(name) != text)
