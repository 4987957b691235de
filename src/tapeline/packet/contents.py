"""What a packet holds, and what it keeps back."""

from collections.abc import Iterable

from tapeline.warehouse.schema import Table, registry

MANIFEST, SETTINGS, AUDIT_LOG = "manifest.json", "tapeline.toml", "audit/calls.jsonl"

KINDS = {
    "inputs.prices": "prices",
    "inputs.factors": "factors",
    "inputs.membership": "membership",
    "inputs.links": "links",
    "inputs.breaches": "breaches",
    "cyber.matches": "breaches",
    "dictionaries": "dictionaries",
    "accruals.files": "fundamentals",
    "lawsuits.files": "lawsuits",
    "gold.files": "gold",
    "event_study.events": "events",
    "triage.sql_features": "sql_features",
    "labelling.students": "students",
    "inputs.filings": "filings",
}
"""The kind of input file that each setting names. Any other is of the kind `other`."""

WHOLE: tuple[str, ...] = ()
LICENSED: dict[str, dict[str, tuple[str, ...]]] = {
    "prices": dict.fromkeys(["prices", "returns", "market_returns", "securities"], WHOLE),
    "factors": dict.fromkeys(["factors", "market_returns"], WHOLE),
    "membership": {"membership": WHOLE},
    "links": dict.fromkeys(["stated_tickers", "ticker_links"], WHOLE),
    "breaches": dict.fromkeys(["breach_notices", "breach_matches", "breaches"], WHOLE),
    "dictionaries": {"dictionaries": ("unmatchable",), "tone_categories": ("top_words",)},
    "fundamentals": {
        "discretionary_accruals": ("total_accruals", "inverse_assets", "revenue_change", "receivables_change", "ppe")
    },
    "lawsuits": {
        "lawsuits": (
            *("company", "cik", "case_name", "sector", "sector_group", "class_start", "class_end", "resolved_date"),
            *("outcome", "is_settled"),
        ),
        "lawsuit_filings": WHOLE,
        "lawsuit_sectors": ("total_settlement_usd", "largest_settlement_usd"),
    },
}
"""For each kind of input that may be under a licence, the tables or columns that would give it back."""

INCLUDABLE = (*LICENSED, "gold", "events")

WORKING_TABLES = frozenset(
    {"documents", "filing_index", "filing_sources", "market_downloads", "search_passages"}
    | {"edgar_universe", "edgar_notices", "edgar_days", "edgar_listings", "edgar_downloads"}
)
"""Where files lay and how fetching went, and the search index. They are in no packet."""

FILING_TEXT = frozenset({"sections", "paragraphs", "non_gaap_sentences"})
"""Public text, which is shipped untouched: labels are tied to its hashes."""

PARQUET_ONLY = frozenset(
    {"sections", "paragraphs", "extractions", "filing_catalog", "trading_days", "prices", "returns", "annotations"}
    | {"filing_embeddings", "triage_model", "gold_frames", "car_exclusions", "volatility_bands"}
    | {name for name in registry() if name.startswith("ladder_")}
)
"""Steps on the way to results, which nobody reads in a spreadsheet."""


def shipped_tables() -> list[Table]:
    return [table for name, table in sorted(registry().items()) if name not in WORKING_TABLES]


def kept_back(kinds: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The tables that are left out or have blank columns while these kinds of input are withheld."""
    return {name: columns for kind in kinds for name, columns in LICENSED[kind].items()}


def parquet_file(table: str) -> str:
    return f"tables/{table}.parquet"
