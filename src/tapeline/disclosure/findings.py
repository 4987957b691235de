"""What a rubric's records show, in sentences. A function gives an empty string where nothing was checked."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from tapeline.disclosure.provenance import LOCAL_PREFIX
from tapeline.disclosure.record import Record
from tapeline.disclosure.wording import counted, listed, sentences
from tapeline.llm.models import training_cutoff
from tapeline.validation.exhibits import with_interval
from tapeline.validation.references import FILER_ITEMS

ADVISED_TEST_UNITS = 200
THIN_CLASS = 20
# Landis and Koch (1977), by the upper end of each band.
_BANDS = {0.2: "slight", 0.4: "fair", 0.6: "moderate", 0.8: "substantial", 1.0: "almost perfect"}


def kappa_band(kappa: float) -> str:
    return "poor" if kappa < 0 else next(band for top, band in _BANDS.items() if round(kappa, 2) <= top)


def validation(record: Record) -> str:
    """Each dimension's status note, which names its reference and who labelled that."""
    bands = {
        dimension.name: f"Landis and Koch call such a kappa {kappa_band(kappa)}."
        for dimension, verdict, scores in record.headlines
        if (kappa := scores.filter(metric="kappa")["value"].item()) is not None and verdict["outcome"] != "undecided"
    }
    notes = {row["dimension"]: sentences(row["note"], bands.get(row["dimension"])) for row in record.statuses}
    if len(distinct := set(notes.values())) == 1:
        return distinct.pop()
    return sentences(*(f"For {dimension}: {note}" for dimension, note in notes.items()))


def systematic_error(record: Record) -> str:
    """The class that is missed most, and where its units go."""
    said = []
    for dimension, _, scores in record.headlines:
        recalls = scores.filter(pl.col("units") > 0, metric="recall").sort("value", "class_name")
        weakest = recalls.row(0, named=True)
        name, subject = weakest["class_name"], record.subject(dimension.name)
        taken_for = scores.filter(pl.col("predicted") != name, pl.col("units") > 0, metric="confusion", class_name=name)
        if taken_for.is_empty():
            said.append(f"No label of {subject} differs from the reference, in {recalls['units'].sum():,} units.")
            continue
        other = taken_for.sort("value", "predicted").row(-1, named=True)
        said.append(
            f"The class of {subject} that is missed most is {name}, with recall "
            f"{with_interval(weakest['value'], weakest['ci_low'], weakest['ci_high'])} on {weakest['units']:,} units; "
            f"{other['value']:.0%} of it is labelled {other['predicted']}. A mean by label mixes the two classes."
        )
    return sentences(*said)


def probe(record: Record, name: str) -> str:
    rows = record.read(
        """SELECT dimension, annotator, same.value AS share, same.units, kappa.value, kappa.ci_low, kappa.ci_high
           FROM probe_agreement AS same JOIN probe_agreement AS kappa USING (rubric, dimension, probe, annotator)
           WHERE rubric = $rubric AND probe = $probe AND same.metric = 'agreement' AND kappa.metric = 'kappa'
           ORDER BY dimension""",
        probe=name,
    ).to_dicts()
    if not rows:
        return ""
    change = {
        "masked": "With names, tickers and dates masked",
        "repeat": "When the same question was put again",
        "other_vendor": f"When {rows[0]['annotator']} was asked instead",
    }
    kept = "; ".join(
        f"{row['share']:.1%} of {row['units']:,} labels of {row['dimension']} stayed the same"
        + ("" if row["value"] is None else f", kappa {with_interval(row['value'], row['ci_low'], row['ci_high'])}")
        for row in rows
    )
    return f"{change[name]}, {kept}."


def disagreement(record: Record) -> str:
    """How often the annotators' first reading left a label unsettled."""
    counts = dict(record.decisions.group_by("agreement").agg(pl.col("units").sum()).iter_rows())
    unsettled = counts.get("judged", 0) + counts.get("disputed", 0)
    if sum(llm["role"] == "annotator" for llm in record.llms) < 2:
        return ""
    return f"The annotators gave no common label in {unsettled:,} of {unsettled + counts.get('consensus', 0):,} cases."


def _cutoffs(record: Record) -> dict[str, date | None]:
    known = {llm.name: training_cutoff(llm) for llm in record.settings.labelling.llms}
    return {name: known.get(name) for name in sorted(llm["annotator"] for llm in record.llms)}


def unknown_cutoffs(record: Record) -> list[str]:
    return [name for name, cutoff in _cutoffs(record).items() if cutoff is None]


def hindsight(record: Record) -> str:
    """For each LLM behind the labels, how many of the texts are older than its training data."""
    cutoffs, unknown = _cutoffs(record), unknown_cutoffs(record)
    said = [unknown and f"No training cutoff is known for {listed(unknown)}, so any filing may precede it."]
    for name in (name for name in cutoffs if name not in unknown):
        earlier = record.read(
            """SELECT count(*) FROM label_units JOIN filings USING (accession)
               WHERE rubric = $rubric AND filing_date <= $cutoff""",
            cutoff=cutoffs[name],
        ).item()
        said.append(
            f"{earlier:,} of {record.units['units']:,} units were filed before the training cutoff of {name}, "
            f"{cutoffs[name]}."
        )
    return sentences(*said)


def after_cutoff(record: Record) -> str:
    """Agreement with the best test split on the filings that a model cannot have read."""
    rows = record.read("""
        SELECT dimension, part, value, ci_low, ci_high, reference_metrics.units FROM reference_metrics
        JOIN reference_verdicts USING (rubric, dimension, reference, split)
        WHERE rubric = $rubric AND is_headline AND breakdown = 'cutoff' AND metric = 'macro_f1'
            AND ends_with(part, ': filed later') ORDER BY ALL""")
    return sentences(
        *(
            f"On {counted(units, 'test unit')} filed after its cutoff, {part.rpartition(':')[0]} has macro-F1 "
            f"{with_interval(*estimate)} for {dimension}."
            for dimension, part, *estimate, units in rows.rows()
        )
    )


def freeze(record: Record) -> str:
    present = record.versions.filter("is_present")
    if present.is_empty():
        return "Nothing has been labelled under the present wording."
    row = present.row(0, named=True)
    tested, met = row["tested_at"], row["met_at"]
    reference = record.read(
        """SELECT arg_min(reference, (looked_at, reference = $items, reference)) FROM test_looks
           WHERE rubric = $rubric AND version = $version""",
        items=FILER_ITEMS,
        version=row["version"],
    ).item()
    against = "the filers' item numbers" if reference == FILER_ITEMS else f"the test split of {reference}"
    events = [(tested, f"was first scored against {against}"), (met, "first met returns")]
    history = ", and after that ".join(f"{what} on {at:%Y-%m-%d}" for at, what in sorted(e for e in events if e[0]))
    return sentences(
        f"Version {row['version']} {f'is frozen. It {history}' if history else 'is not frozen'}.",
        not tested and "It has never been scored on a test split.",
        not met and "Its labels have not met returns.",
        any(status["is_revised"] for status in record.statuses)
        and "Another version met returns first, so this one was chosen after results could be seen.",
    )


def trials(record: Record) -> str:
    """The versions tried, and the looks at each test split."""
    versions = record.versions
    looks = [
        f"{counted(row['looks'], 'look')} at {row['reference']} for {row['dimension']}"
        + (f" ({row['misses']:,} missed the pass mark)" if row["misses"] else "")
        for row in record.looks.iter_rows(named=True)
    ]
    return sentences(
        f"Versions tried: {len(versions):,}, of which {versions['met_at'].count():,} met returns.",
        record.piloted and f"Further wordings that labelled texts and were never scored: {len(record.piloted):,}.",
        f"Test splits: {listed(looks)}." if looks else "No test split has been looked at.",
    )


def reference_limits(record: Record) -> Iterator[str]:
    """What is weak about the references that the headline scores rest on."""
    for dimension, verdict, scores in record.headlines:
        subject, key = record.subject(dimension.name), {"name": verdict["reference"], "dimension": dimension.name}
        kinds, is_weighted = record.read(
            """SELECT list(DISTINCT source_kind), bool_and(inclusion_probability IS NOT NULL) FROM gold_labels
               WHERE rubric = $rubric AND gold_set = $name AND dimension = $dimension AND split = 'test'""",
            **key,
        ).row(0)
        if verdict["reference"] == FILER_ITEMS:
            yield f"{subject} is scored only against item numbers, which filers choose by rules of their own."
            if any(source.startswith(LOCAL_PREFIX) for source in record.sources):
                yield "The local model learnt from item numbers too, so this test favours it."
        else:
            if kinds != ["person"]:
                yield f"The reference of {subject} is not known to be wholly people's work: {verdict['description']}."
            if not is_weighted:
                yield f"Nothing shows that the test units of {subject} are a random sample."
        coders = record.read(
            """SELECT count(DISTINCT coder) FROM gold_codings
               WHERE rubric = $rubric AND gold_set = $name AND dimension = $dimension AND NOT is_adjudication""",
            **key,
        ).item()
        if coders == 1:
            yield f"One coder labelled the gold set of {subject}, so its own error is unknown."
        if verdict["units"] < ADVISED_TEST_UNITS:
            yield f"The test of {subject} has only {counted(verdict['units'], 'unit')}."
        support = dict(scores.filter(metric="recall").select("class_name", "units").iter_rows())
        if thin := [f"{name} ({support[name]})" for name in dimension.values if support[name] < THIN_CLASS]:
            yield f"Classes of {subject} with under {THIN_CLASS} test units, of which little is known: {listed(thin)}."
