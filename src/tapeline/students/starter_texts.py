"""The training texts of the shipped models: real ones from a data folder, and the passages in `knowledge/`."""

import json
from pathlib import Path

import polars as pl

from tapeline.filings.extract import extract
from tapeline.filings.metadata import describe
from tapeline.filings.source import read_filing
from tapeline.instruments.reading import filing_text
from tapeline.instruments.rubric import Rubric
from tapeline.settings.toml_file import read_toml
from tapeline.students.fitting import rubric_passages
from tapeline.students.recipe import KNOWLEDGE
from tapeline.validation.filer_items import filer_class

SAME_COMPANY = (
    (1001039, 1744489),  # Disney, 2019
    (1288776, 1652044),  # Google and Alphabet, 2015
    (64670, 1613103),  # Medtronic, 2015
    (1058057, 1835632),  # Marvell, 2021
    (1364742, 2012383),  # BlackRock, 2024
    (777676, 1341439),  # Oracle, 2006
)
"""Training issuers that have filed under two CIKs, because a new holding company took the old one's place."""


def written_passages(rubric: Rubric) -> pl.DataFrame:
    table = read_toml(KNOWLEDGE / f"{rubric.name}_passages.toml")
    passages = pl.DataFrame(table["rows"], schema=table["columns"], orient="row")
    return pl.concat([rubric_passages(rubric), passages], how="diagonal")


def current_reports(data: Path) -> pl.DataFrame:
    """Each 8-K that has a reference class and a known issuer. One with no CIK could not be kept out of its own fold."""
    rows = []
    for filing in _index(data).filter(pl.col("form").str.starts_with("8-K")).iter_rows(named=True):
        content = read_filing(data / "filings" / filing["path"])
        metadata, sections = describe(content), extract(content, filing["form"])
        rows.append(
            {
                "text": filing_text((section.item, section.label_text) for section in sections),
                "issuer": metadata.cik or filing["cik"],
                "items": ",".join(metadata.items or (s.item for s in sections if not s.item.startswith("EX"))),
                "filing_date": metadata.filing_date or filing["filing_date"],
            }
        )
    return (
        pl.DataFrame(rows, infer_schema_length=None)
        .select("text", _one_cik(pl.col("issuer")), event_type=filer_class(pl.col("items"), pl.col("filing_date")))
        .drop_nulls()
        .filter(pl.col("text") != "")
    )


def cyber_paragraphs(data: Path) -> pl.DataFrame:
    """The model-labelled paragraphs. Their issuers are given by ticker, and a run knows issuers by CIK."""
    listed = json.loads((data / "edgar_responses/company_tickers.json").read_bytes()).values()
    ciks = {company["ticker"]: company["cik_str"] for company in listed}
    # A filing's own CIK outranks the list of today's tickers.
    for filings in (pl.read_parquet(data / "breaches/item_105_filings.parquet"), _index(data)):
        ciks |= dict(filings.select("ticker", pl.col("cik").cast(pl.Int64)).drop_nulls().iter_rows())
    return pl.read_parquet(data / "labels/cyber_paragraphs.parquet").select(
        "text",
        "category",
        pl.col("specificity").cast(pl.String),
        issuer=_one_cik(pl.col("issuer").replace_strict(ciks, return_dtype=pl.Int64)),
    )


def _one_cik(cik: pl.Expr) -> pl.Expr:
    return cik.replace(dict(SAME_COMPANY))


def _index(data: Path) -> pl.DataFrame:
    return pl.read_csv(data / "filings/index.csv", try_parse_dates=True)
