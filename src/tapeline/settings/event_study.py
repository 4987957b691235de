"""[event_study]: abnormal returns and their tests."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from tapeline.settings.toml_file import FilePaths, Section, one_or_many

ModelName = Literal["market", "market_adjusted", "mean_adjusted", "ff3", "carhart", "ff5"]
TestName = Literal["adjusted_bmp", "bmp", "patell", "t", "generalised_sign", "rank"]
Anchor = Literal["public_time", "filing_date", "event_date"]


def _in_order(window: tuple[int, int]) -> tuple[int, int]:
    if window[0] > window[1]:
        raise ValueError(f"{list(window)} ends before it starts")
    return window


def _one_or_many_windows(given: Any) -> Any:
    is_one = isinstance(given, list | tuple) and given and isinstance(given[0], int)
    return [given] if is_one else given


Models = Annotated[tuple[ModelName, ...], BeforeValidator(one_or_many)]
Day = Annotated[int, Field(ge=-1260, le=1260)]  # five years either side of day 0
Window = Annotated[tuple[Day, Day], AfterValidator(_in_order)]
Windows = Annotated[tuple[Window, ...], Field(min_length=1, max_length=50), BeforeValidator(_one_or_many_windows)]


class EventStudy(Section):
    """Abnormal returns and their tests. Days are trading days, counted from day 0."""

    model: ModelName = "market"
    """The model of the main tables: market, market_adjusted, mean_adjusted, ff3, carhart or ff5."""
    models: Models | None = Field(default=None, examples=[["market", "ff3"]])
    """The models to keep in `cars` beside it. Unset, every one that the inputs allow."""
    windows: Windows = ((-1, 1), (-1, 3), (-1, 5))
    """Event windows, each with its first and last day. The main tables use the first."""
    estimation: Window = (-120, -11)
    """The days on which the model is fitted."""
    min_estimation_days: Annotated[int, Field(ge=10)] = 60
    """An event with fewer returns in its estimation window is left out."""
    anchor: Anchor = "public_time"
    """What sets day 0: public_time, filing_date, or event_date, the date that an 8-K states."""
    price_screen: bool = True
    """Leave out events with a day above +300% or mostly no volume in estimation, or a day above +500% in the window."""
    test: TestName = "adjusted_bmp"
    """The test in the main tables: adjusted_bmp, bmp, patell, t, generalised_sign or rank."""
    path: Window = (-5, 10)
    """The days of the chart of the average CAR."""
    events: FilePaths = Field(default=(), examples=[["my-events.csv"]])
    """Your own list of events, studied beside the filings: ticker or permno, date, and optionally class."""
    car_margin: PositiveFloat = 0.005
    """The half-width wanted for a corrected mean CAR, as a fraction. The report gives the gold set that it needs."""
    share_margin: PositiveFloat = 0.02
    """The same for a class's share."""
    score_margin: PositiveFloat = 0.05
    """The same for a mean score."""

    @model_validator(mode="after")
    def _windows_fit_together(self) -> Self:
        start, end = self.estimation
        for window in self.windows:
            if window[0] <= end:
                raise ValueError(f"the window {list(window)} must start after estimation ends, on day {end}")
            if self.windows.count(window) > 1:
                raise ValueError(f"the window {list(window)} is there twice")
        if self.min_estimation_days > end - start + 1:
            raise ValueError(f"estimation has only {end - start + 1} days; lower min_estimation_days")
        if self.path[1] <= end:
            raise ValueError(f"path must end after estimation does, on day {end}")
        return self
