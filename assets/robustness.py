"""The event study again, with one thing changed at a time."""

from datetime import date
from functools import partial

from tapeline.assets.event_study import STUDY_INPUTS, rules_and_rubrics
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.llm.models import training_cutoff
from tapeline.settings.root import Settings
from tapeline.warehouse.tables import robustness as tables
from tapeline.warehouse.tables.event_study import FILER_ITEMS


def _last_cutoffs(settings: Settings) -> dict[str, date]:
    """For each rubric whose LLMs all have a known training cutoff, the last of them."""
    labelling = settings.labelling
    cutoffs = [training_cutoff(llm) for llm in (*labelling.annotators, *labelling.judges)]
    known = [cutoff for cutoff in cutoffs if cutoff]
    # A cascade's student labels most texts, and what it has read is not known.
    if len(known) < len(cutoffs) or labelling.cascade:
        return {}
    return {name: max(known) for name in load_rubrics(labelling.rubrics) if labelling.uses_llms(name)}


@asset(
    *tables.CHECKS,
    reads=[*STUDY_INPUTS, "study_labels", "label_units", "probe_labels"],
    uses=lambda settings: (rules_and_rubrics(settings), _last_cutoffs(settings)),
)
def robustness(step: Step) -> None:
    """Errors are CR2 by firm unless the variant says otherwise. The checks share one reading of the returns."""
    import polars as pl

    from tapeline.events import robustness as checks
    from tapeline.events.stored import Studies, dimensions, keyed, labelled_units

    rubrics = load_rubrics(step.settings.labelling.rubrics)
    studies, rubric_dimensions = Studies(step.warehouse, step.settings.event_study, rubrics), dimensions(rubrics)
    probes = step.warehouse.read("FROM probe_labels")
    parts: dict = {table: [] for table in tables.CHECKS}
    for key, study in studies:
        if study.sample().is_empty():
            continue
        variants = {
            tables.WINDOWS: checks.other_windows(study),
            tables.ANCHORS: checks.other_anchors(study),
            tables.MODELS: checks.other_models(study),
            tables.UNSCREENED: checks.unscreened(study),
            tables.INFERENCE: checks.other_inference(study),
            tables.ISOLATED: checks.isolated(study),
            tables.KNOWN_TIME: checks.known_time(study),
        }
        if key[0] == FILER_ITEMS:
            variants[tables.ITEMS] = checks.item_indicators(studies.of_reports())
        elif key in rubric_dimensions:
            variants[tables.AFTER_CUTOFF] = checks.after_cutoff(study, _last_cutoffs(step.settings).get(key[0]))
            units, study_of = labelled_units(step.warehouse, key), partial(studies.of_filings, key[0])
            for table, probe in ((tables.OTHER_VENDOR, "other_vendor"), (tables.MASKED, "masked")):
                labels = probes.filter(rubric=key[0], dimension=key[1], probe=probe)
                variants[table] = checks.relabelled(study_of, units, labels, rubric_dimensions[key])
        main = checks.means(study)
        for table, found in variants.items():
            parts[table] += [
                keyed(checks.beside(rows, main), key).with_columns(variant=pl.lit(name)) for name, rows in found
            ]
    step.warehouse.replace_all(parts)


@asset(
    tables.TONE,
    reads=["study_events", "sections", "paragraphs", "label_units", "dictionaries"],
    uses=lambda settings: (list(settings.dictionaries.items()), settings.tone.matching),
)
def robustness_tone(step: Step) -> None:
    """Tone is positive less negative words over all words, by the word list `lm`, or else the first that has such
    words. It is read from the paragraphs that a rubric labels, or else from the whole filing without its boilerplate.
    """
    from tapeline.events.stored import counted_classes, keyed, with_tone
    from tapeline.tone.scoring import Lexicon, main_dictionary

    parts = []
    lists = step.settings.dictionaries
    if name := main_dictionary(lists, step.warehouse.read("FROM dictionaries")):
        toned = with_tone(step.warehouse, Lexicon.read({name: lists[name]}, step.settings.tone.matching))
        parts = [keyed(classes.slopes("tone"), key) for key, classes in counted_classes(toned)]
    step.warehouse.replace_all({tables.TONE: parts})


@asset(tables.SUMMARY, reads=["study_events", *(table.name for table in tables.CHECKS)])
def robustness_summary(step: Step) -> None:
    """An ordering is reversed only if two classes change places that the main study tells apart, at the 5% level after
    Holm's correction for the number of pairs.
    """
    from tapeline.events.ordering import survival
    from tapeline.events.stored import counted_classes

    with step.warehouse.transaction() as transaction:
        events = transaction.read("FROM study_events WHERE reason IS NULL")
        checks = {table.name: transaction.read(f"FROM {table.name}") for table in tables.CHECKS}
    rows = []
    for (study, dimension), classes in counted_classes(events):
        own = {name: table.filter(study=study, dimension=dimension) for name, table in checks.items()}
        key = {"study": study, "dimension": dimension}
        rows += [row | key | {"position": position} for position, row in enumerate(survival(classes, own))]
    step.warehouse.replace(tables.SUMMARY, tables.SUMMARY.frame(rows))
