"""What is measured about filing triage: the ladder, the proof, the metrics and the comparisons."""

from dataclasses import replace

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.triage import number

_STAGE = Column("stage", "INTEGER", "The rung, from 1 (naive) to 5 (no hindsight).")
_EVENTS = Column("events", "INTEGER", "The filings with a score and a known outcome.")
_NOTE = Column("note", "VARCHAR", "What a reader must know about the row.", nullable=True)

LEAKAGE_LADDER = Table(
    "leakage_ladder",
    "The whole evaluation, run again as each source of hindsight is removed. Only stage 5 is a result.",
    key=("stage",),
    columns=(
        _STAGE,
        Column("name", "VARCHAR", "What the rung adds."),
        _EVENTS,
        number("base_rate", "The share of them that are material."),
        number("average_precision", "With the label measured from the close before entry."),
        number("average_precision_from_open", "The same scores, with the label measured from the entry day's open."),
        number("roc_auc", "The chance that a material filing outranks another."),
        number("precision_at_5", "The material share of each day's top five, over days with more than five filings."),
        number("lift", "That share over the share among five at random."),
        Column("impossible_entries", "INTEGER", "Filings that enter at an open before they were public."),
        Column("is_tested", "BOOLEAN", "The data can show what this rung removes."),
        _NOTE,
    ),
)

LOOKAHEAD_PROOF = Table(
    "lookahead_proof",
    "What changed about earlier decisions when everything after a day's open was corrupted.",
    key=("stage", "cut_date"),
    columns=(
        _STAGE,
        Column("cut_date", "DATE", "The day at whose open the inputs were cut."),
        Column("decisions", "INTEGER", "The filings that entered up to that open."),
        Column("changed_filings", "INTEGER", "Those that were scored with only one of the two sets of inputs."),
        Column("changed_features", "VARCHAR[]", "The features that changed for any of them."),
        Column("changed_training", "INTEGER", "Those whose model would learn from other filings or outcomes."),
        Column("changed_scores", "INTEGER", "Those whose score changed; null where models were not refitted.", True),
        Column("passed", "BOOLEAN", "Nothing changed."),
    ),
)

_ESTIMATE = (
    Column("name", "VARCHAR", "What was scored."),
    Column("metric", "VARCHAR", "average_precision, roc_auc, base_rate, precision_at_5, brier or calibration_error."),
    _EVENTS,
    number("value", "On the whole sample."),
    number("ci_low", "The low end of its 95% interval, from a bootstrap over entry days."),
    number("ci_high", "The high end."),
    number("difference", "The value less that of the first of its comparison, on the same filings."),
    number("difference_low", "The low end of the paired 95% interval of that."),
    number("difference_high", "The high end."),
)

RANKING_METRICS = Table(
    "ranking_metrics",
    "The last rung's ranking beside the baselines, the model families and the calibrators.",
    key=("comparison", "name", "metric"),
    columns=(Column("comparison", "VARCHAR", "baselines, families or calibrators."), *_ESTIMATE),
)

ANCHOR_METRICS = Table(
    "anchor_metrics",
    "The ranking with the label measured from the prior close, from the open, and from day0.",
    key=("name", "metric"),
    columns=(replace(_ESTIMATE[0], description="prior close, open or day0."), *_ESTIMATE[1:6]),
)

FEATURE_ABLATIONS = Table(
    "feature_ablations",
    "Gradient boosting refitted without each group of features. A group with no data has no rows.",
    key=("name", "metric"),
    columns=(replace(_ESTIMATE[0], description="The group left out, or 'none'."), *_ESTIMATE[1:]),
)

RANKING_CAPACITY = Table(
    "ranking_capacity",
    "Daily precision for a reader with time for k filings, over the days with more than k.",
    key=("k",),
    columns=(
        Column("k", "INTEGER", "Filings read a day."),
        Column("days", "INTEGER", "Days with more than k filings."),
        number("random", "The material share of k at random."),
        number("model", "That of the model's top k."),
        number("ceiling", "That of the best possible k."),
        number("lift", "model over random."),
        number("span_captured", "How far the model is from random to the ceiling."),
    ),
)

REACTION_CAPTURE = Table(
    "reaction_capture",
    "How much of the abnormal move was already in the entry day's opening price.",
    key=("filings",),
    columns=(
        Column("filings", "VARCHAR", "Which filings."),
        Column("position", "INTEGER", "The row's place."),
        _EVENTS,
        number("share_in_open", "The median of the abnormal opening gap over the abnormal return."),
    ),
)

VOLATILITY_METRICS = Table(
    "volatility_metrics",
    "How well each forecaster's bands hold, on the same filings.",
    key=("forecaster", "regime"),
    columns=(
        Column("forecaster", "VARCHAR", "random_walk, climatology, har or chronos."),
        Column("regime", "VARCHAR", "all, or the calm or turbulent third by volatility before entry."),
        _EVENTS,
        Column("pinball_loss", "DOUBLE", "The mean over the five quantiles."),
        Column("coverage_50", "DOUBLE", "The share of outcomes inside the 50% band."),
        Column("coverage_80", "DOUBLE", "The share inside the 80% band."),
        Column("width_80", "DOUBLE", "That band's mean width."),
        Column("holds", "BOOLEAN", "Both of the forecaster's bands hold, overall and in both thirds."),
        Column("is_shipped", "BOOLEAN", "It has the least loss of those that hold."),
    ),
)
