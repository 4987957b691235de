"""The catalog of filings: the user's files and indexes, which SQL models merge with what EDGAR gave."""

from functools import partial
from itertools import islice

from tapeline.fingerprint import code_version, file_state, files_under
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.filings import DOCUMENTS, FILING_INDEX

FILES_PER_COMMIT = 2000


@asset(DOCUMENTS, uses=lambda settings: (settings.inputs.filings, [*map(str, settings.inputs.filing_index)]))
def documents(step: Step) -> None:
    """Reads the header and cover of each new or changed file, and keeps a compressed copy of it in the home."""
    import polars as pl

    from tapeline.ingest.documents import document_row

    inputs, reader = step.settings.inputs, code_version("filings") + code_version("ingest")
    indexes = {file.resolve() for path in inputs.filing_index for file in files_under(path)}
    files = {file.resolve() for path in inputs.filings for file in files_under(path)} - indexes
    states = {str(file): f"{file_state(file)}:{reader}" for file in files}
    with step.warehouse.transaction() as transaction:
        present = pl.DataFrame({"path": list(states)}, schema={"path": pl.String})
        transaction.delete(DOCUMENTS, "path NOT IN (FROM present)", present=present)
        known = dict(transaction.execute("SELECT path, state FROM documents"))
    pending = sorted(file for file in files if known.get(str(file)) != states[str(file)])
    rows = step.map(partial(document_row, step.home), pending, "Reading filings")
    while batch := [row | {"state": states[row["path"]]} for row in islice(rows, FILES_PER_COMMIT)]:
        with step.warehouse.transaction() as transaction:
            transaction.upsert(DOCUMENTS, DOCUMENTS.frame(batch))


@asset(FILING_INDEX, uses=lambda settings: (settings.inputs.filing_index, settings.inputs.date_order))
def filing_index(step: Step) -> None:
    """A row with no document is a filing without text: it has abnormal returns, and no paragraphs."""
    import polars as pl

    from tapeline.ingest.index import read_index

    inputs = step.settings.inputs
    files = dict.fromkeys(file for path in inputs.filing_index for file in files_under(path))
    parts = [read_index(file, inputs.date_order).with_columns(file_order=order) for order, file in enumerate(files)]
    step.warehouse.replace(FILING_INDEX, pl.concat(parts) if parts else FILING_INDEX.frame())
