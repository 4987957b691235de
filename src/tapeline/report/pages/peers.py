"""Text peers, and how much sections change from year to year."""

from collections.abc import Iterator

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Listing, Page, Row, Text, limits
from tapeline.report.charts import dot_height, dot_plot
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

SHOWN_ISSUERS = 25
CHARTED_SECTIONS = 12

# A bare document states no industry, so it takes its issuer's.
NEAREST = """
    WITH filed AS (
        SELECT accession, filings.company, coalesce(filings.sic, issuers.sic) AS sic
        FROM filings LEFT JOIN issuers USING (cik))
    SELECT peers.fiscal_year, peers.cik, own.company, peer_cik, peer.company AS peer, similarity,
        own.sic[:2] AS industry, peer.sic[:2] AS peer_industry
    FROM text_peers AS peers
    JOIN filed AS own USING (accession) JOIN filed AS peer ON peer.accession = peer_accession
    WHERE rank = 1 ORDER BY similarity DESC, peers.fiscal_year, peers.cik"""
REPORTS = """
    SELECT form_family AS form, accession IN (SELECT accession FROM text_peers) AS has_peers,
        accession IN (SELECT accession FROM section_changes WHERE cosine IS NOT NULL) AS has_prior
    FROM filings WHERE form_family IN ('10-K', '10-Q') AND document_sha256 IS NOT NULL"""


def blocks(warehouse: Warehouse, _: Settings) -> Iterator[Block]:
    results = [*_peers(warehouse), *_changes(warehouse)]
    if not results:
        return
    yield Heading("Method")
    yield Text(
        "Peers are the issuers whose Item 1 is most alike in a fiscal year, by the cosine of TF-IDF vectors. Change "
        "compares the words of each section of a 10-K or 10-Q with the issuer's own for the same period a year earlier."
    )
    sample = warehouse.read(f"""
        SELECT form, count(*) AS filings, count(*) FILTER (has_peers) AS with_peers,
            count(*) FILTER (has_prior) AS with_prior, count(*) FILTER (NOT has_peers AND NOT has_prior) AS neither
        FROM ({REPORTS}) GROUP BY form ORDER BY form""")
    titles = {
        "filings": "Reports",
        "with_peers": "With peers",
        "with_prior": "With a year before",
        "neither": "Neither",
    }
    columns = [
        Col("Form", "form", is_text=True),
        *(Col(title, name, ",", total=True) for name, title in titles.items()),
    ]
    notes = "Reports with a document. Peers need an Item 1, in the issuer's first original 10-K of the fiscal year."
    yield from (Heading("Sample"), DataTable("peers_sample", "The reports compared", sample, columns, notes), *results)
    fewest, most = warehouse.read("""
        SELECT min(issuers), max(issuers)
        FROM (SELECT count(DISTINCT cik) AS issuers FROM text_peers GROUP BY fiscal_year)""").row(0)
    yield from limits(
        most
        and f"A peer can only be one of the issuers here, of which a year has {most:,} at most and {fewest:,} at "
        "least. Among few issuers, the nearest need not be near.",
        most and "A year's peers are not known until its last 10-K is filed.",
        "Both measures count words, and cannot tell a rewording from a change of meaning.",
    )


def _pairs(row: Row) -> Listing:
    query = """
        SELECT accession, cosine, jaccard, word_change FROM section_changes JOIN filings USING (accession)
        WHERE cosine IS NOT NULL AND form_family = $form AND item = $item"""
    columns = [Col("Cosine", "cosine", ".3f"), Col("Jaccard", "jaccard", ".3f"), Col("Words added", "word_change", ",")]
    title = f"{row['form_family']}, item {row['item']}, against the year before"
    return Listing(title, query, {"form": row["form_family"], "item": row["item"]}, columns)


def _changes(warehouse: Warehouse) -> Iterator[Block]:
    changes = warehouse.read("""
        SELECT form_family, item, count(*) AS pairs, median(cosine) AS median_cosine, min(cosine) AS least_cosine,
            median(jaccard) AS median_jaccard, median(word_change) AS median_word_change
        FROM section_changes JOIN filings USING (accession) WHERE cosine IS NOT NULL
        GROUP BY form_family, item ORDER BY form_family, try_cast(regexp_extract(item, '^[0-9]+') AS INTEGER), item""")
    if changes.is_empty():
        return
    yield Heading("Year-on-year change")
    commonest = changes.filter(changes["pairs"].rank("ordinal", descending=True) <= CHARTED_SECTIONS)
    place = commonest["form_family"] + ", item " + commonest["item"]
    points = commonest.select(place=place, Cosine="median_cosine", Jaccard="median_jaccard")
    points = points.unpivot(index="place", variable_name="series")
    yield Chart(
        "section_changes",
        "How like each section is to the year before",
        lambda figure: dot_plot(figure, points, "Median similarity; 1 is no change"),
        "The sections with most pairs. Cosine weighs words by their counts, and Jaccard counts each once.",
        dot_height(commonest.height),
    )
    columns = [
        Col("Section", lambda row: f"{row['form_family']}, item {row['item']}", is_text=True),
        Col("Pairs", "pairs", ",", listing=_pairs),
        Col("Median cosine", "median_cosine", ".3f"),
        Col("Least cosine", "least_cosine", ".3f"),
        Col("Median Jaccard", "median_jaccard", ".3f"),
        Col("Median words added", "median_word_change", ",.0f"),
    ]
    notes = "Each section against the issuer's own a year earlier; 1 is no change."
    yield DataTable("section_changes", "Each section against the year before", changes, columns, notes)


def _peers(warehouse: Warehouse) -> Iterator[Block]:
    nearest = warehouse.read(NEAREST)
    if nearest.is_empty():
        return
    coded = nearest.drop_nulls(["industry", "peer_industry"])
    same = (coded["industry"] == coded["peer_industry"]).sum()
    yield Heading("Text peers")
    yield Text(
        f"Of {len(nearest):,} issuer-years, {len(coded):,} have a SIC code on both sides, and in {same:,} of those the "
        "nearest peer is in the same two-digit industry."
    )
    year = nearest["fiscal_year"].mode().max()
    rows = nearest.filter(fiscal_year=year)
    columns = [
        Col("Issuer", "company", is_text=True, issuer="cik"),
        Col("Nearest peer", "peer", is_text=True, issuer="peer_cik"),
        Col("Similarity", "similarity", ".3f"),
    ]
    notes = (
        f"The closest of the {len(rows):,} issuers of the fullest year, by the cosine of their Item 1. An issuer's "
        "page has all of its latest peers."
    )
    yield DataTable("text_peers", f"Nearest peers in fiscal {year!s}", rows.head(SHOWN_ISSUERS), columns, notes)


QUESTION = "Which issuers describe their business alike, and how much do reports change from year to year?"
PAGE = Page("peers", "Peers and change", 62, ["text_peers", "section_changes", "filings", "issuers"], blocks, QUESTION)
