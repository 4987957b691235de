"""Applying a rubric's instrument: the LLMs that the settings name, or else the local model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tapeline.errors import TapelineError, did_you_mean
from tapeline.instruments.corpus import Corpus, given_corpus
from tapeline.instruments.local_labels import local_votes
from tapeline.instruments.rubric import Rubric, load_rubrics
from tapeline.settings.labelling import Annotator, Labelling
from tapeline.warehouse.store import Warehouse


@dataclass(frozen=True)
class Labelled:
    labels: pl.DataFrame
    """The unit, dimension, label, confidence, source and agreement. An undecided label is null."""
    votes: pl.DataFrame
    """The unit, dimension, annotator, role, label and confidence."""
    gaps: list[str]


def instruments_state(labelling: Labelling) -> Any:
    """All in the settings and the environment that shapes the labels, for an asset's `uses`."""
    rubrics = load_rubrics(labelling.rubrics)
    for name in labelling.llm_rubrics or ():
        if name not in rubrics:
            raise TapelineError(f"[labelling] llm_rubrics: no rubric '{name}'; {did_you_mean(name, rubrics)}")
    return rubrics


def instrument_name(labelling: Labelling, rubric: Rubric) -> str:
    """Who labels the rubric. It changes when a model does."""
    if not labelling.uses_llms(rubric.name):
        from tapeline.students.local import local_model

        model = local_model(rubric)
        return model.name if model else "none"
    annotators, judges = (
        ", ".join(sorted(llm.name for llm in llms)) for llms in (labelling.annotators, labelling.judges)
    )
    return f"{annotators}; judges {judges}" if judges else annotators


def label_corpus(home: Path, labelling: Labelling, rubric: Rubric, corpus: Corpus) -> Labelled:
    from tapeline.students.local import local_model

    model = local_model(rubric)
    if model is None:
        raise no_annotator(rubric)
    votes = local_votes(Warehouse(home), rubric, model, corpus)
    labels = votes.select("unit_id", "dimension", "label", "confidence", source="annotator", agreement=pl.lit("single"))
    return Labelled(labels, votes, [])


def label_texts(
    home: Path,
    labelling: Labelling,
    rubric: Rubric,
    texts: Sequence[str],
    *,
    ciks: Sequence[int | None] | None = None,
    variant: str = "",
    annotator: Annotator | None = None,
) -> Labelled:
    """Label any texts as the graph would, or with `annotator` alone. The unit is `row`, a text's place in `texts`.

    An LLM is asked about a text once for each `variant`. A blank text gets no row.
    """
    done = label_corpus(home, labelling, rubric, given_corpus(texts, ciks))
    labels, votes = (rows.rename({"unit_id": "row"}).sort("row", "dimension") for rows in (done.labels, done.votes))
    return Labelled(labels, votes, done.gaps)


def no_annotator(rubric: Rubric) -> TapelineError:
    return TapelineError(f"nothing can apply '{rubric.name}': give every label an example, or name an LLM annotator")
