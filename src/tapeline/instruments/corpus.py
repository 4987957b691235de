"""The texts to label, known by their hashes. A text is read only when an annotator has still to see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.instruments.units import text_hash, unit_texts
from tapeline.warehouse.store import Warehouse


@dataclass(frozen=True)
class Corpus:
    units: pl.DataFrame
    """unit_id, text_hash and cik."""
    read: Callable[[Sequence[str]], list[str]]
    """From hashes to their texts."""


def given_corpus(texts: Sequence[str], ciks: Sequence[int | None] | None = None) -> Corpus:
    """Each unit's id is its place in `texts`. Blank texts are left out."""
    rows = [(row, text_hash(text), ciks[row] if ciks else None) for row, text in enumerate(texts) if text.strip()]
    by_hash = {digest: texts[row] for row, digest, _ in rows}
    units = pl.DataFrame(rows, schema={"unit_id": pl.Int64, "text_hash": pl.String, "cik": pl.Int64}, orient="row")
    return Corpus(units, lambda hashes: [by_hash[digest] for digest in hashes])


def stored_corpus(warehouse: Warehouse, rubric: Rubric) -> Corpus:
    """The rubric's `label_units` in `$years`."""
    units = warehouse.read(
        "SELECT unit_id, text_hash, cik, fiscal_year FROM label_units WHERE rubric = $rubric AND fiscal_year IN $years",
        rubric=rubric.name,
    )

    def read(hashes: Sequence[str]) -> list[str]:
        chosen = units.filter(pl.col("text_hash").is_in(hashes)).unique("text_hash")
        # Hashed again, so that a label is never stored under the hash of another text.
        by_hash = {text_hash(text): text for text in unit_texts(warehouse, rubric, chosen["unit_id"])["text"]}
        if not by_hash.keys() >= set(hashes):
            raise TapelineError(f"the texts of {rubric.name} have changed since label_units was made; run it again")
        return [by_hash[digest] for digest in hashes]

    return Corpus(units, read)
