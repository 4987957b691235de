"""Agreement between the coders of a drawn set, which says how hard the rubric is for people."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import polars as pl

from tapeline.instruments.rubric import Rubric
from tapeline.validation.gold_sets import ANSWERS, DRAWN_UNITS, choices
from tapeline.validation.scores import Scale, Score, score, score_merges, score_raters
from tapeline.warehouse.store import Warehouse

# Neither coder is the reference, so precision and recall would depend on which is named first.
SYMMETRIC = {"kappa", "weighted_kappa", "linear_weighted_kappa", "alpha", "nominal_alpha", "agreement", "fleiss_kappa"}

_RATINGS = f"""
    SELECT gold_set, dimension, unit_id, coder, label, issuer, 1 / inclusion_probability AS weight
    FROM ({ANSWERS}) JOIN ({DRAWN_UNITS}) USING (rubric, gold_set, unit_id) WHERE NOT is_adjudication ORDER BY ALL"""


def coder_scores(warehouse: Warehouse, rubric: Rubric) -> Iterator[dict[str, Any]]:
    """The rubric's rows of coder_agreement."""
    scales = {dimension.name: Scale.of(dimension) for dimension in rubric.dimensions}
    for (gold_set, name), ratings in warehouse.read(_RATINGS, choices=choices(rubric)).group_by(
        "gold_set", "dimension"
    ):
        for coders, merged, scores in _among(ratings, scales[name]):
            key = {"rubric": rubric.name, "gold_set": gold_set, "dimension": name, "coders": coders, "merged": merged}
            yield from (key | vars(found) for found in scores if found.metric in SYMMETRIC)


def _among(ratings: pl.DataFrame, scale: Scale) -> Iterator[tuple[str, str | None, list[Score]]]:
    coders = sorted(ratings["coder"].unique())
    if len(coders) > 2:
        yield "all", None, score_raters(ratings, scale)
    for first, second in combinations(coders, 2):
        other = ratings.filter(coder=second).select("unit_id", reference="label")
        pairs = ratings.filter(coder=first).join(other, on="unit_id", maintain_order="left")
        both = f"{first} and {second}"
        yield both, None, score(pairs, scale, by_class=False)
        yield from ((both, merged, scores) for merged, scores in score_merges(pairs, scale).items())
