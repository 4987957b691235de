"""[accruals]: discretionary accruals."""

from pydantic import Field

from tapeline.settings.toml_file import FilePaths, Section


class Accruals(Section):
    """Discretionary accruals, by the Jones and modified Jones models."""

    files: FilePaths = Field(default=(), examples=[["fundamentals.csv"]])
    """Annual fundamentals, a row per firm and fiscal year. Compustat's column names are understood."""
    least_firms: int = Field(default=10, ge=6)
    """Firms that an industry needs in a year for its regression."""
    winsorize: float = Field(default=0.01, ge=0, le=0.25)
    """The share of each tail that is pulled in, for each scaled variable within each year."""
    planted_size: float = Field(default=0.05, gt=0, le=1)
    """The accrual that the validation plants, as a share of lagged assets."""
    planted_share: float = Field(default=0.1, gt=0, le=0.5)
    """The share of firm-years in which it is planted."""
    draws: int = Field(default=100, ge=10, le=5000)
    """How many times it is planted."""
