"""Text peers, and how much sections change from year to year."""

from collections.abc import Iterator

from tapeline.report.blocks import Block, Col, DataTable, Heading, Page, Text
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

SHOWN_ISSUERS = 25

NEAREST = """
    SELECT peers.fiscal_year, peers.cik, own.company, peer_cik, peer.company AS peer, similarity,
        own.sic[:2] AS industry, peer.sic[:2] AS peer_industry
    FROM text_peers AS peers
    JOIN filings AS own USING (accession) JOIN filings AS peer ON peer.accession = peer_accession
    WHERE rank = 1 ORDER BY similarity DESC, peers.fiscal_year, peers.cik"""


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    yield from _peers(warehouse)
    changes = warehouse.read("""
        SELECT form_family, item, count(*) AS pairs, median(cosine) AS median_cosine, min(cosine) AS least_cosine,
            median(jaccard) AS median_jaccard, median(word_change) AS median_word_change
        FROM section_changes JOIN filings USING (accession) WHERE cosine IS NOT NULL
        GROUP BY form_family, item ORDER BY form_family, try_cast(regexp_extract(item, '^[0-9]+') AS INTEGER), item""")
    if changes.is_empty():
        return
    yield Heading("Year-on-year change")
    columns = [
        Col("Section", lambda row: f"{row['form_family']}, item {row['item']}", is_text=True),
        Col("Pairs", "pairs", ","),
        Col("Median cosine", "median_cosine", ".3f"),
        Col("Least cosine", "least_cosine", ".3f"),
        Col("Median Jaccard", "median_jaccard", ".3f"),
        Col("Median words added", "median_word_change", ",.0f"),
    ]
    notes = "Each section against the issuer's own a year earlier; 1 is no change. section_changes has every pair."
    yield DataTable("section_changes", "Each section against the year before", changes, columns, notes)


def _peers(warehouse: Warehouse) -> Iterator[Block]:
    nearest = warehouse.read(NEAREST)
    if nearest.is_empty():
        return
    coded = nearest.drop_nulls(["industry", "peer_industry"])
    same = (coded["industry"] == coded["peer_industry"]).sum()
    yield Text(
        f"Peers are the issuers whose Item 1 is most alike in a fiscal year, by the cosine of TF-IDF vectors. Of "
        f"{len(nearest):,} issuer-years, {len(coded):,} have a SIC code on both sides, and in {same:,} of those the "
        "nearest peer is in the same two-digit industry. A peer can only be one of the issuers in this warehouse."
    )
    year = nearest["fiscal_year"].mode().max()
    rows = nearest.filter(fiscal_year=year)
    columns = [
        Col("Issuer", "company", is_text=True),
        Col("Nearest peer", "peer", is_text=True),
        Col("Similarity", "similarity", ".3f"),
    ]
    notes = (
        f"The closest of the {len(rows):,} issuers of the fullest year. The table text_peers has ten peers for each."
    )
    yield DataTable("text_peers", f"Nearest peers in fiscal {year!s}", rows.head(SHOWN_ISSUERS), columns, notes)


PAGE = Page("peers", "Peers and change", 62, ["text_peers", "section_changes", "filings"], blocks)
