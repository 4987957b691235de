"""Scoring word lists against a gold set, as any other annotator is scored."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from tapeline.errors import TapelineError, did_you_mean
from tapeline.instruments.rubric import Dimension, Rubric
from tapeline.instruments.units import unit_texts
from tapeline.tone.scoring import Lexicon
from tapeline.validation.population import population
from tapeline.validation.references import references
from tapeline.validation.scores import Scale, score
from tapeline.warehouse.store import Warehouse


def tone_scale(rubrics: Mapping[str, Rubric], name: str) -> tuple[Rubric, Dimension]:
    """The dimension that `[tone] validate_against` names."""
    known = {f"{r.name}.{d.name}": (r, d) for r in rubrics.values() for d in r.dimensions}
    if name not in known:
        raise TapelineError(f"[tone] validate_against: no dimension '{name}'; {did_you_mean(name, known)}")
    rubric, dimension = known[name]
    if dimension.kind != "ordinal" or len(dimension.labels) > 3:
        raise TapelineError(f"[tone] validate_against: '{name}' must be ordinal, with two or three levels")
    return rubric, dimension


def word_list_scores(
    warehouse: Warehouse, lexicon: Lexicon, rubric: Rubric, dimension: Dimension
) -> Iterator[dict[str, Any]]:
    """The rows of word_list_metrics. The sign of the tone gives the label, so nothing is tuned on the gold set."""
    units = population(warehouse, rubric.name)
    opened = warehouse.read("SELECT gold_set FROM test_openings WHERE rubric = $rubric", rubric=rubric.name)
    found = references(warehouse, rubric, units, opened["gold_set"].to_list())
    best = next((one for one in found if (one.dimension, one.split) == (dimension.name, "test")), None)
    if best is None:
        return
    answers = best.answers.join(units.select("unit_id", "issuer"), on="unit_id")
    answers = answers.join(unit_texts(warehouse, rubric, answers["unit_id"]), on="unit_id").sort("unit_id")
    lowest, middle, highest = (pl.lit(dimension.values[place]) for place in (0, 1, -1))
    label = pl.when(pl.col("tone") < 0).then(lowest).when(pl.col("tone") > 0).then(highest).otherwise(middle)
    key = {"rubric": rubric.name, "dimension": dimension.name, "description": best.description}
    for (name,), tones in lexicon.score(answers["text"]).scores.group_by("dictionary", maintain_order=True):
        if tones["tone"].count():  # a list with neither sign has no tone
            pairs = answers.hstack(tones.select(label=label))
            yield from (key | {"dictionary": name} | vars(one) for one in score(pairs, Scale.of(dimension)))
