"""Probes: labelling a sample again with one thing changed, and how much of the labelling survives."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tapeline.fingerprint import fingerprint
from tapeline.instruments.labelling import instrument_name, label_texts
from tapeline.instruments.rubric import Rubric
from tapeline.instruments.units import unit_texts
from tapeline.settings.root import Settings
from tapeline.validation.coders import SYMMETRIC
from tapeline.validation.masking import mask
from tapeline.validation.population import model_labels, population
from tapeline.validation.scores import Scale, score
from tapeline.warehouse.store import Warehouse


def wanted_probes(settings: Settings, rubric: Rubric) -> list[str]:
    """Nothing that costs money runs unasked. The local model is free, and always repeats itself."""
    labelling = settings.labelling
    own: list[str] = [*dict.fromkeys(settings.gold.llm_probes)] if labelling.uses_llms(rubric.name) else ["masked"]
    may_send = labelling.llm_rubrics is None or rubric.name in labelling.llm_rubrics
    return own + ["other_vendor"] * (labelling.other_vendor is not None and may_send)


def run_probes(
    home: Path, warehouse: Warehouse, settings: Settings, rubric: Rubric
) -> tuple[list[pl.DataFrame], list[str]]:
    """The rubric's rows of probe_labels, and the work that is still to come."""
    probes = wanted_probes(settings, rubric)
    own = model_labels(warehouse, rubric.name)
    # The labels proper, and their judges, have first call on the budget.
    if not probes or not settings.gold.probe_units or own.is_empty() or "waiting" in own["agreement"]:
        return [], []
    units = population(warehouse, rubric.name).join(own, on="unit_id", how="semi")
    # The lowest hashes are a random sample that hardly changes as filings arrive, so little is paid for twice.
    sample = units.sort(pl.Series(map(fingerprint, units["unit_id"]))).head(settings.gold.probe_units)
    sample = sample.join(unit_texts(warehouse, rubric, sample["unit_id"]), on="unit_id").sort("unit_id")
    frames, gaps = [], []
    for probe in probes:
        texts = sample["text"].to_list()
        if probe == "masked":
            texts = [mask(*row) for row in sample.select("text", "company", "ticker").iter_rows()]
        other = settings.labelling.other_vendor if probe == "other_vendor" else None
        done = label_texts(
            home, settings.labelling, rubric, texts, ciks=sample["cik"].to_list(), variant=probe, annotator=other
        )
        gaps += done.gaps
        labels = done.labels.drop_nulls("label")
        frames.append(
            labels.select(
                rubric=pl.lit(rubric.name),
                probe=pl.lit(probe),
                unit_id=sample["unit_id"].gather(labels["row"]),
                dimension="dimension",
                label="label",
                annotator=pl.lit(other.name if other else instrument_name(settings.labelling, rubric)),
            )
        )
    return frames, gaps


def probe_scores(warehouse: Warehouse, rubric: Rubric) -> Iterator[dict[str, Any]]:
    """The rubric's rows of probe_agreement."""
    own = model_labels(warehouse, rubric.name).select("unit_id", "dimension", reference="label").drop_nulls()
    pairs = (
        warehouse.read("FROM probe_labels WHERE rubric = $rubric", rubric=rubric.name)
        .join(own, on=["unit_id", "dimension"])
        .join(population(warehouse, rubric.name).select("unit_id", "issuer", weight=1.0), on="unit_id")
        .sort("unit_id")
    )
    for dimension in rubric.dimensions:
        for (probe, annotator), rows in pairs.filter(dimension=dimension.name).group_by("probe", "annotator"):
            key = {"rubric": rubric.name, "dimension": dimension.name, "probe": probe, "annotator": annotator}
            scores = score(rows, Scale.of(dimension), by_class=False)
            yield from (key | vars(found) for found in scores if found.metric in SYMMETRIC)
