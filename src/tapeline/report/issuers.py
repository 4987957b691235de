"""The data behind the issuer pages: a directory, and a file for each issuer that static/issuers.js shows.

A file ends with a digest of the rows that it was made from. The digests are computed in SQL without reading any text,
and only the issuers whose digest differs are written again, a bounded batch at a time.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tapeline.events.reasons import REASONS
from tapeline.fingerprint import code_version, fingerprint
from tapeline.report.files import data_script, json_lines, json_object, json_table, remove_others, write_if_changed
from tapeline.settings.root import Settings
from tapeline.triage import queue
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.event_study import OWN_LIST

if TYPE_CHECKING:
    import polars as pl

READS = (
    *("filings", "sections", "paragraphs", "label_units", "labels", "annotator_labels", "label_status"),
    *("cars", "car_exclusions", "study_events", "triage_exclusions", "cyber_scores", "text_peers", *queue.TABLES),
)
MOST_WORDS = 20_000_000
OPENING_PARAGRAPHS = 5
"""Of each section, once the filings that are labelled as a whole hold more than that: about 130 MB of text."""
BATCH_ROWS = 150_000
PARAGRAPH_WEIGHT = 5
"""A paragraph takes about as much memory as this many other rows."""

ISSUER = "coalesce(cik::VARCHAR, 'x' || md5(coalesce(ticker, company, ''))[:12])"
"""Names a row of `filings`' issuer, in an address and on disk. Filings without a CIK go by their ticker or name."""

_LABELLED_WHOLE = "SELECT accession FROM label_units WHERE item IS NULL"

_PARTS = {
    "filings": f"""
        SELECT issuer, accession, company, form, items, filing_date, epoch(public_at)::BIGINT AS public_at, fiscal_year,
            document_sha256 IS NOT NULL AS has_document, {queue.EDGAR_URL} AS url, security, entry_date,
            round(probability, 4) AS probability, reasons, scored, material, unscored,
            round(specificity, 4) AS specificity
        FROM filed
        LEFT JOIN (SELECT accession, security, entry_date FROM events) USING (accession)
        LEFT JOIN (SELECT accession, probability, reasons, scored FROM ({queue.SCORED})) USING (accession)
        LEFT JOIN (SELECT accession, material FROM ranking_scores) USING (accession)
        LEFT JOIN (SELECT accession, reason AS unscored FROM triage_exclusions) USING (accession)
        LEFT JOIN (SELECT accession, specificity FROM cyber_scores WHERE reason IS NULL) USING (accession)""",
    "cars": """
        SELECT issuer, accession, window_start, window_end, day0, round(car, 6) AS car, round(car_se, 6) AS car_se,
            reason
        FROM (FROM cars UNION ALL BY NAME FROM car_exclusions) JOIN filed USING (accession) WHERE model = $model""",
    "studies": f"""
        SELECT issuer, accession, study, dimension, label, reason
        FROM study_events JOIN filed ON accession = event_id WHERE study <> '{OWN_LIST}'""",
    "labels": """
        SELECT issuer, accession, nullif(unit_id, accession) AS paragraph_id, rubric, dimension, label,
            round(confidence, 3) AS confidence, source, agreement
        FROM labels JOIN filed USING (accession)""",
    "votes": """
        SELECT issuer, accession, nullif(unit_id, accession) AS paragraph_id, rubric, dimension, label,
            round(confidence, 3) AS confidence, annotator, role
        FROM (FROM annotator_labels
              ANTI JOIN (FROM labels WHERE agreement = 'single') USING (rubric, unit_id, dimension))
        JOIN (SELECT rubric, unit_id, accession FROM label_units) USING (rubric, unit_id)
        JOIN filed USING (accession)""",
    "sections": """
        SELECT issuer, accession, item, position, status, title, words, coalesce(held, 0) AS paragraphs
        FROM sections JOIN filed USING (accession)
        LEFT JOIN (SELECT accession, item, count(*) AS held FROM paragraphs SEMI JOIN filed USING (accession)
                   GROUP BY ALL) USING (accession, item)""",
    "paragraphs": f"""
        SELECT issuer, accession, item, position, paragraph_id, heading, {{text}} AS text
        FROM paragraphs JOIN filed USING (accession)
        WHERE paragraph_id IN (SELECT unit_id FROM label_units WHERE item IS NOT NULL)
            OR ($in_full OR position < {OPENING_PARAGRAPHS}) AND accession IN ({_LABELLED_WHOLE})""",
    "peers": """
        SELECT issuer, text_peers.fiscal_year, rank, peer_cik::VARCHAR AS peer, round(similarity, 4) AS similarity
        FROM text_peers JOIN filed USING (accession)
        QUALIFY text_peers.fiscal_year = max(text_peers.fiscal_year) OVER (PARTITION BY issuer)""",
}

_DIRECTORY = f"""
    SELECT {ISSUER} AS issuer, arg_max(COLUMNS(['company', 'sic', 'cik']), (filing_date, accession)),
        arg_max(coalesce(ticker, linked), (filing_date, accession)) AS symbol, count(*) AS filings,
        count(document_sha256) AS documents, min(filing_date) AS first_filed, max(filing_date) AS last_filed
    FROM filings LEFT JOIN (SELECT accession, ticker AS linked FROM events) USING (accession)
    GROUP BY issuer ORDER BY upper(arg_max(company, (filing_date, accession))), issuer"""


def write_issuers(folder: Path, warehouse: Warehouse, settings: Settings) -> int:
    """Bring data/ in the report's folder up to date, and return how many issuers had to be written."""
    words = warehouse.read(f"SELECT coalesce(sum(words), 0) FROM paragraphs WHERE accession IN ({_LABELLED_WHOLE})")
    values = {"model": settings.event_study.model, "in_full": words.item() <= MOST_WORDS}
    state = _digests(warehouse, values)
    files = folder / "data" / "issuers"
    files.mkdir(parents=True, exist_ok=True)
    stale = state.filter([not _ends_with(files / f"{name}.js", end) for name, end in state["issuer", "end"].rows()])
    for batch in stale.with_columns(batch=stale["weight"].cum_sum() // BATCH_ROWS).partition_by("batch"):
        for name, parts, end in _contents(warehouse, batch, values):
            # Not atomic, as 10,000 flushes are slow: a file that was cut short lacks its digest, and is written again.
            (files / f"{name}.js").write_bytes((data_script(f"issuers/{name}", parts) + end).encode())
    write_if_changed(folder / "data" / "directory.js", data_script("directory", _directory(warehouse, settings)))
    remove_others(files, "*.js", {f"{name}.js" for name in state["issuer"]})
    return len(stale)


def _select(part: str, *, of_batch: bool) -> str:
    """A part's rows. A paragraph's id is a hash of its text, so a digest need not read that."""
    filed = f"SELECT {ISSUER} AS issuer, * FROM filings"
    filed += " WHERE issuer IN (SELECT issuer FROM batch)" * of_batch
    return f"WITH filed AS ({filed}) {_PARTS[part].replace('{text}', 'text' if of_batch else 'NULL')}"


def _digests(warehouse: Warehouse, values: dict[str, Any]) -> pl.DataFrame:
    """Each issuer, the line that its file should end with, and the work of writing it."""
    import polars as pl

    sums = pl.concat(
        warehouse.read(
            f"""SELECT issuer, sum(hash(part))::VARCHAR AS digest,
                    count(*) * {PARAGRAPH_WEIGHT if part == "paragraphs" else 1} AS weight
                FROM ({_select(part, of_batch=False)}) AS part GROUP BY issuer""",
            **values,
        )
        for part in _PARTS
    )
    issuers = sums.group_by("issuer").agg(pl.col("digest").str.join(" "), pl.col("weight").sum()).sort("issuer")
    ends = [f"// {fingerprint([code_version('report'), digest])}\n" for digest in issuers["digest"]]
    return issuers.with_columns(end=pl.Series(ends, dtype=pl.String))


def _ends_with(path: Path, end: str) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-len(end), os.SEEK_END)
            return file.read() == end.encode()
    except OSError:  # missing, or shorter than the line
        return False


def _contents(warehouse: Warehouse, batch: pl.DataFrame, values: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    import polars as pl

    tables = {}
    for part in _PARTS:
        rows = warehouse.read(_select(part, of_batch=True), batch=batch.select("issuer"), **values)
        lines = rows.select("issuer", line=json_lines(rows.drop("issuer"))).sort("issuer", "line")
        joined = lines.group_by("issuer").agg(pl.col("line").str.join(",\n"))
        tables[part] = (json.dumps(rows.columns[1:]), dict(joined.iter_rows()))
    for name, end in batch["issuer", "end"].rows():
        parts = (f'"{part}": {json_table(columns, own.get(name, ""))}' for part, (columns, own) in tables.items())
        yield name, "{" + ",\n".join(parts) + "}", end


def _directory(warehouse: Warehouse, settings: Settings) -> str:
    from tapeline.events.models import MODELS

    rules = settings.event_study
    return json_object(
        warehouse.read(_DIRECTORY),
        simulated=settings.simulated,
        model=MODELS[rules.model].title,
        window=rules.windows[0],
        reasons=REASONS,
        statuses=warehouse.read("SELECT rubric, dimension, status, note FROM label_status ORDER BY ALL").to_dicts(),
    )
