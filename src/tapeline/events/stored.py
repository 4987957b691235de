"""The event study's inputs, read from the warehouse."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import polars as pl

from tapeline.compute import Loaded
from tapeline.errors import TapelineError
from tapeline.events.cars import anchored
from tapeline.events.classes import Classes
from tapeline.events.context import with_neighbours
from tapeline.events.corrected import GoldSet
from tapeline.events.forms import compared_forms
from tapeline.events.models import MODELS
from tapeline.events.panel import Panel, build_panel
from tapeline.events.robustness import ITEM_CODE
from tapeline.events.study import Study
from tapeline.instruments.rubric import Dimension, Rubric
from tapeline.settings.event_study import EventStudy
from tapeline.tone.scoring import Lexicon, tone_of
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.event_study import FILER_ITEMS, OWN_LIST

TEXTS_AT_ONCE = 500
EVENTS_AT_ONCE = 10_000

Key = tuple[str, str]
"""A study and its dimension."""


def stored_panel(warehouse: Warehouse, securities: pl.Series, rules: EventStudy) -> Panel:
    """The returns of `securities`, with the market and the factors."""
    with warehouse.transaction() as transaction:
        returns = transaction.read(
            """SELECT security, date, ret, volume, dollar_volume, is_delisting
               FROM returns SEMI JOIN wanted USING (security)""",
            wanted=securities.unique().to_frame("security"),
        )
        days = transaction.read("SELECT date FROM trading_days")["date"]
        market = transaction.read("SELECT date, ret AS market FROM market_returns")
        factors = transaction.read("FROM factors")
    panel = build_panel(returns, days, [market, factors])
    for model in (rules.model, *(rules.models or ())) if returns.height else ():
        if lacking := MODELS[model].lacks(panel):
            raise TapelineError(f"[event_study] {model} needs {', '.join(lacking)}; add the file to [inputs] factors")
    return panel


def with_panels(warehouse: Warehouse, events: pl.DataFrame, rules: EventStudy) -> Loaded[tuple[pl.DataFrame, Panel]]:
    """The events in batches, each with its own securities' returns, which are read when the batch is wanted."""
    batches = [*events.sort("security", maintain_order=True).iter_slices(EVENTS_AT_ONCE)] or [events]
    return Loaded(lambda batch: (batch, stored_panel(warehouse, batch["security"], rules)), batches)


class Studies:
    """A study for each classification in event_classes, on one panel."""

    def __init__(self, warehouse: Warehouse, rules: EventStudy, rubrics: Mapping[str, Rubric]) -> None:
        self.rules, self._forms = rules, compared_forms(warehouse, rubrics)
        with warehouse.transaction() as transaction:
            # Of an issuer-day's filings the first counts, so one with a known time comes first.
            self._filings = transaction.read("""
                SELECT accession AS event_id, security, day0, day0 AS public_day0, is_time_known, form_family, items,
                    filing_date, period
                FROM events ORDER BY public_at NULLS LAST, accession""")
            self._listed = transaction.read("SELECT event_id, security, day0 FROM event_list ORDER BY event_id")
            self._classes = transaction.read("FROM event_classes ORDER BY study, dimension")
        self.panel = stored_panel(warehouse, pl.concat([self._filings["security"], self._listed["security"]]), rules)

    @cached_property
    def filings(self) -> pl.DataFrame:
        events = anchored(self._filings, self.rules.anchor, self.panel.days)
        days = self.panel.days
        lag = days.search_sorted(events["filing_date"]).cast(pl.Int64) - days.search_sorted(events["period"])
        states_date = (pl.col("form_family") == "8-K") & (pl.col("period") <= pl.col("filing_date"))
        events = events.with_columns(is_filed_late=pl.when(states_date).then(lag >= 2))
        return with_neighbours(events, self._filings, self.panel, self.rules.windows[0], own_day="public_day0")

    def __iter__(self) -> Iterator[tuple[Key, Study]]:
        for (study, dimension), classes in self._classes.group_by("study", "dimension", maintain_order=True):
            yield (study, dimension), self._of_list(classes) if study == OWN_LIST else self.of_filings(study, classes)

    def of_filings(self, study: str, classes: pl.DataFrame) -> Study:
        """`classes` has event_id, label and position."""
        events = _classified(self.filings, classes)
        if form := self._forms.get(study):
            events = events.with_columns(is_other_form=pl.col("form_family").ne_missing(form))
        return Study(self.panel, events, self.rules, self._filings)

    def of_reports(self) -> Study:
        """Every 8-K with items of the present numbering, as one class."""
        reports = self.filings.filter(pl.col("items").str.contains(ITEM_CODE), form_family="8-K")
        return self.of_filings(FILER_ITEMS, reports.select("event_id", label=pl.lit("all"), position=0))

    def _of_list(self, classes: pl.DataFrame) -> Study:
        unknown = pl.lit(None, pl.Boolean)
        events = self._listed.with_columns(may_be_early=False, is_time_known=unknown, is_filed_late=unknown)
        news = pl.concat([self._filings, self._listed], how="diagonal")
        events = with_neighbours(events, news, self.panel, self.rules.windows[0], own_day="day0")
        return Study(self.panel, _classified(events, classes), self.rules, news)


def _classified(events: pl.DataFrame, classes: pl.DataFrame) -> pl.DataFrame:
    order = pl.Enum(classes.unique("label").sort("position")["label"])
    return events.join(classes.select("event_id", pl.col("label").cast(order)), on="event_id", maintain_order="left")


def dimensions(rubrics: Mapping[str, Rubric]) -> dict[Key, Dimension]:
    return {(name, dimension.name): dimension for name, rubric in rubrics.items() for dimension in rubric.dimensions}


def labelled_units(warehouse: Warehouse, key: Key) -> pl.DataFrame:
    """unit_id, accession, label and words, for the labels that may enter studies."""
    query = """
        SELECT unit_id, units.accession, label, words
        FROM study_labels JOIN label_units AS units USING (rubric, unit_id)
        WHERE rubric = $rubric AND dimension = $dimension ORDER BY unit_id"""
    return warehouse.read(query, rubric=key[0], dimension=key[1])


def units_to_correct(warehouse: Warehouse, key: Key) -> pl.DataFrame:
    """What `corrected_estimates` takes.

    Labels are as they stood before review. If the gold units had been reviewed more than the rest, reviewed labels
    would look better on them than they are, and the correction would miss their error.
    """
    query = """
        SELECT unit_id, coalesce(consensus.label, labels.label) AS label, words, units.accession AS event_id,
            coalesce(cik::VARCHAR, security, units.accession) AS issuer, security, day0, car
        FROM study_labels AS labels
        JOIN label_units AS units USING (rubric, unit_id)
        LEFT JOIN consensus USING (rubric, unit_id, dimension)
        LEFT JOIN study_events AS studied
            ON (study, studied.dimension, studied.event_id) = (rubric, labels.dimension, units.accession)
        WHERE rubric = $rubric AND labels.dimension = $dimension AND studied.reason IS DISTINCT FROM 'other_form'
        ORDER BY unit_id"""
    return warehouse.read(query, rubric=key[0], dimension=key[1])


def gold_sets(warehouse: Warehouse, key: Key) -> list[GoldSet]:
    """Test splits only: the instrument was tuned on the development units, so its errors there are too small."""
    own = "rubric = $rubric AND dimension = $dimension"
    with warehouse.transaction() as transaction:
        values = {"rubric": key[0], "dimension": key[1]}
        frames = transaction.read(f"SELECT gold_set, unit_id FROM gold_frames WHERE {own}", **values)
        samples = transaction.read(
            f"""SELECT gold_set, unit_id, label AS gold, source_kind, split_probability AS probability
                FROM gold_labels WHERE {own} AND split = 'test' ORDER BY gold_set""",
            **values,
        )
    return [
        GoldSet(name, sample, frames.filter(gold_set=name)["unit_id"])
        for (name,), sample in samples.group_by("gold_set", maintain_order=True)
    ]


def counted_classes(events: pl.DataFrame) -> Iterator[tuple[Key, Classes]]:
    """Each study's classes, from the rows of study_events that count. They follow `position`, if it is there."""
    for key, rows in events.sort("study", "dimension", "event_id").group_by("study", "dimension", maintain_order=True):
        order = rows.unique("label").sort("position" if "position" in rows.columns else "label")["label"]
        label = pl.col("label").cast(pl.Enum(order))
        yield key, Classes(rows.with_columns(label, firm=pl.col("security").rank("dense"), abs_car=pl.col("car").abs()))


def with_tone(warehouse: Warehouse, lexicon: Lexicon) -> pl.DataFrame:
    """The rows of study_events that count and have text, with its tone by the one word list of `lexicon`."""
    events = warehouse.read("FROM study_events WHERE reason IS NULL AND event_id IN (SELECT accession FROM sections)")
    query = """
        SELECT NULL::VARCHAR AS study, accession AS event_id, label_text AS text
        FROM sections WHERE accession IN (FROM batch)
        UNION ALL
        SELECT rubric, paragraphs.accession, text FROM label_units JOIN paragraphs ON unit_id = paragraph_id
        WHERE paragraphs.accession IN (FROM batch)"""
    wanted = events.select("event_id").unique().sort("event_id")  # as the texts are stored, so a batch reads its part
    batches = [*wanted.iter_slices(TEXTS_AT_ONCE)] or [wanted]
    texts = (warehouse.read(query, batch=batch) for batch in batches)
    counted = pl.concat(rows.drop("text").hstack(lexicon.score(rows["text"]).scores) for rows in texts)
    tones = counted.group_by("study", "event_id").agg(pl.sum("positive", "negative", "words"))
    tones = tones.select("study", "event_id", tone=tone_of())
    whole = tones.filter(pl.col("study").is_null()).select("event_id", whole="tone")
    events = events.join(tones, on=["study", "event_id"], how="left").join(whole, on="event_id", how="left")
    return events.with_columns(tone=pl.coalesce("tone", "whole")).drop_nulls("tone")


def keyed(rows: pl.DataFrame, key: Key) -> pl.DataFrame:
    return rows.with_columns(study=pl.lit(key[0]), dimension=pl.lit(key[1]))
