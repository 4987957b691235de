"""The review queue: the units that the models disputed or were unsure of, and the corrections that come back."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.instruments.units import unit_texts
from tapeline.tabular.read import refuse_rows
from tapeline.validation.gold_sets import DRAWN_UNITS
from tapeline.validation.population import model_labels
from tapeline.validation.sheets import item_code, read_answers
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.gold import CORRECTIONS

UNITS_PER_THEME, MOST_THEMES, THEME_WORDS = 15, 20, 4

# The same text under another id would give a test unit away just as well.
_UNITS = f"""
    SELECT unit_id, text_hash, bool_or(unit_id IN (
            SELECT unit_id FROM ({DRAWN_UNITS}) WHERE rubric = $rubric AND split = 'test'
            UNION SELECT unit_id FROM gold_labels WHERE rubric = $rubric AND split = 'test'
        )) OVER (PARTITION BY text_hash) AS is_test
    FROM label_units WHERE rubric = $rubric"""

_LATEST = """
    SELECT * FROM corrections WHERE rubric = $rubric
    QUALIFY corrected_at = max(corrected_at) OVER (PARTITION BY unit_id, text_hash, dimension)"""

_VOTES = """
    SELECT unit_id, dimension, string_agg(DISTINCT label, ' or ' ORDER BY label) AS votes
    FROM annotator_labels WHERE rubric = $rubric AND role <> 'local' GROUP BY unit_id, dimension"""


def _coded_units(warehouse: Warehouse, rubric: Rubric) -> pl.DataFrame:
    """A code stands for a text, so identical paragraphs are reviewed once and a sheet never corrects a changed text."""
    units = warehouse.read(_UNITS, rubric=rubric.name)
    codes = [item_code("review", rubric.name, text_hash) for text_hash in units["text_hash"]]
    return units.with_columns(item_code=pl.Series(codes, dtype=pl.String))


def review_sheet(warehouse: Warehouse, rubric: Rubric, reviewer: str, below: float, limit: int) -> pl.DataFrame:
    """Texts without a label first, then the least confident. Like ones are put together, to show systematic errors."""
    is_undecided = pl.col("agreement").is_in(["disputed", "failed"])
    doubt = (
        pl.when(is_undecided)
        .then(pl.format("{}: {} ({})", "dimension", pl.col("votes").fill_null("no label"), "agreement"))
        .otherwise(pl.format("{}: {} (confidence {})", "dimension", "label", pl.col("confidence").round(2)))
    )
    queue = (
        model_labels(warehouse, rubric.name)
        .filter(is_undecided | (pl.col("confidence") < below))
        .join(_coded_units(warehouse, rubric).filter(~pl.col("is_test")), on="unit_id")
        .join(warehouse.read(_LATEST, rubric=rubric.name), on=["unit_id", "text_hash", "dimension"], how="anti")
        .join(warehouse.read(_VOTES, rubric=rubric.name), on=["unit_id", "dimension"], how="left")
        .group_by("item_code")
        .agg(
            pl.col("unit_id").min(),
            in_doubt=doubt.unique().sort().str.join("; "),
            certainty=pl.when(is_undecided).then(-1.0).otherwise("confidence").min(),
        )
        .sort("certainty", "item_code")
        .head(limit)
    )
    queue = queue.join(unit_texts(warehouse, rubric, queue["unit_id"]), on="unit_id", maintain_order="left")
    return (
        queue.with_columns(theme=pl.Series(themes(queue["text"].to_list()), dtype=pl.String))
        .sort("theme", maintain_order=True)
        .select("item_code", coder=pl.lit(reviewer), theme="theme", passage="text", in_doubt="in_doubt")
    )


def themes(texts: Sequence[str]) -> list[str]:
    """Each text's k-means cluster on TF-IDF, named by its number and the words that most set it apart."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    count = min(len(texts) // UNITS_PER_THEME, MOST_THEMES)
    vectorizer = TfidfVectorizer(stop_words="english", token_pattern=r"\b[^\W\d]{3,}\b", sublinear_tf=True)
    if count < 2 or not any(map(vectorizer.build_analyzer(), texts)):
        return ["all"] * len(texts)
    clusters = KMeans(count, n_init=3, random_state=0).fit(vectorizer.fit_transform(texts))
    lift = clusters.cluster_centers_ - clusters.cluster_centers_.mean(0)
    words = vectorizer.get_feature_names_out()[np.argsort(-lift, axis=1, kind="stable")[:, :THEME_WORDS]]
    return [f"theme {cluster + 1:02}: {', '.join(words[cluster])}" for cluster in clusters.labels_]


def import_corrections(
    warehouse: Warehouse, rubric: Rubric, path: Path, reviewer: str | None, source: str
) -> tuple[int, int]:
    """Correct every unit that has a reviewed text. Returns the labels changed, and the texts kept out as test units."""
    units = _coded_units(warehouse, rubric)
    answers = read_answers(path, rubric, reviewer)
    is_unknown = ~pl.col("item_code").is_in(units["item_code"].implode())
    refuse_rows(
        path, answers, is_unknown, "item_code", f"is not the review code of any present text of '{rubric.name}'"
    )
    if answers["coder"].n_unique() > 1:
        raise TapelineError(f"{path}: its rows name several reviewers; split it, or give --coder NAME")
    rows = answers.join(units, on="item_code")
    with warehouse.transaction() as transaction:
        recorded = transaction.read(_LATEST, rubric=rubric.name)
        new = rows.filter(~pl.col("is_test")).join(
            recorded, on=["unit_id", "text_hash", "dimension", "label"], how="anti"
        )
        transaction.append(
            CORRECTIONS,
            new.with_columns(
                rubric=pl.lit(rubric.name), reviewer="coder", source_kind=pl.lit(source), corrected_at=datetime.now(UTC)
            ),
        )
    return len(new), rows.filter("is_test")["item_code"].n_unique()
