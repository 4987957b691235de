"""The features of a design, in their named groups, beside the outcomes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from tapeline.settings.triage import Triage
from tapeline.stats.arrays import Flags, Floats
from tapeline.triage.design import Design
from tapeline.triage.feature import LABEL_PREFIX, Feature
from tapeline.triage.filing_features import cadence_features, filing_features, with_context
from tapeline.triage.history_features import history_features
from tapeline.triage.inputs import Inputs
from tapeline.triage.market_features import market_features
from tapeline.triage.sample import Sample, build_sample
from tapeline.triage.sql_features import sql_features
from tapeline.triage.text_features import embedding_features, label_features, text_features

EMBEDDINGS, RUBRIC_LABELS, YOUR_SQL = "embeddings", "rubric labels", "your SQL"
MODEL_OUTPUTS = frozenset({"study_labels", "filing_embeddings"})


@dataclass(frozen=True)
class Dataset:
    events: pl.DataFrame
    groups: Mapping[str, Sequence[Feature]]
    design: Design

    @property
    def features(self) -> dict[str, Feature]:
        return {feature.name: feature for group in self.groups.values() for feature in group}

    def matrix(self, names: Collection[str]) -> Floats:
        """Shape (filings, names). A label that none of these filings has is 0, and any other absent feature unknown."""
        features, x = self.features, np.empty((len(self.events), len(names)))
        for column, name in enumerate(names):
            absent = 0 if name.startswith(LABEL_PREFIX) else np.nan
            x[:, column] = features[name].model_input() if name in features else absent
        return x

    def where(self, keep: pl.Expr) -> Dataset:
        rows = self.events.with_columns(_keep=keep)["_keep"].to_numpy()
        groups = {name: [replace(f, values=f.values[rows]) for f in group] for name, group in self.groups.items()}
        return Dataset(self.events.filter(rows), groups, self.design)

    def without(self, group: str) -> Dataset:
        return replace(self, groups={name: features for name, features in self.groups.items() if name != group})


def scored_dataset(inputs: Inputs, design: Design, settings: Triage) -> Dataset:
    """The filings that the design scores. Those that it leaves out still count in their issuer's history."""
    return build_dataset(inputs, build_sample(inputs, design, settings), settings).where(pl.col("left_out").is_null())


def build_dataset(inputs: Inputs, sample: Sample, settings: Triage) -> Dataset:
    rows = with_context(sample)

    def fenced(source: str, feature: Feature) -> Feature:
        return _fenced(feature, rows["filing_date"], settings.trained_through.get(source), settings)

    def users() -> Iterator[Feature]:
        for model in inputs.sql_models:
            is_from_a_model = model.name in settings.trained_through or MODEL_OUTPUTS.intersection(model.refs)
            for feature in sql_features(rows, inputs, model):
                yield fenced(model.name, feature) if is_from_a_model else feature

    groups: dict[str, Iterable[Feature]] = {
        "filing": filing_features(rows),
        "issuer history": [*cadence_features(rows), *history_features(sample, rows)],
        "market": market_features(sample),
        "deterministic text": text_features(rows, inputs["sections"]),
        EMBEDDINGS: (fenced(EMBEDDINGS, f) for f in embedding_features(rows, inputs["filing_embeddings"])),
        RUBRIC_LABELS: (fenced(rubric, f) for rubric, f in label_features(rows, inputs["study_labels"])),
        YOUR_SQL: users(),
    }
    return Dataset(rows, {name: list(features) for name, features in groups.items()}, sample.design)


def _fenced(feature: Feature, filed: pl.Series, trained_through: date | None, settings: Triage) -> Feature:
    """A model trained on later text may know how the story ended, so its features start after its training data."""
    if settings.allow_model_hindsight:
        return replace(feature, trained_through=trained_through)
    is_later: Flags = (filed > (trained_through or date.max)).to_numpy()
    blank = 0 if feature.name.startswith(LABEL_PREFIX) else np.nan
    return replace(feature, values=np.where(is_later, feature.values, blank), trained_through=trained_through)
