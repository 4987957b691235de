"""A rubric's units, with what samples are stratified by and metrics are broken down by."""

import polars as pl

from tapeline.market.industries import industry
from tapeline.warehouse.store import Warehouse

SUBGROUPS = ("year", "industry", "length")

_UNITS = """
    WITH industries AS (SELECT cik, arg_max(sic, (filing_date, accession)) AS usual_sic FROM filings GROUP BY cik)
    SELECT unit_id, text_hash, label_units.cik, coalesce(label_units.cik::VARCHAR, company, accession) AS issuer,
        company, ticker, form_family, items, filing_date, words, label_units.fiscal_year::VARCHAR AS year,
        coalesce(sic, usual_sic) AS sic
    FROM label_units LEFT JOIN filings USING (accession) LEFT JOIN industries ON industries.cik = label_units.cik
    WHERE rubric = $rubric ORDER BY unit_id"""

# A run of some fiscal years leaves the others with the labels of an earlier rubric or model. Those were not validated.
# A source starts with a model's name, which other names or a remark may follow.
IS_PRESENT_VERSION = """
    given.rubric = present.rubric AND given.rubric_version = present.rubric_version
    AND (given.source IS NULL OR given.agreement = 'corrected'
         OR list_contains(regexp_split_to_array(present.annotators, '[,; ]+'),
                          regexp_extract(given.source, '^[^, ]+')))"""


def population(warehouse: Warehouse, rubric: str) -> pl.DataFrame:
    """Every unit, with its issuer, year, industry and length (a quartile of its words), and its filing's facts."""
    units = warehouse.read(_UNITS, rubric=rubric)
    quartile = (4 * (pl.col("words").rank("min") - 1) // pl.len()) + 1
    least, most = pl.col("words").min().over("quartile"), pl.col("words").max().over("quartile")
    return units.with_columns(industry=industry(pl.col("sic")).fill_null("unknown"), quartile=quartile).with_columns(
        length=pl.format("Q{}: {}–{} words", "quartile", least, most)
    )


def model_labels(warehouse: Warehouse, rubric: str) -> pl.DataFrame:
    """What the present version's models decided, before any correction. An undecided label is null."""
    return warehouse.read(
        f"""SELECT unit_id, dimension, label, confidence, agreement FROM consensus AS given
            SEMI JOIN instrument_versions AS present ON {IS_PRESENT_VERSION} WHERE rubric = $rubric ORDER BY ALL""",
        rubric=rubric,
    )
