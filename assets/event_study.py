"""Comparing abnormal returns across classes of event."""

from tapeline.assets.cars import MARKET
from tapeline.errors import TapelineError
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.settings.root import Settings
from tapeline.warehouse.tables import event_study as tables

STUDY_INPUTS = ["event_classes", "events", "event_list", *MARKET]


def rules_and_rubrics(settings: Settings) -> object:
    return settings.event_study.model_dump(exclude={"events"}), load_rubrics(settings.labelling.rubrics)


@asset(tables.EVENT_LIST, reads=["trading_days"], uses=lambda s: (s.event_study.events, s.inputs.date_order))
def event_list(step: Step) -> None:
    """Day 0 is the first trading day on or after a date, or the first that closes after a time of day."""
    import polars as pl

    from tapeline.events.event_list import read_event_list
    from tapeline.market.files import table_files

    sessions, rows = step.warehouse.read("FROM trading_days ORDER BY date"), tables.EVENT_LIST.frame()
    for path in table_files(step.settings.event_study.events):
        listed = read_event_list(path, sessions, step.settings.inputs.date_order)
        named = pl.coalesce("event_id", pl.format("{}:{}", pl.lit(path.name), "row"))
        rows = pl.concat([rows, listed.with_columns(named).select(rows.columns)])
        for repeated in rows["event_id"].filter(rows["event_id"].is_duplicated()).head(1):
            raise TapelineError(f"{path}: two events have the id {repeated!r}; give each its own")
    step.warehouse.replace(tables.EVENT_LIST, rows)


@asset(
    tables.EVENT_CLASSES,
    reads=["study_labels", "label_units", "events", "event_list"],
    uses=lambda settings: load_rubrics(settings.labelling.rubrics),
)
def event_classes(step: Step) -> None:
    """A filing labelled by paragraph takes the label that covers most of its words, or the level nearest its mean."""
    import polars as pl

    from tapeline.events.filing_classes import filing_classes, given_classes
    from tapeline.events.stored import dimensions, keyed, labelled_units
    from tapeline.validation.filer_items import CLASS_OF_ITEM, filer_class

    parts = [
        keyed(filing_classes(labelled_units(step.warehouse, key), dimension), key)
        for key, dimension in dimensions(load_rubrics(step.settings.labelling.rubrics)).items()
    ]
    reports = step.warehouse.read("SELECT accession, items, filing_date FROM events WHERE form_family = '8-K'")
    reports = reports.select(event_id="accession", label=filer_class(pl.col("items"), pl.col("filing_date")))
    order = [*dict.fromkeys(CLASS_OF_ITEM.values()), "other"]
    parts.append(keyed(given_classes(reports, order), (tables.FILER_ITEMS, "class")))
    listed = step.warehouse.read("FROM event_list")
    parts.append(keyed(given_classes(listed, sorted(listed["label"].unique())), (tables.OWN_LIST, "class")))
    step.warehouse.replace_all({tables.EVENT_CLASSES: parts})


@asset(
    tables.STUDY_EVENTS,
    tables.CAR_TESTS,
    tables.CAR_PATHS,
    reads=["cars", *STUDY_INPUTS],
    uses=rules_and_rubrics,
)
def event_study(step: Step) -> None:
    """An issuer-day counts once per class, and forms are not pooled. The default test allows for variance that the
    event adds, and for events that share dates.
    """
    from tapeline.events.stored import Studies, keyed

    studies = dict(Studies(step.warehouse, step.settings.event_study, load_rubrics(step.settings.labelling.rubrics)))
    parts = {
        tables.STUDY_EVENTS: [keyed(study.detail, key) for key, study in studies.items()],
        tables.CAR_TESTS: [keyed(study.tests, key) for key, study in studies.items()],
        tables.CAR_PATHS: [keyed(study.path, key) for key, study in studies.items()],
    }
    step.warehouse.replace_all(parts)


@asset(tables.REACTIONS, reads=["study_events", "event_classes"])
def reactions(step: Step) -> None:
    """Errors are CR2 with Satterthwaite's degrees of freedom, which hold with few firms."""
    from tapeline.events.stored import counted_classes, keyed
    from tapeline.events.study import reactions_of

    events = step.warehouse.read("""
        SELECT study_events.*, position FROM study_events JOIN event_classes USING (study, dimension, event_id)
        WHERE reason IS NULL""")
    parts = [keyed(reactions_of(classes.sample), key) for key, classes in counted_classes(events)]
    step.warehouse.replace_all({tables.REACTIONS: parts})


@asset(
    tables.CORRECTED_ESTIMATES,
    reads=["study_events", "study_labels", "consensus", "label_units", "gold_labels", "gold_frames"],
    uses=rules_and_rubrics,
)
def corrected_estimates(step: Step) -> None:
    """Design-based supervised learning (Egami, Hinck, Stewart and Wei 2023), tuned as in PPI++. It holds even when the
    labels' errors depend on returns, but only if the gold set is a probability sample of the study's own units.
    """
    from tapeline.events import corrected
    from tapeline.events.stored import dimensions, gold_sets, keyed, units_to_correct

    parts = []
    for key, dimension in dimensions(load_rubrics(step.settings.labelling.rubrics)).items():
        units, gold = units_to_correct(step.warehouse, key), gold_sets(step.warehouse, key)
        found = corrected.corrected_estimates(units, gold, dimension, step.settings.event_study)
        parts += [keyed(rows, key) for rows in found]
    step.warehouse.replace_all({tables.CORRECTED_ESTIMATES: parts})
