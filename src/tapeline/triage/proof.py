"""The look-ahead proof: corrupt everything after a day's open, and require the same decisions up to that open."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from tapeline.settings.triage import Triage
from tapeline.stats.nested import Mapper
from tapeline.time_zone import NEW_YORK
from tapeline.triage.dataset import YOUR_SQL, Dataset, scored_dataset
from tapeline.triage.design import Design
from tapeline.triage.evaluation import evaluate, folds_of, graded_outcome
from tapeline.triage.inputs import KNOWN_AT, Inputs

NEARBY = 0.025
MOST_EXTREME_CUTS = 24
_PLACE_IN_TIME = ("accession", "filing_date", "public_at", "is_time_known", "day0", "entry_date", "fiscal_year")


def cut_dates(scores: pl.DataFrame, shares: Sequence[float]) -> list[date]:
    """Near each share of the scored filings, the day that has most to lose from a leak.

    A leak of one day touches only the filings that enter on the cut day, and an early entry only those that arrive
    after its open, so the day should have both.
    """
    if scores.is_empty():
        return []
    entering = scores.group_by(day="entry_date").len("entering")
    arriving = scores.filter(pl.col("timing").is_in(["during market hours", "after the close"]))
    arriving = arriving.group_by(day=pl.col("known_at").dt.convert_time_zone(NEW_YORK).dt.date()).len("late")
    days = entering.join(arriving, on="day", how="left").sort("day").fill_null(0)
    days = days.with_columns(
        share=pl.col("entering").cum_sum() / len(scores), both=pl.min_horizontal("entering", "late")
    )
    nearest = (
        days.sort((pl.col("share") - share).abs().clip(lower_bound=NEARBY), -pl.col("both").cast(pl.Int64), "day")
        for share in shares
    )
    return list(dict.fromkeys(found["day"][0] for found in nearest))


def extreme_dates(dataset: Dataset) -> list[date]:
    """The entry days on which each of the user's features is highest and lowest.

    A rare flag, such as one for a crash on the entry day, is false on nearly any other day whatever the future holds.
    """
    known = (feature.values for feature in dataset.groups[YOUR_SQL] if feature.known)
    rows = [int(end(values)) for values in known for end in (np.nanargmax, np.nanargmin)]
    return dataset.events["entry_date"].gather(rows).unique(maintain_order=True).head(MOST_EXTREME_CUTS).to_list()


def corrupt(inputs: Inputs, cut: date, seed: int = 0) -> Inputs:
    """The same inputs up to the open of `cut`, and another future after it.

    Later numbers are rescaled at random and later texts and labels dealt out anew. Half of the later filings vanish,
    a third of the securities stop trading, and every index member's fate is reversed.
    """
    rng = np.random.default_rng(seed)
    opening: datetime = inputs["trading_days"].filter(date=cut)["open_at"].item()
    events = inputs["events"].sort("accession")
    is_later = (opening <= KNOWN_AT).fill_null(False)
    later = events.filter(is_later)["accession"]
    gone = later.filter(rng.random(len(later)) < 0.5)
    securities = inputs["returns"]["security"].unique().sort()
    delisted = securities.filter(rng.random(len(securities)) < 1 / 3)
    of_later, from_cut = pl.col("accession").is_in(later.implode()), pl.col("date") >= cut

    def changed(rows: pl.DataFrame, when: pl.Expr, keep: Sequence[str]) -> pl.DataFrame:
        is_key = "date" in keep  # and sorting millions of returns by every column is slow
        future = rows.filter(when).sort(*keep, *([] if is_key else rows.drop(keep).columns))
        columns = (
            column * pl.Series(rng.uniform(0.2, 5, len(future))) if column.dtype.is_float() else column
            for column in future.drop(keep).select(pl.all().shuffle(seed))
        )
        return pl.concat([rows.filter(~when), future.with_columns(columns)])

    def of_filings(name: str, *keep: str) -> pl.DataFrame:
        return changed(inputs[name].filter(~pl.col("accession").is_in(gone.implode())), of_later, keep)

    returns = inputs["returns"].filter(~(from_cut & pl.col("security").is_in(delisted.implode())))
    end = pl.col("end_date")
    fate = pl.when(end <= cut).then(end).when(end.is_null()).then(pl.lit(cut).dt.offset_by("1d"))
    tables = {
        "events": of_filings("events", *_PLACE_IN_TIME, "security", "ticker", "cik", "form_family"),
        "returns": changed(returns, from_cut, ("security", "date")),
        "market_returns": changed(inputs["market_returns"], from_cut, ("date",)),
        "factors": changed(inputs["factors"], from_cut, ("date",)),
        # A later spell is put off and not removed, as an empty table would mean that there is no index.
        "membership": inputs["membership"].with_columns(
            start_date=pl.when(pl.col("start_date") <= cut).then("start_date").otherwise(date.max),
            end_date=pl.when(pl.col("start_date") <= cut).then(fate).otherwise(date.max),
        ),
        "trading_days": inputs["trading_days"],
        "sections": of_filings("sections", "accession", "item"),
        "study_labels": of_filings("study_labels", "accession", "rubric", "dimension"),
        "filing_embeddings": of_filings("filing_embeddings", "accession"),
    }
    return Inputs({name: tables[name] for name in inputs.tables}, inputs.sql_models)


def prove(
    inputs: Inputs,
    cuts: Sequence[date],
    design: Design,
    scores: pl.DataFrame,
    settings: Triage,
    mapper: Mapper = map,
    corrupted: Callable[[date], Inputs] | None = None,
) -> Iterator[dict[str, Any]]:
    """A row for each cut, until one fails; a user's features add cuts of their own. `scores` are the design's own.

    At the first cut the models are fitted again. At the others, where that would cost nearly a whole evaluation, it is
    all that a fit depends on that must be the same. `corrupted` stands in for `corrupt`, so designs can share its work.
    """
    true = scored_dataset(inputs, design, settings)
    corrupted = corrupted or partial(corrupt, inputs)
    for number, cut in enumerate(dict.fromkeys([*cuts, *extreme_dates(true)])):
        false, decided = scored_dataset(corrupted(cut), design, settings), pl.col("entry_date") <= cut
        names = sorted({*true.features, *false.features})
        before, after = (_decisions(dataset, names, settings).filter(decided) for dataset in (true, false))
        differences = _differences(before, after, [*names, "_training"])
        row: dict[str, Any] = {
            "cut_date": cut,
            "decisions": len(before),
            "changed_filings": len(set(before["accession"]) ^ set(after["accession"])),
            "changed_features": [name for name in names if differences[name]],
            "changed_training": differences["_training"],
            "changed_scores": None,
        }
        passed = not (row["changed_filings"] or any(differences.values()))
        if passed and number == 0:
            refitted, original = evaluate(false.where(decided), settings, mapper), scores.filter(decided)
            changes = _differences(original, refitted, ["score", "probability"])
            row["changed_scores"] = max(changes.values()) + len(set(original["accession"]) ^ set(refitted["accession"]))
            passed = not row["changed_scores"]
        yield row | {"passed": passed}
        if not passed:
            return


def _decisions(dataset: Dataset, names: list[str], settings: Triage) -> pl.DataFrame:
    """Each filing's features, and a hash of the filings and outcomes that its model learns from."""
    events = dataset.events
    lessons = events.select("accession", y=graded_outcome(events, settings)).hash_rows().to_numpy()
    training = np.zeros(len(events), dtype=np.uint64)
    for fold in folds_of(dataset, settings):
        training[fold.test] = np.bitwise_xor.reduce(lessons[fold.train])
    features = pl.DataFrame(dataset.matrix(names), schema=names, orient="row")
    return features.with_columns(events["accession"], events["entry_date"], _training=training)


def _differences(before: pl.DataFrame, after: pl.DataFrame, columns: list[str]) -> dict[str, int]:
    """For each column, the filings in both frames for which it differs."""
    left, right = (
        a.join(b, on="accession", how="semi").sort("accession") for a, b in ((before, after), (after, before))
    )
    return {name: int(left[name].ne_missing(right[name]).sum()) for name in columns}
