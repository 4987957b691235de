"""Who gave a rubric's labels, and who gave those that they are checked against."""

from collections.abc import Iterator

from tapeline.disclosure.record import Record
from tapeline.disclosure.wording import counted, days, listed, sentences
from tapeline.instruments.students import students_in_use
from tapeline.training.trained import NAME_PREFIX
from tapeline.validation.exhibits import with_interval
from tapeline.validation.references import FILER_ITEMS, SOURCES

LOCAL_PREFIX = "linear-"
_SHIPPED_LEARNT_FROM = {
    "event_type": "public 8-Ks classed by their filers' item numbers, and from model-written passages",
    "cyber": "model-labelled paragraphs of public filings, and from model-written passages",
}
_CODERS = {"person": "a person", "model": "a model", "simulated": "simulated"}
DECISIONS = {
    "consensus": "Labelled alike by all annotators",
    "judged": "Labelled by a majority of the judges",
    "single": "Labelled by one model",
    "disputed": "No label: no majority",
    "failed": "No label: no usable reply",
    "waiting": "No label: waiting for replies",
    "outdated": "No label from this version yet",
}


def labellers(record: Record) -> Iterator[str]:
    """A few sentences on each model behind the present labels."""
    for llm in record.llms:
        yield (
            f"The LLM {llm['annotator']} as {llm['role']}, whose replies name {listed(llm['models'])}. Usable replies: "
            f"{llm['replies']:,}, logged {days(llm['first'], llm['last'])}."
        )
    for source in record.sources:
        name, _, remark = source.partition(" ")
        if name.startswith(NAME_PREFIX):
            yield _student(record, name)
        elif name.startswith(LOCAL_PREFIX) and remark:
            yield f"The local model {name}, a logistic regression fitted only to the rubric's examples and definitions."
        elif name.startswith(LOCAL_PREFIX):
            yield (
                f"The local model {name}, a logistic regression on words and cues that comes with Tapeline. It learnt "
                f"from {_SHIPPED_LEARNT_FROM[record.rubric.name]}, and does not follow edits to the definitions. An "
                "issuer that it learnt from is labelled by a copy fitted without that issuer."
            )


def _student(record: Record, name: str) -> str:
    student = students_in_use(record.settings.labelling)[record.rubric.name]
    cascade = [
        sentences(
            f"It labelled {row['kept']:,} of {row['texts']:,} distinct texts alone and left the rest to the LLMs.",
            row["audited"]
            and f"On a random audit of {row['audited']:,} that it was sure of, the LLMs agreed with a share of "
            f"{with_interval(row['agreement'], row['ci_low'], row['ci_high'])}.",
        )
        for row in record.rows("cascade_audit")
    ]
    return sentences(
        f"The student {name} ({student.record.student.method}), fitted on "
        f"{counted(student.fitted_on['text_hash'].n_unique(), 'text')} with labels from "
        f"{'; '.join(student.record.teachers)}. It inherits their errors.",
        student.record.simulated and "Those texts were simulated.",
        *cascade,
    )


def corrections(record: Record) -> str:
    """Empty if no label was changed in review."""
    found = record.read("""
        SELECT coalesce(source_kind, 'unstated') AS kind, count(*) AS labels
        FROM (SELECT rubric, unit_id, dimension, arg_max_null(source_kind, corrected_at) AS source_kind
              FROM corrections GROUP BY ALL)
        JOIN labels USING (rubric, unit_id, dimension) WHERE rubric = $rubric AND agreement = 'corrected'
        GROUP BY kind ORDER BY kind""")
    kinds = listed(f"{count:,} {SOURCES[kind][1]}" for kind, count in found.rows())
    return kinds and f"Labels that were given in review, which no score counts: {kinds}."


def gold_sets(record: Record) -> Iterator[str]:
    """A few sentences on each reference: how it was chosen, its size and who labelled it."""
    draws = {row["gold_set"]: row for row in record.rows("gold_draws")}
    splits = record.read("""
        SELECT gold_set, split, max(units) AS units, min(labelled) AS labelled FROM gold_sets WHERE rubric = $rubric
        GROUP BY ALL ORDER BY ALL""")
    for (name,), sizes in splits.group_by("gold_set", maintain_order=True):
        kinds, is_weighted = record.read(
            """SELECT list(DISTINCT source_kind ORDER BY source_kind), bool_and(inclusion_probability IS NOT NULL)
               FROM gold_labels WHERE rubric = $rubric AND gold_set = $name""",
            name=name,
        ).row(0)
        if draw := draws.get(name):
            strata = f", stratified by {listed(draw['strata'])}" if draw["strata"] else ""
            chosen = f"drawn at random on {draw['drawn_at']:%Y-%m-%d} (seed {draw['seed']}{strata}), split by issuer"
        else:
            chosen = f"a ready-made file that {'states' if is_weighted else 'does not state'} each unit's chance"
        yield sentences(
            f"Gold set {name}: {chosen}.",
            *(
                f"The {split} split has {units:,} units, {done:,} with a label."
                for _, split, units, done in sizes.rows()
            ),
            kinds and f"Its units are {' or '.join(SOURCES[kind][1] for kind in kinds)}.",
            draw and _coders(record, name),
        )
    for row in record.rows("gold_retirements"):
        yield f"Gold set {row['gold_set']} was retired on {row['retired_at']:%Y-%m-%d}."
    for row in record.rows("reference_verdicts"):
        if row["reference"] == FILER_ITEMS:
            yield f"The filers' own item numbers, for {counted(row['units'], 'report')}. They are no gold set."


def _coders(record: Record, name: str) -> str:
    coders = record.read(
        """SELECT coder, is_adjudication, source_kind, count(DISTINCT unit_id) FROM gold_codings
           WHERE rubric = $rubric AND gold_set = $name GROUP BY ALL ORDER BY is_adjudication, coder, source_kind""",
        name=name,
    )
    who = listed(
        f"{coder} ({_CODERS[kind]}; {'settled' if settles else 'coded'} {units:,})"
        for coder, settles, kind, units in coders.rows()
    )
    agreement = [
        f"Before adjudication, {row['coders']} agree on {row['dimension']} with kappa "
        f"{with_interval(row['value'], row['ci_low'], row['ci_high'])}."
        for row in record.rows("coder_agreement")
        if (row["gold_set"], row["metric"], row["merged"]) == (name, "kappa", None)
    ]
    return sentences(who and f"Coders, as declared on import: {who}.", *agreement)
