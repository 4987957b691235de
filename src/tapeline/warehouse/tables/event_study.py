"""The event study: events by class, their reactions, the tests, and the estimates corrected for label error."""

from dataclasses import replace

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.cars import WINDOW
from tapeline.warehouse.tables.market import SECURITY

# No rubric's name has a hyphen.
FILER_ITEMS = "filer-items"
OWN_LIST = "event-list"


def number(name: str, description: str) -> Column:
    return Column(name, "DOUBLE", description, nullable=True)


STUDY = (
    Column("study", "VARCHAR", f"What classifies the events: a rubric, {FILER_ITEMS} or {OWN_LIST}."),
    Column("dimension", "VARCHAR", "The rubric's dimension; class for the other two."),
)
LABEL = Column("label", "VARCHAR", "The class.")
EVENT = Column("event_id", "VARCHAR", "The accession, or the event_id in event_list.")
DAY0 = Column("day0", "DATE", "Day 0; null for a date outside the trading calendar.", nullable=True)
OUTCOME = Column("outcome", "VARCHAR", "car or abs_car.")
EVENT_COUNT = Column("events", "INTEGER", "The class's issuer-days.")
ESTIMATE = (
    number("estimate", "Returns and shares are fractions. Null where the data give none."),
    number("se", "Its standard error; null with too few clusters."),
    number("df", "The degrees of freedom of its t distribution."),
    number("ci_low", "The low end of its 95% interval."),
    number("ci_high", "The high end."),
    number("p_value", "Two-sided, against zero."),
)
COUNTED_ESTIMATE = (*ESTIMATE, EVENT_COUNT, Column("clusters", "INTEGER", "The clusters that they fall in."))

EVENT_LIST = Table(
    "event_list",
    "Your own events, from [event_study] events.",
    key=("event_id",),
    columns=(Column("event_id", "VARCHAR", "The id that the file gives, or its name and row."), SECURITY, DAY0, LABEL),
)

EVENT_CLASSES = Table(
    "event_classes",
    "The class of each event, in each study.",
    key=("study", "dimension", "event_id"),
    columns=(
        *STUDY,
        EVENT,
        LABEL,
        Column("position", "INTEGER", "The class's place in the tables, from 0."),
        number("score", "On an ordinal dimension, the mean level of the filing's labelled words."),
    ),
)

STUDY_EVENTS = Table(
    "study_events",
    "Each event of each study, over the first window: its CAR and its circumstances, or why it is left out.",
    key=EVENT_CLASSES.key,
    columns=(
        *STUDY,
        EVENT,
        LABEL,
        replace(SECURITY, nullable=True),
        DAY0,
        Column("reason", "VARCHAR", "As in car_exclusions, other_form or same_issuer_day; null if it counts.", True),
        number("car", "Its cumulative abnormal return, as a fraction."),
        number("car_se", "The standard error of that."),
        number("placebo_abs_car", "Its mean |CAR| on up to five earlier days with no filing nearby."),
        number("size", "The log of its mean daily dollar volume in the estimation window."),
        Column("other_events", "INTEGER", "Its issuer's other known filings and events with day 0 in the window."),
        Column("is_near_earnings", "BOOLEAN", "A filing with Item 2.02, perhaps this one, has day 0 in the window."),
        Column("is_filed_late", "BOOLEAN", "An 8-K filed two or more trading days after the date it states.", True),
        Column("is_time_known", "BOOLEAN", "The filing's acceptance time is known; null for your own events.", True),
    ),
)

CLASS_PROFILES = Table(
    "class_profiles",
    "What lies behind each class's mean: medians, and the shares of events that something else may explain.",
    key=("study", "dimension", "label"),
    columns=(
        *STUDY,
        LABEL,
        EVENT_COUNT,
        Column("median_car", "DOUBLE", "The median CAR, as a fraction."),
        Column("median_abs_car", "DOUBLE", "The median |CAR|."),
        Column("share_near_earnings", "DOUBLE", "The share with an earnings filing in the window."),
        number("abs_car_near_earnings", "Their mean |CAR|."),
        number("abs_car_otherwise", "The mean |CAR| of the rest."),
        number("share_filed_late", "Of the 8-Ks that state a date, the share filed two or more trading days after it."),
        number("share_time_unknown", "The share whose acceptance time is unknown."),
    ),
)

REACTIONS = Table(
    "reactions",
    "Mean CAR and |CAR| by class over the first window, with CR2 errors.",
    key=("study", "dimension", "specification", "clustering", "label", "outcome"),
    columns=(
        *STUDY,
        Column("specification", "VARCHAR", "means; size_month, with those controls; or firm_effects, with those too."),
        Column("clustering", "VARCHAR", "firm, date or firm_and_date."),
        LABEL,
        Column("versus", "VARCHAR", "With firm effects, the class that the estimate is a difference from.", True),
        replace(OUTCOME, description="car, abs_car, placebo_abs_car, or excess_abs_car: |CAR| less its placebo."),
        *COUNTED_ESTIMATE,
    ),
)

CAR_TESTS = Table(
    "car_tests",
    "Every test of zero abnormal return, for each class and window.",
    key=("study", "dimension", "label", "window_start", "window_end", "test"),
    columns=(
        *STUDY,
        LABEL,
        *WINDOW,
        EVENT_COUNT,
        Column("mean_car", "DOUBLE", "The mean CAR, as a fraction."),
        Column("median_car", "DOUBLE", "The median CAR."),
        Column("share_positive", "DOUBLE", "The share of CARs above zero."),
        Column("test", "VARCHAR", "adjusted_bmp, bmp, patell, t, generalised_sign or rank."),
        number("statistic", "A t or z statistic; null for a class of one."),
        ESTIMATE[-1],
    ),
)

CAR_PATHS = Table(
    "car_paths",
    "Each class's mean CAR from the start of [event_study] path to each day, with CR2 errors by firm.",
    key=("study", "dimension", "label", "day"),
    columns=(*STUDY, LABEL, Column("day", "INTEGER", "Trading days from day 0."), *COUNTED_ESTIMATE),
)

CORRECTED_ESTIMATES = Table(
    "corrected_estimates",
    "Class means, class shares and mean scores: from the labels, from the gold sample, and corrected by it.",
    key=("study", "dimension", "estimand", "label", "method"),
    columns=(
        *STUDY,
        Column("estimand", "VARCHAR", "car, abs_car, share or score."),
        replace(LABEL, description="The class; all, for a score."),
        Column("method", "VARCHAR", "naive, gold_only or corrected."),
        *ESTIMATE[:-1],
        Column("units", "INTEGER", "The filings or paragraphs that the labels put in the class."),
        Column("gold_set", "VARCHAR", "The gold set whose test split is used.", nullable=True),
        Column("gold_source", "VARCHAR", "Who labelled it, such as person or model.", nullable=True),
        Column("gold_units", "INTEGER", "Those that it puts in the class."),
        number("tuning", "The weight on the labels, from 0 (gold alone) to 1."),
        Column("wanted_margin", "DOUBLE", "The half-width wanted for the interval, from the settings."),
        Column(
            "gold_needed", "INTEGER", "The random gold sample, of all classes, that gives it; null if none can.", True
        ),
        Column("reason", "VARCHAR", "Why there is no gold-only or corrected estimate.", nullable=True),
    ),
)
