"""[triage]: ranking each day's filings."""

from datetime import date
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat

from tapeline.settings.toml_file import FilePaths, Section

Share = Annotated[float, Field(gt=0, lt=1)]


class Triage(Section):
    """Ranking each day's 8-Ks by the chance of a large move."""

    material_sd: PositiveFloat = 2.0
    """A filing is material if its abnormal return is at least this many standard deviations, up or down."""
    reaction_days: int = Field(default=2, ge=1, le=20)
    """Trading days in that return, from the entry day."""
    embargo_days: NonNegativeInt = Field(default=5, le=3650)
    """Calendar days between the end of a training filing's outcome and the start of the fold that it trains."""
    least_training: int = Field(default=250, ge=50)
    """Filings with known outcomes that the first fold needs."""
    draws: int = Field(default=2000, ge=100, le=20_000)
    """Draws of the bootstrap over days."""
    sql_features: FilePaths = Field(default=(), examples=[["features/"]])
    """Your own features: .sql files, or their folder, that each select accession and numeric columns."""
    embedding_model: str | None = Field(default=None, examples=["sentence-transformers/all-MiniLM-L6-v2"])
    """A sentence-transformers model, by name or folder, that embeds each 8-K. It needs the `embeddings` extra."""
    trained_through: dict[str, date] = Field(default_factory=dict, examples=[{"event_type": date(2024, 12, 31)}])
    """For each rubric, and for `embeddings`, the last day of its model's training data. Its features are used only
    for later filings, and for none if it has no date here. So is a SQL feature file that is named here or reads
    labels or embeddings."""
    allow_model_hindsight: bool = False
    """Use features from models for every filing, though a model may have read what happened next."""
    proof_cuts: tuple[Share, ...] = Field(default=(0.2, 0.6, 0.95), min_length=1)
    """Where the look-ahead proof cuts time, as shares of the scored filings. Models are refitted at the first."""
    chronos_model: str | None = Field(default=None, examples=["amazon/chronos-bolt-tiny"])
    """A Chronos model to compare as a volatility forecaster. It needs the `chronos` extra."""
