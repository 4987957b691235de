"""Filing triage: the scores of each rung of the ladder, the published scores, the stored model and its live record."""

from dataclasses import replace

from tapeline.triage.design import RUNGS
from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION

TRIAGE_INPUTS = (
    "events",
    "returns",
    "market_returns",
    "factors",
    "membership",
    "trading_days",
    "sections",
    "study_labels",
    "filing_embeddings",
)
"""All that a feature may read. `prices` is not among them: its levels are adjusted for later splits."""

# The first of each stands until nested selection has enough outcomes to choose.
FAMILIES = ("blend", "logistic", "random_forest", "extra_trees", "hist_gbdt")
CALIBRATORS = ("sigmoid", "identity", "isotonic")


def number(name: str, description: str) -> Column:
    return Column(name, "DOUBLE", description, nullable=True)


ENTRY_DATE = Column("entry_date", "DATE", "The first trading day that opens after the filing became public.")
SCORE = Column("score", "DOUBLE", "What the queue is ordered by, highest first.")
PROBABILITY = Column("probability", "DOUBLE", "The calibrated chance that the filing is material.")
REASONS = Column("reasons", "VARCHAR[]", "What raised the score most.")
FAMILY = Column("family", "VARCHAR", "The model family that nested selection chose.")
CALIBRATOR = Column("calibrator", "VARCHAR", "The calibrator that nested selection chose.")
TRAINING_EVENTS = Column("training_events", "INTEGER", "The filings that the model was trained on.")
BAND = (
    number("volatility_low", "The low end of the 80% band for annualised volatility over the 20 days from entry."),
    number("volatility_median", "The middle of that band; null if no forecaster's bands hold."),
    number("volatility_high", "Its high end."),
)

_SCORED = (
    SCORE,
    PROBABILITY,
    Column("material", "BOOLEAN", "The abnormal return reached the threshold; null until it is known.", True),
    Column("material_from_open", "BOOLEAN", "The same, for the return from the entry day's open.", True),
    number("car", "The abnormal return from the close before entry, as a fraction."),
    number("z", "That return in standard deviations."),
    number("gap", "The part of it that was already in the entry day's opening price."),
    Column("timing", "VARCHAR", "When in the trading day the filing became public."),
    Column("known_at", "TIMESTAMPTZ", "When it became public; the end of the filing date if that is unknown."),
    Column("is_earnings", "BOOLEAN", "It reports results of operations (Item 2.02)."),
    Column("fold", "INTEGER", "The test fold, from 1."),
    TRAINING_EVENTS,
    FAMILY,
    CALIBRATOR,
)
_OF_A_RUNG = (
    ACCESSION,
    replace(ENTRY_DATE, description="The day on which this rung lets the filing enter."),
    *_SCORED,
    Column("is_impossible", "BOOLEAN", "That day opened before the filing was public."),
    *(Column(f"score_{name}", "DOUBLE", f"The score of the {name} family.") for name in FAMILIES),
    *(Column(f"probability_{name}", "DOUBLE", f"The score after {name} calibration.") for name in CALIBRATORS),
    replace(REASONS, description="What raised the score most; empty but on the last rung."),
)

RUNG_TABLES = LADDER_1, LADDER_2, LADDER_3, LADDER_4, LADDER_5 = tuple(
    Table(rung.table, f"Rung {rung.stage} of the leakage ladder, {rung.name}: its scores.", ("accession",), _OF_A_RUNG)
    for rung in RUNGS
)

RANKING_SCORES = Table(
    "ranking_scores",
    "Each 8-K's out-of-sample score, from the last rung once it has passed the look-ahead proof.",
    key=("accession",),
    columns=(ACCESSION, ENTRY_DATE, *_SCORED, REASONS),
)

TRIAGE_EXCLUSIONS = Table(
    "triage_exclusions",
    "Every 8-K that is not in ranking_scores, and why.",
    key=("accession",),
    columns=(
        ACCESSION,
        replace(ENTRY_DATE, nullable=True),
        Column("reason", "VARCHAR", "Why it has no score. Nothing after its entry has a say."),
    ),
)

TRIAGE_FEATURES = Table(
    "triage_features",
    "The features of the last rung.",
    key=("name",),
    columns=(
        Column("name", "VARCHAR", "The feature."),
        Column("feature_group", "VARCHAR", "The group that an ablation removes it with."),
        Column("description", "VARCHAR", "What it measures."),
        Column("events", "INTEGER", "The filings for which it is known, or that have the label."),
        Column("trained_through", "DATE", "For a feature from a model, the end of that model's training data.", True),
    ),
)

FILING_EMBEDDINGS = Table(
    "filing_embeddings",
    "Each 8-K's text as a vector, if [triage] embedding_model is set.",
    key=("accession",),
    columns=(
        ACCESSION,
        Column("model", "VARCHAR", "The model that made it."),
        Column("text_hash", "VARCHAR", "A hash of the text that was embedded."),
        Column("vector", "DOUBLE[]", "Of length one."),
    ),
)

VOLATILITY_BANDS = Table(
    "volatility_bands",
    "Each forecaster's out-of-sample quantiles of volatility over the 20 days from a filing's entry.",
    key=("accession", "forecaster"),
    columns=(
        ACCESSION,
        Column("forecaster", "VARCHAR", "random_walk, climatology, har or chronos."),
        *(Column(f"q{q}", "DOUBLE", f"The {q}th percentile, annualised.") for q in (10, 25, 50, 75, 90)),
        Column("trailing_volatility", "DOUBLE", "Volatility over the 20 days before entry."),
        number("outcome", "Volatility over the 20 days from entry; null until they have passed."),
    ),
)

TRIAGE_MODEL = Table(
    "triage_model",
    "The model that scores new filings, trained on every known outcome. It has no row until there are enough.",
    key=("model_id",),
    columns=(
        Column("model_id", "VARCHAR", "A hash of the model."),
        Column("trained_through", "DATE", "The last day of any outcome that it learnt from."),
        TRAINING_EVENTS,
        FAMILY,
        CALIBRATOR,
        Column("forecaster", "VARCHAR", "The volatility forecaster; null if no bands hold.", nullable=True),
        Column("model", "VARCHAR", "Its numbers, as JSON."),
    ),
)

LIVE_SCORES = Table(
    "live_scores",
    "The first score that each new 8-K was given, which is never rewritten.",
    key=("accession",),
    columns=(
        ACCESSION,
        ENTRY_DATE,
        SCORE,
        PROBABILITY,
        REASONS,
        *BAND,
        Column("scored_at", "TIMESTAMPTZ", "When it was scored."),
        Column("is_before_open", "BOOLEAN", "That was before its entry day opened, so it counts in the track record."),
        Column("prices_through", "DATE", "The issuer's last price before entry that the score could use.", True),
        Column("caveat", "VARCHAR", "What the prices lacked; the evaluation leaves such filings out.", True),
        Column("model_id", "VARCHAR", "The model, as it was in triage_model."),
        Column("trained_through", "DATE", "The last day of any outcome that the model learnt from."),
    ),
    is_history=True,
)
