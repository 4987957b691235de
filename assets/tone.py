"""Dictionary tone, and the part of it that comes from non-GAAP sentences."""

from typing import TYPE_CHECKING

from tapeline.fingerprint import fingerprint
from tapeline.graph.by_filing import update_by_filing
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables import tone as tables

if TYPE_CHECKING:
    import polars as pl

    from tapeline.tone.scoring import Lexicon

SCORED = """
    SELECT accession, item, words, text FROM sections
    WHERE status = 'present' AND $has_lists AND ($every_item OR item IN $items)"""

# Item 7 of an old 8-K is its list of exhibits. Market risk alone would not stand for the filing.
DISCUSSION = """
    SELECT accession, item, method, words, text FROM sections
    WHERE status = 'present' AND item IN ('7', '7-ANNEX', '7A', 'I-2', 'I-3') AND accession IN (
        SELECT accession FROM sections JOIN filings USING (accession)
        WHERE status = 'present' AND item IN ('7', '7-ANNEX', 'I-2') AND form_family IN ('10-K', '10-Q'))"""

EXCLUDED = """
    SELECT filings.accession, CASE
        WHEN extractions.accession IS NULL OR status = 'present' THEN 'its year has not been run'
        WHEN error IS NOT NULL THEN 'the document could not be read'
        WHEN status = 'by_reference' THEN 'MD&A only points to a report that is absent, or in which it was not found'
        WHEN status = 'not_applicable' THEN 'the filer omits MD&A'
        WHEN filings.form LIKE '%/A' THEN 'an amendment in which no MD&A was found'
        ELSE 'no MD&A was found' END AS reason
    FROM filings LEFT JOIN extractions ON extractions.accession = filings.accession
    LEFT JOIN sections ON sections.accession = filings.accession AND item = if(form_family = '10-K', '7', 'I-2')
    WHERE form_family IN ('10-K', '10-Q') AND filings.document_sha256 IS NOT NULL
        AND filings.accession NOT IN (SELECT accession FROM non_gaap_filings)"""


def _lexicon(step: Step, matching: str) -> Lexicon:
    from tapeline.tone.scoring import Lexicon

    return Lexicon.read(step.settings.dictionaries, matching)


@asset(tables.DICTIONARIES, uses=lambda settings: (settings.dictionaries, settings.tone.matching))
def dictionaries(step: Step) -> None:
    """Reads the word lists under [dictionaries], and finds the entries that no text can match."""
    step.warehouse.replace(tables.DICTIONARIES, _lexicon(step, step.settings.tone.matching).summary())


@asset(
    tables.TONE,
    tables.TONE_CATEGORIES,
    reads=["sections", "extractions", "dictionaries"],
    uses=lambda settings: (settings.dictionaries, settings.tone.matching, settings.tone.items),
    by_year=True,
)
def section_tone(step: Step) -> None:
    """Scores each new or changed section with every word list in one pass, and keeps the words that drove it."""
    lexicon, items = _lexicon(step, step.settings.tone.matching), list(step.settings.tone.items)

    def compute(sections: pl.DataFrame) -> list[pl.DataFrame]:
        tone = lexicon.score(sections["text"])
        keys = sections.select("accession", "item").with_row_index("text")
        return [rows.join(keys, on="text") for rows in (tone.scores, tone.categories(tables.TOP_WORDS))]

    update_by_filing(
        step,
        [tables.TONE, tables.TONE_CATEGORIES],
        SCORED,
        fingerprint([lexicon.version, items]),
        compute,
        has_lists=bool(step.settings.dictionaries),
        every_item=not items,
        items=items or [""],
    )


@asset(
    tables.NON_GAAP_FILINGS,
    tables.NON_GAAP_SENTENCES,
    tables.NON_GAAP_TONE,
    reads=["sections", "extractions", "filings", "dictionaries"],
    uses=lambda settings: (settings.dictionaries, settings.tone.non_gaap_matching, settings.tone.more_measures),
    by_year=True,
)
def non_gaap(step: Step) -> None:
    """Removes each sentence of MD&A and market risk that carries a non-GAAP measure, and measures tone again."""
    import polars as pl

    from tapeline.tone.non_gaap import non_gaap_sentences, tone_changes, without_overlap

    lexicon, measures = _lexicon(step, step.settings.tone.non_gaap_matching), step.settings.tone.more_measures

    def compute(sections: pl.DataFrame) -> list[pl.DataFrame]:
        sections = without_overlap(sections)
        keys = sections.select("accession", "item").with_row_index("text")
        found = non_gaap_sentences(sections["text"], measures).join(keys, on="text")
        removed = found.with_columns(text="sentence")
        read = sections.group_by("accession").agg(items=pl.col("item").sort())
        read = read.join(removed.group_by("accession").len("sentences"), on="accession", how="left")
        return [read.with_columns(pl.col("sentences").fill_null(0)), removed, tone_changes(sections, removed, lexicon)]

    written = [tables.NON_GAAP_FILINGS, tables.NON_GAAP_SENTENCES, tables.NON_GAAP_TONE]
    update_by_filing(step, written, DISCUSSION, fingerprint([lexicon.version, measures]), compute)


@asset(tables.NON_GAAP_EXCLUSIONS, reads=["filings", "extractions", "sections", "non_gaap_filings"])
def non_gaap_exclusions(step: Step) -> None:
    """Gives the reason for each 10-K and 10-Q that has no non-GAAP tone, so that the counts add up."""
    step.warehouse.replace(tables.NON_GAAP_EXCLUSIONS, step.warehouse.read(EXCLUDED))
