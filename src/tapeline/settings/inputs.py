"""[inputs]: the user's files."""

from typing import Literal

from pydantic import Field

from tapeline.settings.toml_file import FilePaths, Section


class Inputs(Section):
    """Your own files. Each key takes a path or a list of paths, relative to this file."""

    filings: FilePaths = ()
    """Files or folders of filings: full submissions or bare documents, gzipped or not."""
    filing_index: FilePaths = ()
    """Tables with a row per filing (accession or path, cik, form, filing_date, ...). Earlier files win."""
    prices: FilePaths = ()
    """Files or folders of daily prices or returns."""
    factors: FilePaths = ()
    """Fama-French daily factor files, as published, or their folder."""
    membership: FilePaths = ()
    """Index membership spells: ticker, start_date, end_date."""
    links: FilePaths = ()
    """Dated links from a CIK to a ticker or permno."""
    breaches: FilePaths = ()
    """Files or folders of breach notices (VCDB, Privacy Rights Clearinghouse, Item 1.05 filings), and CISA's KEV."""
    date_order: Literal["mdy", "dmy"] | None = Field(default=None, examples=["mdy"])
    """How to read 01/02/2024 in a file where no date settles it. Unset, such a file is an error."""
