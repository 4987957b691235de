"""Whether the ordering of a study's classes survives each robustness check."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from tapeline.events.classes import Classes

LEVEL = 0.05
# For each table of checks: its name, and the usual reason that it is empty.
NOT_RUN = {
    "robustness_windows": ("Other windows", "No other window is set, or has events."),
    "robustness_anchors": ("Other anchors", "These events have no other dates."),
    "robustness_models": ("Other models", "No event has returns under another model."),
    "robustness_unscreened": ("No price screen", "The main study has no screen."),
    "robustness_inference": ("Other inference", "There are too few events."),
    "robustness_isolated": ("No other filing in the window", "Every event has another in its window."),
    "robustness_known_time": ("Known time only", "No event has an acceptance time."),
    "robustness_items": ("Multi-label item indicators", "It applies to the classes by filer item."),
    "robustness_other_vendor": ("Another vendor's labels", "No event with returns has been labelled that way."),
    "robustness_masked": ("Masked labels", "No event with returns has been labelled that way."),
    "robustness_after_cutoff": ("After the LLMs' cutoff", "No event is known to be later than its LLMs' training."),
}


def survival(main: Classes, checks: Mapping[str, pl.DataFrame]) -> Iterator[dict[str, Any]]:
    """Rows of robustness_summary: the main study's, then one for each variant in `checks`, which is keyed by table."""
    means, distinct = main.means(), main.distinct_pairs()
    significant = means.filter(pl.col("p_value") < LEVEL, outcome="car").select("label", "outcome", main="estimate")
    yield {"source": "reactions", "variant": "Main study", **_described(means)}
    for source, table in checks.items():
        compared = table.drop_nulls(["estimate", "baseline"]).sort("variant", "label")
        if compared.is_empty():
            yield {"source": source, "variant": NOT_RUN[source][0], "reason": NOT_RUN[source][1]}
        for (variant,), rows in compared.group_by("variant", maintain_order=True):
            row = {"source": source, "variant": variant, **_described(rows)}
            if rows["label"].n_unique() < 2:
                yield row | {"reason": "Only one class has events."}
                continue
            kept = rows.join(significant, on=["label", "outcome"]).filter(
                pl.col("p_value") < LEVEL, pl.col("estimate") * pl.col("main") > 0
            )
            verdicts = {
                f"{name}_verdict": _verdict(rows.filter(outcome=name), pairs) for name, pairs in distinct.items()
            }
            yield row | verdicts | {"significant": significant.height, "still_significant": kept.height}


def _described(means: pl.DataFrame) -> dict[str, Any]:
    rows = means.filter(outcome="abs_car")
    return {"events": rows["events"].sum(), "abs_car_order": " > ".join(_order(rows, "estimate"))}


def _order(rows: pl.DataFrame, column: str) -> list[str]:
    return rows.sort(-pl.col(column), "label")["label"].to_list()


def _verdict(rows: pl.DataFrame, distinct: Sequence[tuple[str, str]]) -> str:
    before, after = ({label: place for place, label in enumerate(_order(rows, c))} for c in ("baseline", "estimate"))
    if before == after:
        return "same"
    shared = [(a, b) for a, b in distinct if a in after and b in after]
    return "reversed" if any((before[a] < before[b]) != (after[a] < after[b]) for a, b in shared) else "close"
