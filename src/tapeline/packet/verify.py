"""Checking a packet: its hashes, and then every table that can be computed again."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import load_rubrics
from tapeline.llm.audit import AuditLog
from tapeline.packet.compare import TOLERANCE
from tapeline.packet.contents import AUDIT_LOG, MANIFEST, WHOLE, kept_back, parquet_file, shipped_tables
from tapeline.packet.manifest import Digest, Manifest, digests, file_faults, read_manifest, versions
from tapeline.packet.recompute import FROM_MODELS, RECORDS, Findings, Recomputation
from tapeline.packet.renditions import latex_mismatch, latex_tables, rendition_mismatch, write_renditions
from tapeline.packet.replies import reread_audit
from tapeline.packet.scratch import Scratch, match_inputs, scratch_home
from tapeline.packet.tables import load_table, shipped_rows
from tapeline.progress import say
from tapeline.training.trained import NAME_PREFIX
from tapeline.warehouse.schema import registry
from tapeline.warehouse.tables.labels import ANNOTATIONS, LLM_CALLS

BY_A_STUDENT = f"role = 'local' AND starts_with(annotator, '{NAME_PREFIX}')"


@dataclass(frozen=True)
class Verification:
    manifest: Manifest
    fingerprint: str
    """The manifest's SHA-256, which stands for the whole packet."""
    recomputed: dict[str, tuple[str, ...]]
    """The tables that were computed again and compared, each with any columns that could not be."""
    given: dict[str, str]
    """The tables that were taken as they are, each with the reason."""
    faults: list[str]
    """What differs. The packet is verified if there is nothing here."""
    notes: list[str]


def verify(packet: Path, supplied: Sequence[Path] = (), tolerance: float = TOLERANCE) -> Verification:
    """`supplied` are files and folders in which to look for the inputs that the packet lacks."""
    packet = packet.expanduser().resolve()
    # Workers start as `python -m`, which would import from the working folder first, and that may be the packet.
    os.environ["PYTHONSAFEPATH"] = "1"
    manifest = read_manifest(packet)
    files, findings = digests(packet), Findings()
    at_hand = match_inputs(manifest, supplied)
    try:
        with scratch_home(packet, files, manifest, at_hand) as scratch:
            _load(scratch, manifest, findings)
            _check_renditions(packet, files, scratch, findings)
            _recompute(packet, files, scratch, Recomputation(scratch, manifest.withheld, tolerance, findings))
    except (TapelineError, duckdb.Error, pl.exceptions.PolarsError) as error:
        findings.faults.append(f"the check stopped: {str(error).splitlines()[0]!r}")
    differences = [line for found in findings.mismatches for line in found.lines("the packet", "the recomputation")]
    held = [table.name for table in shipped_tables() if parquet_file(table.name) in files]
    reasons = {name: RECORDS for name in held if registry()[name].is_history} | findings.given
    given = {name: reasons.get(name, "as the check failed") for name in held if name not in findings.recomputed}
    return Verification(
        manifest,
        Digest.of(packet / MANIFEST).sha256,
        {name: findings.recomputed[name] for name in held if name in findings.recomputed},
        given,
        [*file_faults(manifest, files), *findings.faults, *differences],
        list(_notes(manifest, files, at_hand)),
    )


def _load(scratch: Scratch, manifest: Manifest, findings: Findings) -> None:
    if manifest.simulated != scratch.settings.simulated:
        findings.faults.append("the manifest and the settings disagree on whether the data are simulated")
    absent = {name for name, columns in kept_back(manifest.withheld).items() if columns == WHOLE}
    for table in shipped_tables():
        load_table(scratch.warehouse, table)
        count = scratch.warehouse.read(f"SELECT count(*) FROM {table.name}").item()
        if count != (stated := 0 if table.name in absent else manifest.rows.get(table.name, 0)):
            findings.faults.append(f"{table.name} has {count:,} rows, and the manifest gives it {stated:,}")


def _check_renditions(packet: Path, files: dict[str, Digest], scratch: Scratch, findings: Findings) -> None:
    say("Comparing the CSV, Stata and LaTeX files with the tables.")
    home = scratch.warehouse.home
    unexplained = {name for name in files if name.startswith(("csv/", "stata/", "latex/", "tables/"))}
    unexplained -= {parquet_file(table.name) for table in shipped_tables()}
    found = []
    for table, name in write_renditions(home, home, simulated=scratch.settings.simulated):
        if name in files:
            unexplained.remove(name)
            try:
                found.append(rendition_mismatch(table, name, packet, home))
            except (pl.exceptions.PolarsError, ValueError, LookupError, OSError) as error:
                findings.faults.append(f"{name} cannot be read: {error!r:.200}")
        (home / name).unlink()
    for name, text in latex_tables(scratch.warehouse, scratch.settings, is_whole=False).items():
        if name in files:
            unexplained.remove(name)
            found.append(latex_mismatch(name, (packet / name).read_text(encoding="utf-8", errors="replace"), text))
    findings.mismatches += filter(None, found)
    findings.faults += [f"{name!r} does not follow from the packet's tables" for name in sorted(unexplained)]


def _recompute(packet: Path, files: dict[str, Digest], scratch: Scratch, graph: Recomputation) -> None:
    """LLMs' answers come from the log's raw replies, and the local model gives its own again. A student's are kept."""
    warehouse, findings = scratch.warehouse, graph.findings
    load_table(warehouse, ANNOTATIONS, BY_A_STUDENT)
    has_students = not warehouse.read("FROM annotations LIMIT 1").is_empty()
    load_table(warehouse, LLM_CALLS, "false")
    if AUDIT_LOG in files:
        rubrics = load_rubrics(scratch.settings.labelling.rubrics)
        findings.mismatches += filter(None, [reread_audit(packet, rubrics, warehouse.home)])
        AuditLog(warehouse.home).load()
    graph.run()
    with warehouse.transaction() as transaction:  # what the local model said of texts and rubrics that have gone
        transaction.append(ANNOTATIONS, f"FROM {shipped_rows(warehouse.home, ANNOTATIONS)} WHERE role = 'local'")
    for table in (ANNOTATIONS, LLM_CALLS):
        graph.compare(table)
        findings.recomputed[table.name] = ()
    if has_students:
        findings.given["annotations"] = f"{FROM_MODELS} (only the students' rows)"
        del findings.recomputed["annotations"]


def _notes(manifest: Manifest, files: dict[str, Digest], at_hand: dict[str, Path]) -> Iterator[str]:
    if manifest.simulated:
        yield "The data are simulated."
    if manifest.out_of_date:
        yield f"{len(manifest.out_of_date):,} assets were out of date when the packet was exported."
    ours = versions()
    if other := [f"{n} {v!r:.40} (here {ours[n]})" for n, v in manifest.versions.items() if ours.get(n, v) != v]:
        yield f"It was made with other versions, which can change results: {', '.join(other)}."
    if at_hand:
        missing = [place for place in manifest.inputs if place not in at_hand and place not in files]
        named = f", such as {', '.join(map(repr, missing[:10]))}" if missing else ""
        yield f"Input files supplied: {len(at_hand):,}. Still missing: {len(missing):,}{named}."
