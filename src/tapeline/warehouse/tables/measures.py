"""Filing-level measures from the labels of paragraphs, and their slopes on abnormal returns."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.event_study import ESTIMATE, OUTCOME, number
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR
from tapeline.warehouse.tables.labels import DIMENSION, RUBRIC
from tapeline.warehouse.tables.market import SECURITY

_MEASURE = (
    RUBRIC,
    DIMENSION,
    Column("estimand", "VARCHAR", "share: of the words in scope that have the label. score: the mean level."),
    Column("label", "VARCHAR", "The label; all, for a score."),
)
_FORM = Column("form", "VARCHAR", "10-K, 10-Q or 8-K, with its variants. Forms are never pooled.")
_MEASURE_KEY = tuple(column.name for column in _MEASURE)

FILING_MEASURES = Table(
    "filing_measures",
    "Each filing's measures, for every rubric that labels paragraphs. `tapeline measures` prints them side by side.",
    key=(*_MEASURE_KEY, "accession"),
    columns=(
        *_MEASURE,
        ACCESSION,
        number(
            "value", "Null if under 90% of its units' words are labelled. With no unit, a share is 0 and a score null."
        ),
        Column("units", "INTEGER", "Its paragraphs that the rubric reads."),
        Column("words", "INTEGER", "The words of all its paragraphs in the rubric's sections, read or not."),
    ),
)

MEASURED_EVENTS = Table(
    "measured_events",
    "The filings that have measures and a CAR over the first window, with the controls of the slopes.",
    key=("accession",),
    columns=(
        ACCESSION,
        Column("position", "INTEGER", "Its place in time, from 0. Of an issuer-day's filings the first counts."),
        _FORM,
        SECURITY,
        Column("day0", "DATE", "Day 0, by [event_study] anchor."),
        Column("car", "DOUBLE", "Its cumulative abnormal return, as a fraction."),
        number("size", "The log of its mean daily dollar volume in the estimation window."),
        Column("industry", "VARCHAR", "One of eight ranges of SIC codes, or other.", nullable=True),
        FISCAL_YEAR,
    ),
)

MEASURE_SLOPES = Table(
    "measure_slopes",
    "The change in CAR over the first window for one standard deviation of a measure, with CR2 errors by firm.",
    key=(*_MEASURE_KEY, "form", "controls", "outcome"),
    columns=(
        *_MEASURE,
        _FORM,
        Column("controls", "VARCHAR", "none, or size_industry_year."),
        OUTCOME,
        *ESTIMATE,
        number("sd", "The measure's standard deviation over these events."),
        Column("events", "INTEGER", "The issuer-days that have the measure and a CAR."),
        Column("firms", "INTEGER", "Their securities."),
        Column("reason", "VARCHAR", "Why there is no estimate.", nullable=True),
    ),
)
