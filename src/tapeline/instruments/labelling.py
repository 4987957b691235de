"""Applying a rubric's instrument: the LLMs that the settings name, or else the local model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.corpus import Corpus, given_corpus
from tapeline.instruments.local_labels import credited, local_votes
from tapeline.instruments.panel import Panel
from tapeline.instruments.rubric import Rubric, no_annotator
from tapeline.instruments.students import cascade_student, left_for_llms, model_in_use
from tapeline.llm.ledger import open_ledger
from tapeline.llm.orders import Orders
from tapeline.progress import say
from tapeline.project import Project
from tapeline.settings.labelling import Annotator, Labelling
from tapeline.stats.nested import Mapper
from tapeline.warehouse.store import Warehouse


@dataclass(frozen=True)
class Labelled:
    labels: pl.DataFrame
    """The unit, dimension, label, confidence, source and agreement. An undecided label is null."""
    votes: pl.DataFrame
    """The unit, dimension, annotator, role, label and confidence."""
    gaps: list[str]


def instrument_name(labelling: Labelling, rubric: Rubric) -> str:
    """Who labels the rubric. It changes when a model does."""
    if not labelling.uses_llms(rubric.name):
        model = model_in_use(labelling, rubric)
        return model.name if model else "none"
    annotators, judges = (
        ", ".join(sorted(llm.name for llm in llms)) for llms in (labelling.annotators, labelling.judges)
    )
    if student := cascade_student(labelling, rubric):
        annotators = f"{student.name} (cascade {labelling.cascade}, audit {labelling.audit_share}), then {annotators}"
    return f"{annotators}; judges {judges}" if judges else annotators


def label_corpus(
    home: Path,
    labelling: Labelling,
    rubric: Rubric,
    corpus: Corpus,
    orders: Orders,
    variant: str = "",
    mapper: Mapper | None = None,
) -> Labelled:
    """The graph's labels. Where LLMs decide, the local model's votes are kept, and stand in only in a cascade."""
    model = model_in_use(labelling, rubric)
    local = [local_votes(Warehouse(home), rubric, model, corpus, mapper)] if model else []
    as_label, single = ["unit_id", "dimension", "label", "confidence"], pl.lit("single")
    if labelling.uses_llms(rubric.name):
        asked = left_for_llms(home, labelling, rubric, corpus)
        done = _by_panel(home, labelling, Panel(rubric, labelling.annotators, labelling.judges, variant), asked, orders)
        kept = [votes.join(asked.units, on="unit_id", how="anti") for votes in local]
        labels = [done.labels, *(votes.select(as_label, source="annotator", agreement=single) for votes in kept)]
        return replace(done, labels=pl.concat(labels), votes=pl.concat([done.votes, *local]))
    if model is None:
        raise no_annotator(rubric)
    return Labelled(local[0].select(as_label, source=pl.lit(credited(model, rubric)), agreement=single), local[0], [])


def _by_panel(home: Path, labelling: Labelling, panel: Panel, corpus: Corpus, orders: Orders) -> Labelled:
    for llm in panel.seats.values():
        labelling.refuse_remote(llm)
    with open_ledger(home) as ledger:
        standing, gaps = panel.work(ledger, labelling, corpus, orders)
    if not gaps and not standing.questions.filter(state="keyless").is_empty():
        say(
            f"warning: {panel.rubric.name} was labelled without the models that need {' and '.join(panel.missing_keys)}"
        )
    labels, votes = (corpus.units.join(rows, on="text_hash") for rows in (standing.labels, standing.votes))
    return Labelled(
        labels.select("unit_id", "dimension", "label", "confidence", "source", "agreement"),
        votes.select("unit_id", "dimension", "annotator", "role", "label", "confidence"),
        gaps,
    )


def label_texts(
    home: Path,
    labelling: Labelling,
    rubric: Rubric,
    texts: Sequence[str],
    *,
    ciks: Sequence[int | None] | None = None,
    variant: str = "",
    annotator: Annotator | None = None,
    orders: Orders | None = None,
) -> Labelled:
    """Label any texts as the graph would, or with `annotator` alone. The unit is `row`, a text's place in `texts`.

    An LLM is asked about a text once for each `variant`. A blank text gets no row.
    """
    corpus = given_corpus(texts, ciks)
    if annotator or (labelling.uses_llms(rubric.name) and not cascade_student(labelling, rubric)):
        annotators, judges = ((annotator,), ()) if annotator else (labelling.annotators, labelling.judges)
        done = _by_panel(home, labelling, Panel(rubric, annotators, judges, variant), corpus, orders or Orders())
    else:
        done = label_corpus(home, labelling, rubric, corpus, orders or Orders(), variant)
    labels, votes = (rows.rename({"unit_id": "row"}).sort("row", "dimension") for rows in (done.labels, done.votes))
    return Labelled(labels, votes, done.gaps)


def label_directly(project: Project, rubric: Rubric, texts: Sequence[str], *, retry: bool = False) -> Labelled:
    """Ask the project's LLMs now, for a user who is waiting."""
    labelling = project.settings.labelling
    require_llms(labelling, rubric)
    done = label_texts(project.home, labelling, rubric, texts, orders=Orders(direct="yes", retry=retry))
    if undecided := done.labels.filter(pl.col("agreement").is_in(["disputed", "failed"]))["row"].n_unique():
        say(f"warning: {undecided:,} texts lack a label, for want of a usable reply or a majority; see llm_calls")
    return done


def require_llms(labelling: Labelling, rubric: Rubric) -> None:
    if not labelling.uses_llms(rubric.name):
        key = "llm_rubrics does not list it" if labelling.annotators else "annotators names none"
        raise TapelineError(f"no LLM labels '{rubric.name}': [labelling] {key}")
