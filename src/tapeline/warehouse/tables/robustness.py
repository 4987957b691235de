"""The event study again, with one thing changed at a time."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.event_study import COUNTED_ESTIMATE, LABEL, OUTCOME, STUDY, number

VARIANT = Column("variant", "VARCHAR", "What was changed.")


def _check(name: str, description: str) -> Table:
    baseline = number("baseline", "The main study's estimate; for other labels, on the units that have both.")
    columns = (*STUDY, VARIANT, LABEL, OUTCOME, *COUNTED_ESTIMATE, baseline)
    return Table(f"robustness_{name}", description, ("study", "dimension", "variant", "label", "outcome"), columns)


WINDOWS = _check("windows", "Class means over the other windows.")
ANCHORS = _check("anchors", "Class means with day 0 set in the other ways.")
MODELS = _check("models", "Class means under the other models of the normal return.")
UNSCREENED = _check("unscreened", "Class means with no price screen.")
INFERENCE = _check("inference", "Class means with other standard errors.")
ISOLATED = _check("isolated", "Class means of the events with no other filing of their issuer in the window.")
KNOWN_TIME = _check("known_time", "Class means of the filings whose acceptance time is known.")
ITEMS = _check("items", "Regressions on item indicators, of which a filing may have several.")
OTHER_VENDOR = _check("other_vendor", "Class means under another vendor's labels.")
MASKED = _check("masked", "Class means under labels made with names, tickers and dates hidden.")
AFTER_CUTOFF = _check("after_cutoff", "Class means of the filings made after the training cutoff of every LLM.")

CHECKS = (
    *(WINDOWS, ANCHORS, MODELS, UNSCREENED, INFERENCE, ISOLATED, KNOWN_TIME, ITEMS),
    *(OTHER_VENDOR, MASKED, AFTER_CUTOFF),
)
OF_THE_SAMPLE = (UNSCREENED.name, ISOLATED.name, KNOWN_TIME.name)
"""These only add or drop events, so with the main study's count they test nothing."""

TONE = Table(
    "robustness_tone",
    "Within each class, the change in CAR and |CAR| for one standard deviation of dictionary tone.",
    key=("study", "dimension", "label", "outcome"),
    columns=(*STUDY, LABEL, OUTCOME, *COUNTED_ESTIMATE),
)

_VERDICT = "same; close, if only classes that the main study cannot tell apart change places; or reversed."

SUMMARY = Table(
    "robustness_summary",
    "Whether the ordering of the classes survives each check.",
    key=("study", "dimension", "position"),
    columns=(
        *STUDY,
        Column("position", "INTEGER", "The row's place in the table."),
        Column("source", "VARCHAR", "The table that holds the estimates."),
        VARIANT,
        Column("events", "INTEGER", "Issuer-days, summed over the classes.", nullable=True),
        Column("abs_car_order", "VARCHAR", "The classes from the largest mean |CAR| to the smallest.", nullable=True),
        Column("abs_car_verdict", "VARCHAR", f"The ordering by |CAR|: {_VERDICT}", nullable=True),
        Column("car_verdict", "VARCHAR", "The same for the ordering by CAR.", nullable=True),
        Column("significant", "INTEGER", "The classes whose mean CAR has p < 0.05 in the main study.", nullable=True),
        Column("still_significant", "INTEGER", "Those for which it has here too, with the same sign.", nullable=True),
        Column("reason", "VARCHAR", "Why the check gives no ordering.", nullable=True),
    ),
)
