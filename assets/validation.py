"""Validation: gold sets, agreement with them, and the gate between labels and studies."""

from datetime import date

from tapeline.assets.labels import instruments
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import Rubric, load_rubrics
from tapeline.llm.models import training_cutoff
from tapeline.settings.root import Settings
from tapeline.warehouse.tables.freezes import FREEZES, INSTRUMENT_VERSIONS, TEST_LOOKS, VERSIONS_TRIED
from tapeline.warehouse.tables.gold import GOLD_FRAMES, GOLD_LABELS, GOLD_SETS
from tapeline.warehouse.tables.validation import (
    CALIBRATION,
    CODER_AGREEMENT,
    GOLD_METRICS,
    LABEL_STATUS,
    PROBE_AGREEMENT,
    PROBE_LABELS,
    REFERENCE_METRICS,
    REFERENCE_VERDICTS,
    STUDY_LABELS,
    WORD_LIST_METRICS,
)

CODING = ["gold_draw_units", "gold_retirements", "gold_codings", "label_units"]
MODEL_LABELS = ["label_units", "filings", "consensus", "instrument_versions"]


def _rubrics(settings: Settings) -> dict[str, Rubric]:
    return load_rubrics(settings.labelling.rubrics)


def _cutoffs(settings: Settings) -> dict[str, date | None]:
    return {annotator.name: training_cutoff(annotator) for annotator in settings.labelling.annotators}


@asset(GOLD_LABELS, GOLD_SETS, GOLD_FRAMES, reads=CODING, uses=lambda s: (s.gold.files, _rubrics(s)))
def gold_labels(step: Step) -> None:
    """A drawn unit's gold label is the adjudicator's, or else the one that all its coders gave."""
    from tapeline.validation.gold_sets import gather

    gold = gather(step.warehouse, _rubrics(step.settings), step.settings.gold.files)
    with step.warehouse.transaction() as transaction:
        transaction.replace(GOLD_LABELS, gold.labels)
        transaction.replace(GOLD_SETS, gold.states)
        transaction.replace(GOLD_FRAMES, gold.frames)


@asset(CODER_AGREEMENT, reads=CODING, uses=_rubrics)
def coder_agreement(step: Step) -> None:
    """Kappa and alpha for each two coders and for all together, and what merging adjacent levels would do to them."""
    from tapeline.validation.coders import coder_scores

    rows = [row for rubric in _rubrics(step.settings).values() for row in coder_scores(step.warehouse, rubric)]
    step.warehouse.replace(CODER_AGREEMENT, CODER_AGREEMENT.frame(rows))


@asset(INSTRUMENT_VERSIONS, VERSIONS_TRIED, reads=["consensus"], uses=instruments)
def instrument_versions(step: Step) -> None:
    """A change to what the annotators are told, or to who they are, makes a new version. Every one is kept."""
    from tapeline.validation.record import instrument, record_versions

    used = step.warehouse.read("SELECT DISTINCT rubric, rubric_version FROM consensus WHERE label IS NOT NULL").rows()
    rubrics = [rubric for rubric in _rubrics(step.settings).values() if (rubric.name, rubric.version) in used]
    present = [instrument(step.settings.labelling, rubric) for rubric in rubrics]
    with step.warehouse.transaction() as transaction:
        transaction.replace(INSTRUMENT_VERSIONS, INSTRUMENT_VERSIONS.frame(present))
        record_versions(transaction, present)


@asset(
    GOLD_METRICS,
    REFERENCE_METRICS,
    REFERENCE_VERDICTS,
    CALIBRATION,
    TEST_LOOKS,
    reads=[*MODEL_LABELS, "annotator_labels", "gold_labels", "gold_sets", "test_openings"],
    peeks=["freezes"],
    uses=lambda settings: (_rubrics(settings), _cutoffs(settings), settings.labelling.students),
)
def gold_metrics(step: Step) -> None:
    """Compares the models' labels, before corrections, with each gold split and with the filer's own item numbers.

    Units are weighted by the inverse of their chance of being drawn, and the bootstrap resamples issuers. A drawn
    set's test split stays sealed until `tapeline gold test`. Scoring a test split counts as a look and freezes the
    version.
    """
    from tapeline.instruments.students import students_in_use
    from tapeline.validation.comparison import compare_stored
    from tapeline.validation.record import record_looks

    versions = dict(step.warehouse.read("SELECT rubric, version FROM instrument_versions").iter_rows())
    learnt = {name: student.fitted_on for name, student in students_in_use(step.settings.labelling).items()}
    found = [
        compare_stored(step.warehouse, rubric, versions[name], _cutoffs(step.settings), learnt.get(name))
        for name, rubric in _rubrics(step.settings).items()
        if name in versions
    ]
    verdicts = REFERENCE_VERDICTS.frame(row for one in found for row in one.verdicts)
    with step.warehouse.transaction() as transaction:  # one, so that no score can be seen without its look
        record_looks(transaction, verdicts)
        transaction.replace(REFERENCE_VERDICTS, verdicts)
        transaction.replace(REFERENCE_METRICS, REFERENCE_METRICS.frame(row for one in found for row in one.metrics))
        transaction.replace(CALIBRATION, CALIBRATION.frame(row for one in found for row in one.calibration))
        transaction.replace(
            GOLD_METRICS,
            """SELECT reference_metrics.* FROM reference_metrics
               JOIN reference_verdicts USING (rubric, dimension, reference, split)
               WHERE is_headline AND breakdown = 'overall' AND metric <> 'agreement'""",
        )


@asset(
    WORD_LIST_METRICS,
    reads=["label_units", "filings", "gold_labels", "gold_sets", "test_openings"],
    peeks=["sections", "paragraphs", "filing_catalog"],
    uses=lambda s: s.tone.validate_against and (s.tone.validate_against, s.tone.matching, s.dictionaries, _rubrics(s)),
)
def word_list_metrics(step: Step) -> None:
    """Labels each test unit by the sign of its tone, and scores that as the models' labels are scored."""
    settings, rows = step.settings, WORD_LIST_METRICS.frame()
    if settings.tone.validate_against:
        from tapeline.tone.scoring import Lexicon
        from tapeline.tone.validation import tone_scale, word_list_scores

        scale = tone_scale(_rubrics(settings), settings.tone.validate_against)
        lexicon = Lexicon.read(settings.dictionaries, settings.tone.matching)
        rows = WORD_LIST_METRICS.frame(word_list_scores(step.warehouse, lexicon, *scale))
    step.warehouse.replace(WORD_LIST_METRICS, rows)


@asset(
    LABEL_STATUS,
    reads=["reference_verdicts", "test_looks", "instrument_versions", "gold_sets"],
    peeks=["freezes"],
    uses=_rubrics,
)
def label_status(step: Step) -> None:
    """Labels that miss the pass mark stay blocked until they pass. Deleting the gold set changes nothing."""
    from tapeline.validation.status import statuses

    rows = [row for rubric in _rubrics(step.settings).values() for row in statuses(step.warehouse, rubric)]
    step.warehouse.replace(LABEL_STATUS, LABEL_STATUS.frame(rows))


@asset(STUDY_LABELS, FREEZES, reads=["labels", "label_status", "instrument_versions", "cars"])
def study_labels(step: Step) -> None:
    """Releases labels to the studies. They count as having met returns once one of their filings has a CAR."""
    from tapeline.validation.population import IS_PRESENT_VERSION

    with step.warehouse.transaction() as transaction:
        transaction.replace(
            STUDY_LABELS,
            f"""SELECT given.*, status FROM labels AS given JOIN label_status USING (rubric, dimension)
                SEMI JOIN instrument_versions AS present ON {IS_PRESENT_VERSION} WHERE status <> 'failed'""",
        )
        transaction.append(
            FREEZES,
            """SELECT rubric, version, 'returns' AS cause, now() AS frozen_at FROM instrument_versions
               WHERE rubric IN (SELECT rubric FROM study_labels SEMI JOIN cars USING (accession))""",
        )


@asset(
    PROBE_LABELS,
    reads=MODEL_LABELS,
    peeks=["sections", "paragraphs", "filing_catalog"],
    uses=lambda s: (instruments(s), s.labelling.other_vendor, s.gold.llm_probes, s.gold.probe_units),
)
def probe_labels(step: Step) -> None:
    """Labels a random sample again: by another vendor, with names, tickers and dates masked, or just as before.

    Labels that change under masking may rest on a model's memory of the company, and so on hindsight.
    """
    import polars as pl

    from tapeline.validation.probes import run_probes

    frames = [PROBE_LABELS.frame()]
    for rubric in _rubrics(step.settings).values():
        labels, gaps = run_probes(step.home, step.warehouse, step.settings, rubric)
        frames += labels
        step.gaps += gaps
    step.warehouse.replace(PROBE_LABELS, pl.concat(frames))


@asset(PROBE_AGREEMENT, reads=[*MODEL_LABELS, "probe_labels"], uses=_rubrics)
def probe_agreement(step: Step) -> None:
    """Kappa between each probe's labels and the models' own, with intervals that resample issuers."""
    from tapeline.validation.probes import probe_scores

    rows = [row for rubric in _rubrics(step.settings).values() for row in probe_scores(step.warehouse, rubric)]
    step.warehouse.replace(PROBE_AGREEMENT, PROBE_AGREEMENT.frame(rows))
