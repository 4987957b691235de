"""Labels from the keyless local model, each text once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from tapeline.compute import Loaded
from tapeline.instruments.corpus import Corpus
from tapeline.instruments.rubric import Rubric
from tapeline.progress import say, track
from tapeline.stats.nested import Mapper
from tapeline.students.local import LocalModel
from tapeline.training.trained import TrainedStudent
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.labels import ANNOTATIONS

TEXTS_PER_COMMIT = 5000

_KEY = ["text_hash", "context"]


def local_votes(
    warehouse: Warehouse,
    rubric: Rubric,
    model: LocalModel | TrainedStudent,
    corpus: Corpus,
    mapper: Mapper | None = None,
) -> pl.DataFrame:
    """The model's vote (unit_id, dimension, annotator, role, label, confidence) on each unit."""
    # A training issuer's text goes to the fold model that never saw it, so the same text can have two labels.
    folds = {cik: str(fold) for cik in corpus.units["cik"].unique() if (fold := model.fold(cik)) is not None}
    units = corpus.units.with_columns(context=pl.col("cik").replace_strict(folds, default="", return_dtype=pl.String))
    asked = {"rubric": rubric.name, "rubric_version": rubric.version, "annotator": model.name, "role": "local"}
    known = warehouse.read(
        """SELECT text_hash, context, dimension, label, confidence FROM annotations
           WHERE rubric_version = $rubric_version AND annotator = $annotator""",
        **asked,
    )
    pending = units.join(known, on=_KEY, how="anti").unique(_KEY, maintain_order=True)
    parts, answers = list(pending.iter_slices(TEXTS_PER_COMMIT)), [known]
    texts = Loaded(lambda part: (corpus.read(part["text_hash"].to_list()), part["cik"].to_list()), parts)
    # A copy, as a student that has been used holds its network, which cannot be sent to a worker.
    labelled = (mapper or map)(partial(_label, replace(model) if mapper else model), texts)
    for part, given in zip(parts, track(labelled, f"Labelling {rubric.name}", len(parts)), strict=True):
        answers.append(pl.concat([part.select(_KEY)[given["row"]], given.drop("row")], how="horizontal"))
        with warehouse.transaction() as transaction:
            constants = {name: pl.lit(value) for name, value in asked.items()}
            transaction.append(ANNOTATIONS, answers[-1].with_columns(variant=pl.lit(""), **constants))
    return units.join(pl.concat(answers), on=_KEY).select(
        "unit_id",
        "dimension",
        pl.lit(model.name).alias("annotator"),
        pl.lit("local").alias("role"),
        "label",
        "confidence",
    )


def _label(model: LocalModel | TrainedStudent, part: tuple[Sequence[str], Sequence[int | None]]) -> pl.DataFrame:
    return predictions(model, *part)


def credited(model: LocalModel | TrainedStudent, rubric: Rubric) -> str:
    """The model as a label's source. One that has seen no filing is far weaker, and the user is told."""
    if not isinstance(model, LocalModel) or model.folds:
        return model.name
    say(f"warning: the local model knows {rubric.name} only from the rubric's examples, so its labels are rough")
    return f"{model.name} (fitted to the rubric's examples only)"


def predictions(
    model: LocalModel | TrainedStudent, texts: Sequence[str], ciks: Sequence[int | None] | None = None
) -> pl.DataFrame:
    """row (the text's place), dimension, label and confidence."""
    return pl.concat(
        pl.DataFrame(
            # Rounded, because the last digits depend on which other texts were scored in the same product.
            {"dimension": name, "label": found.labels, "confidence": found.probabilities.max(axis=1).round(6)},
            schema={"dimension": pl.String, "label": pl.String, "confidence": pl.Float64},
        ).with_row_index("row")
        for name, found in model.predict(texts, ciks).items()
    )
