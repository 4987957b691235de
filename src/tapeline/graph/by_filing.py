"""Keeping tables that are computed from each filing up to date, a batch of filings at a time."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tapeline.graph.node import Step
from tapeline.warehouse.schema import Table

if TYPE_CHECKING:
    import polars as pl

WORDS_PER_COMMIT = 2_500_000

# What decides a filing's sections, so that no text is read to learn that it is unchanged.
TEXT_VERSION = "concat(extractions.document_sha256, extractions.form, extractions.extractor_version)"
IN_BATCH = "accession IN (SELECT accession FROM batch)"
GONE = "fiscal_year IN $years AND accession NOT IN (SELECT accession FROM kept)"


def pending_filings(step: Step, tables: Sequence[Table], wanted: str, done: str, **values: Any) -> pl.DataFrame:
    """The rows of `wanted` that match none of `done`, both SELECTs. Filings no longer wanted leave `tables`."""
    with step.warehouse.transaction() as transaction:
        kept = transaction.read(wanted, **values)
        for table in tables:
            transaction.delete(table, GONE, kept=kept)
        made = transaction.read(f"FROM ({done}) WHERE fiscal_year IN $years")
    pending = kept.join(made, on=made.columns, how="anti", nulls_equal=True).sort("accession")
    step.metadata["filings_read"] = len(pending)
    return pending


def store_filings(step: Step, tables: Sequence[Table], frames: Sequence[pl.DataFrame], batch: pl.DataFrame) -> None:
    """Make `frames` all that `tables` hold of the filings in `batch`, in one transaction."""
    with step.warehouse.transaction() as transaction:
        for table, rows in zip(tables, frames, strict=True):
            transaction.replace(table, rows, IN_BATCH, batch=batch.select("accession"))


def update_by_filing(
    step: Step,
    tables: Sequence[Table],
    texts: str,
    method: str,
    compute: Callable[[pl.DataFrame], Sequence[pl.DataFrame]],
    **values: Any,
) -> None:
    """Compute rows from the sections of filings that are new or changed, and delete those of filings that have gone.

    The asset reads `extractions`.

    Args:
        tables: The first has a column `version`, and a row for every filing that has been done.
        texts: A SELECT with at least accession and words. If it has `prior_version`, a change in that counts too.
        method: A hash of the code and settings behind the rows.
        compute: From whole filings' rows of `texts` to a frame for each table, less fiscal_year and version.
    """
    import polars as pl

    prior = "string_agg(DISTINCT prior_version ORDER BY prior_version)" if "prior_version" in texts else "''"
    wanted = f"""
        SELECT accession, extractions.fiscal_year, sum(words)::BIGINT AS words,
            left(md5(concat(any_value({TEXT_VERSION}), $method, {prior})), 16) AS version
        FROM ({texts}) JOIN extractions USING (accession) WHERE extractions.fiscal_year IN $years
        GROUP BY accession, extractions.fiscal_year"""
    done = f"SELECT accession, fiscal_year, version FROM {tables[0].name}"
    pending = pending_filings(step, tables, wanted, done, method=method, **values)
    for _, batch in pending.group_by(pl.col("words").cum_sum() // WORDS_PER_COMMIT, maintain_order=True):
        frames = compute(step.warehouse.read(f"FROM ({texts}) WHERE {IN_BATCH}", batch=batch, **values))
        store_filings(step, tables, [rows.join(batch.drop("words"), on="accession") for rows in frames], batch)
