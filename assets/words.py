"""The search index, text peers and year-on-year change."""

from typing import TYPE_CHECKING

from tapeline.fingerprint import code_version
from tapeline.graph.by_filing import TEXT_VERSION, update_by_filing
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.words import PEERS_KEPT, SEARCH_PASSAGES, SECTION_CHANGES, TEXT_PEERS

if TYPE_CHECKING:
    import polars as pl

# Amendments are left out: most restate only a part. An Item 1 of under 50 words is a pointer, and describes nothing.
DESCRIPTIONS = f"""
    SELECT filings.fiscal_year, cik, accession, filing_date, {TEXT_VERSION} AS text_version
    FROM sections JOIN filings USING (accession) JOIN extractions USING (accession)
    WHERE item = '1' AND status = 'present' AND words >= 50 AND form_family = '10-K' AND filings.form NOT LIKE '%/A'
        AND cik IS NOT NULL AND filings.fiscal_year IN $years
    QUALIFY row_number() OVER (PARTITION BY filings.fiscal_year, cik ORDER BY filing_date, accession) = 1"""
YEARS = f"""
    SELECT fiscal_year, list(accession) AS accessions,
        if(count(filing_date) = count(*), max(filing_date), NULL) AS known_on,
        left(md5($method || string_agg(concat(accession, cik, filing_date, text_version) ORDER BY cik)), 16) AS version
    FROM ({DESCRIPTIONS}) GROUP BY fiscal_year HAVING count(*) > 1"""

PAIRS = f"""
    WITH reported AS (
        SELECT accession, item, words, cik, form_family, period, filing_date, replace(item, '-ANNEX', '') AS subject,
            {TEXT_VERSION} AS text_version
        FROM sections JOIN filings USING (accession) JOIN extractions USING (accession)
        WHERE status = 'present' AND form_family IN ('10-K', '10-Q') AND filings.form NOT LIKE '%/A'
    )
    SELECT own.accession, own.item, own.words + prior.words AS words, own.words - prior.words AS word_change,
        prior.accession AS prior_accession, prior.item AS prior_item,
        concat(own.item, prior.accession, prior.text_version) AS prior_version
    FROM reported AS own JOIN reported AS prior USING (cik, form_family, subject)
    WHERE own.period - prior.period BETWEEN 330 AND 400 AND coalesce(prior.filing_date <= own.filing_date, true)
    QUALIFY row_number() OVER (
        PARTITION BY own.accession, own.item ORDER BY prior.filing_date, prior.accession, prior.item) = 1"""


@asset(SEARCH_PASSAGES, reads=["paragraphs", "extractions"], by_year=True)
def search_passages(step: Step) -> None:
    """Stems each new paragraph for `tapeline search`."""
    from tapeline.words.search import index_terms

    def compute(paragraphs: pl.DataFrame) -> list[pl.DataFrame]:
        return [paragraphs.drop("text").hstack(index_terms(paragraphs["text"]))]

    texts = "SELECT paragraph_id, accession, item, words, text FROM paragraphs"
    update_by_filing(step, [SEARCH_PASSAGES], texts, code_version("words"), compute)


@asset(TEXT_PEERS, reads=["sections", "extractions", "filings"], by_year=True)
def text_peers(step: Step) -> None:
    """Compares every issuer's Item 1 with every other's of that year. A year is done again when its 10-Ks change."""
    import polars as pl

    from tapeline.words.peers import nearest_peers

    with step.warehouse.transaction() as transaction:
        years = transaction.read(YEARS, method=code_version("words") + code_version("stats"))
        transaction.delete(TEXT_PEERS, "fiscal_year IN $years AND fiscal_year NOT IN (SELECT #1 FROM due)", due=years)
        pending = transaction.read("FROM due ANTI JOIN text_peers USING (fiscal_year, version)", due=years)
    for year, accessions, known_on, version in pending.iter_rows():
        texts = step.warehouse.read(
            """SELECT cik, accession, text FROM sections JOIN filings USING (accession)
               WHERE item = '1' AND accession IN (FROM wanted)""",
            wanted=pl.DataFrame({"accession": accessions}),
        )
        filings = texts.drop("text")
        rows = nearest_peers(texts, PEERS_KEPT).join(filings, on="cik")
        rows = rows.join(filings.rename(lambda name: f"peer_{name}"), on="peer_cik")
        rows = rows.with_columns(fiscal_year=year, known_on=pl.lit(known_on, pl.Date), version=pl.lit(version))
        step.warehouse.replace(TEXT_PEERS, rows, "fiscal_year = $year", year=year)


@asset(SECTION_CHANGES, reads=["sections", "extractions", "filings"], by_year=True)
def section_changes(step: Step) -> None:
    """Compares each section of a 10-K or 10-Q with the issuer's own for the same period a year earlier."""
    from tapeline.words.peers import likeness

    def compute(pairs: pl.DataFrame) -> list[pl.DataFrame]:
        rows = step.warehouse.read(
            """SELECT pairs.*, own.text, prior.text AS earlier FROM pairs
               JOIN sections AS own USING (accession, item)
               JOIN sections AS prior ON prior.accession = prior_accession AND prior.item = prior_item""",
            pairs=pairs,
        )
        return [rows.drop("text", "earlier").hstack(likeness(rows["text"], rows["earlier"]))]

    update_by_filing(step, [SECTION_CHANGES], PAIRS, code_version("words") + code_version("stats"), compute)
