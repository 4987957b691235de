"""The text of filings: sections, paragraphs, and the record of what was extracted."""

from tapeline.filings.cyd import FLAGS
from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR

_ITEM = Column("item", "VARCHAR", "1C in a 10-K, II-1A in a 10-Q, 2.02 in an 8-K (5 before August 2004), or EX-99.1.")
_WORDS = Column("words", "INTEGER", "How many words the text has.")

SECTIONS = Table(
    "sections",
    "The items of each filing, and the EX-99 exhibits of each 8-K.",
    key=("accession", "item"),
    columns=(
        ACCESSION,
        _ITEM,
        Column("position", "INTEGER", "Its place in the filing, from 0."),
        FISCAL_YEAR,
        Column("status", "VARCHAR", "present, by_reference, not_applicable or not_found."),
        Column("method", "VARCHAR", "How it was found, such as heading, index or exhibit_13.", nullable=True),
        Column("is_doubtful", "BOOLEAN", "Its size or its boundaries deserve a look."),
        Column("title", "VARCHAR", "The item's heading as printed, which is no part of the text."),
        Column("text", "VARCHAR", "The text, with sub-headings, short lines and tables, and without page furniture."),
        Column("label_text", "VARCHAR", "The text without furnished-not-filed and safe-harbour boilerplate."),
        _WORDS,
        Column(
            "is_cyber_incident", "BOOLEAN", "An 8-K's Item 1.05, or a 7.01, 8.01 or EX-99 that reports an incident."
        ),
        *(Column(name, "BOOLEAN", f"On Item 1C, the filer's cyd:{tag}.", nullable=True) for name, tag in FLAGS.items()),
    ),
)

PARAGRAPHS = Table(
    "paragraphs",
    "The paragraphs of each section, of 20 to 500 words.",
    key=("paragraph_id",),
    columns=(
        Column("paragraph_id", "VARCHAR", "A hash of the accession, item and text, so an id never names another text."),
        ACCESSION,
        _ITEM,
        Column("position", "INTEGER", "Its place in the section, from 0."),
        FISCAL_YEAR,
        Column("heading", "VARCHAR", "The nearest sub-heading above it.", nullable=True),
        Column("text", "VARCHAR", "The paragraph, with any list that it leads in to."),
        _WORDS,
        Column("is_boilerplate", "BOOLEAN", "It is furnished-not-filed or safe-harbour language."),
        Column("cyd_tags", "VARCHAR[]", "The cyd text blocks that cover any of it."),
    ),
)

EXTRACTIONS = Table(
    "extractions",
    "One row for each filing with a document: what was read from it, or why nothing could be.",
    key=("accession",),
    columns=(
        ACCESSION,
        FISCAL_YEAR,
        Column("document_sha256", "VARCHAR", "The document that was read."),
        Column("form", "VARCHAR", "The form that it was read as.", nullable=True),
        Column("extractor_version", "VARCHAR", "A hash of the extractor's source."),
        Column("items", "VARCHAR", "The item codes found in an 8-K, joined by commas.", nullable=True),
        Column("sections", "INTEGER", "Its rows in `sections`."),
        Column("paragraphs", "INTEGER", "Its rows in `paragraphs`."),
        Column("error", "VARCHAR", "Why the document cannot be used.", nullable=True),
    ),
)
