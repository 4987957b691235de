"""[lawsuits]: predicting the outcome of securities class actions from non-GAAP tone."""

from pydantic import Field

from tapeline.settings.toml_file import FilePaths, Section
from tapeline.settings.tone import Phrases


class Lawsuits(Section):
    """Predicting the outcome of securities class actions from non-GAAP tone."""

    files: FilePaths = Field(default=(), examples=[["lawsuits.xlsx"]])
    """A row per case: company or cik, class_start, class_end, outcome, and optionally sector and resolved_date."""
    top_sectors: Phrases = ("Technology", "Services", "Financial")
    """The sectors that are sued most."""
    bottom_sectors: Phrases = ("Utilities", "Transportation", "Conglomerates")
    """The sectors that are sued least."""
    years_to_resolve: float = Field(default=4.0, gt=0, le=30)
    """A case with no resolved_date is taken to be resolved this long after its class period."""
    least_training: int = Field(default=20, ge=4)
    """Resolved cases that the first forward fold needs."""
    trees: int = Field(default=100, ge=10, le=2000)
    """Trees in the random forest."""
