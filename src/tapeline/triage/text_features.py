"""Features of a filing's text: counted from its words, or given by a model. A filing without text has none."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tapeline.triage.feature import FLAG, LABEL_PREFIX, Feature, computed

EARLIER_FILINGS = 8
EMBEDDING_DIRECTIONS = 8


def _joined(rows: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    return rows.select("accession", "issuer").join(texts, on="accession", maintain_order="left")


def _spread(rows: pl.DataFrame, some: pl.DataFrame, value: pl.Expr) -> np.ndarray:
    """A value computed on the filings of `some`, for all of `rows`."""
    values = some.select("accession", value=value)
    return computed(rows.select("accession").join(values, "accession", "left", maintain_order="left"), pl.col("value"))


def text_features(rows: pl.DataFrame, sections: pl.DataFrame) -> Iterator[Feature]:
    own_words = pl.col("text").filter(~pl.col("item").str.starts_with("EX-")).str.join(" ")
    texts = _joined(rows, sections.group_by("accession").agg(pl.sum("words"), text=own_words))
    vocabulary = pl.col("text").str.to_lowercase().str.extract_all(r"[a-z]{3,}")
    texts = texts.filter(pl.col("words") > 0).select(
        "accession", "issuer", "words", terms=vocabulary.list.eval(pl.element().hash()).list.unique()
    )
    terms = pl.col("terms")
    earlier = [terms.shift(back).over("issuer") for back in range(1, EARLIER_FILINGS + 1)]
    cosines = [
        (terms.list.set_intersection(other).list.len() / (terms.list.len() * other.list.len()).sqrt()).fill_nan(None)
        for other in earlier
    ]
    usual = pl.col("words").shift().rolling_median(EARLIER_FILINGS, min_samples=1).over("issuer")
    novelty = _spread(rows, texts, 1 - pl.max_horizontal(cosines))
    yield Feature("novelty", "text", "Novelty against its last eight 8-Ks", novelty, ".2f")
    yield Feature("words", "text", "Words", _spread(rows, texts, pl.col("words")), ",.0f", is_log=True)
    relative = _spread(rows, texts, pl.col("words") / usual)
    yield Feature("relative_words", "text", "Words, times its usual", relative, is_log=True)


def label_features(rows: pl.DataFrame, labels: pl.DataFrame) -> Iterator[tuple[str, Feature]]:
    """(rubric, feature) for each label: whether the filing, or any of its paragraphs, has it."""
    current = labels.filter(pl.col("accession").is_in(rows["accession"].implode()))
    given = current.group_by("rubric", "dimension", "label").agg("accession").sort("rubric", "dimension", "label")
    for rubric, dimension, label, accessions in given.iter_rows():
        values = computed(rows, pl.col("accession").is_in(accessions))
        name = f"{LABEL_PREFIX}{rubric}.{dimension}={label}"
        yield rubric, Feature(name, rubric, f"Labelled {dimension} = {label}", values, FLAG)


def embedding_features(rows: pl.DataFrame, embeddings: pl.DataFrame) -> Iterator[Feature]:
    """Fixed random directions, as principal components would be fitted on later filings too."""
    found = _joined(rows, embeddings.select("accession", "vector"))
    if found.is_empty():
        return
    vectors = found["vector"].list.to_array(len(found["vector"][0])).to_numpy()
    directions = np.random.default_rng(0).normal(size=(EMBEDDING_DIRECTIONS, vectors.shape[1]))
    for number, direction in enumerate(directions, start=1):
        values = _spread(rows, found, pl.lit(pl.Series((vectors * direction).sum(axis=1))))
        yield Feature(f"embedding_{number}", "meaning", f"Meaning of the text, direction {number}", values, "+.1f")
    nearest = np.full(len(found), np.nan)
    for back in range(1, EARLIER_FILINGS + 1):
        other = (
            found.select(pl.int_range(pl.len()).alias("row"), "issuer")
            .select(pl.col("row").shift(back).over("issuer").fill_null(-1))["row"]
            .to_numpy()
        )
        nearest = np.fmax(nearest, np.where(other >= 0, (vectors * vectors[other]).sum(axis=1), np.nan))
    novelty = _spread(rows, found, pl.lit(pl.Series(1 - nearest)))
    yield Feature("embedding_novelty", "meaning", "Novelty of meaning against its last eight 8-Ks", novelty, ".2f")
