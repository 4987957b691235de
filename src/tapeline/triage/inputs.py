"""Everything that triage may know, as frames. Features are built from these alone, so corrupting them is a proof."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import time
from functools import cached_property

import polars as pl

from tapeline.errors import TapelineError
from tapeline.events.panel import Panel, build_panel
from tapeline.fingerprint import files_under
from tapeline.settings.triage import Triage
from tapeline.time_zone import NEW_YORK
from tapeline.warehouse.sql_files import SqlFile, read_sql_file
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.triage import TRIAGE_INPUTS

KNOWN_AT = pl.coalesce(
    "public_at",
    pl.col("filing_date").dt.combine(time.max).dt.replace_time_zone(NEW_YORK).dt.convert_time_zone("UTC"),
)
"""When a filing was surely public: with no known time, at the end of its filing date."""

# Novelty reads this much of each item. Exhibits count towards length only.
ITEM_CHARACTERS = 10_000

# A new filing is scored before its labels reach study_labels.
LIVE_LABELS = (
    "(SELECT labels.*, status FROM labels JOIN label_status USING (rubric, dimension) WHERE status <> 'failed')"
)


@dataclass(frozen=True)
class Inputs:
    tables: Mapping[str, pl.DataFrame]
    """Those of TRIAGE_INPUTS, by name."""
    sql_models: Sequence[SqlFile] = ()

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self.tables[name]

    @cached_property
    def panel(self) -> Panel:
        series = ["ret", "volume", "overnight_ret", "high_low_range"]
        market = self["market_returns"].select("date", market="ret", market_overnight="overnight_ret")
        return build_panel(self["returns"].select("security", "date", *series), self["trading_days"]["date"], [market])


def read_inputs(warehouse: Warehouse, settings: Triage, only: pl.DataFrame | None = None) -> Inputs:
    """The inputs of every issuer, or of the filings `only` (accession, security): no built-in feature needs another."""
    models = sql_models(settings)
    # A user's SQL may compare issuers or read any section, so it gets whole tables.
    whole = {name for model in models for name in model.refs}
    own = "true" if only is None else "security IN (SELECT security FROM wanted)"
    filed = "true" if only is None else f"({own} OR accession IN (SELECT accession FROM wanted))"
    current = f"accession IN (SELECT accession FROM events WHERE form_family = '8-K' AND {filed})"
    text = f"CASE WHEN item LIKE 'EX-%' THEN '' ELSE left(text, {ITEM_CHARACTERS}) END AS text"
    sources = {name: name for name in TRIAGE_INPUTS} | ({} if only is None else {"study_labels": LIVE_LABELS})
    narrow = {
        "events": f"FROM events WHERE {filed}",
        "returns": f"FROM returns WHERE {own}",
        "sections": f"SELECT accession, item, words, {text} FROM sections WHERE {current}",
        "study_labels": f"SELECT accession, rubric, dimension, label FROM {sources['study_labels']} WHERE {current}",
        "filing_embeddings": f"FROM filing_embeddings WHERE {current}",
    }
    with warehouse.transaction() as transaction:
        tables = {
            name: transaction.read(
                narrow[name] if name in narrow and name not in whole else f"FROM {source}", wanted=only
            )
            for name, source in sources.items()
        }
    return Inputs(tables, models)


def sql_models(settings: Triage) -> list[SqlFile]:
    models: dict[str, SqlFile] = {}
    for path in settings.sql_features:
        for file in (file for file in files_under(path) if file == path or file.suffix.lower() == ".sql"):
            try:
                model = read_sql_file(file)
            except UnicodeDecodeError as error:
                raise TapelineError(f"{file}: not UTF-8 text; save it as UTF-8") from error
            for name in sorted(set(model.refs) - set(TRIAGE_INPUTS)):
                raise TapelineError(f"{file}: a feature cannot read '{name}'; it may read {', '.join(TRIAGE_INPUTS)}")
            if models.setdefault(model.name, model) != model:
                raise TapelineError(f"{file}: another feature file is also named {file.name}")
    return list(models.values())
