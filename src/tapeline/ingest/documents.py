"""From a filing's file to its row in `documents`. This runs in the workers, so it imports little."""

from pathlib import Path
from typing import Any

from tapeline.filings.forms import form_family
from tapeline.filings.metadata import Metadata, describe
from tapeline.filings.source import UnusableFiling, read_filing
from tapeline.ingest.accessions import find_accession
from tapeline.ingest.raw_store import store_raw

Row = dict[str, Any]


def document_row(home: Path, path: Path) -> Row:
    """Describe the file and keep a raw copy. A file that cannot be used gets a row with the reason."""
    row: Row = {"path": str(path), "named_accession": find_accession(path.name) or find_accession(path.parent.name)}
    try:
        data = read_filing(path)
        metadata = describe(data)
    except UnusableFiling as error:
        return row | {"error": str(error)}
    row |= facts(metadata) | {"document_sha256": store_raw(home, data), "document_bytes": len(data)}
    return row | {
        "ticker": metadata.ticker or _downloader_ticker(path),
        "size_bytes": len(data) if metadata.is_submission else None,
    }


def facts(metadata: Metadata) -> Row:
    """A filing's metadata under the warehouse's column names."""
    return vars(metadata) | {
        "form_family": form_family(metadata.form),
        "items": ",".join(metadata.items) or None,
        "stated_fiscal_year": metadata.fiscal_year,
    }


def _downloader_ticker(path: Path) -> str | None:
    """sec-edgar-downloader saves sec-edgar-filings/TICKER-OR-CIK/FORM/ACCESSION/FILE."""
    match path.parts[-5:]:
        case ("sec-edgar-filings", issuer, _, _, _) if not issuer.isdigit():
            return issuer.upper()
    return None
