"""The steps of making a gold set: draw, hand out, read back, adjudicate and retire."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError, did_you_mean
from tapeline.fingerprint import fingerprint
from tapeline.instruments.classify import label_locally
from tapeline.instruments.rubric import Rubric
from tapeline.instruments.units import unit_texts
from tapeline.students.local import local_model
from tapeline.tabular.read import refuse_rows
from tapeline.validation.gold_sets import ANSWERS, choices, settled_units
from tapeline.validation.population import SUBGROUPS, model_labels, population
from tapeline.validation.references import FILER_ITEMS
from tapeline.validation.sampling import draw_sample
from tapeline.validation.sheets import item_code, read_answers
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.gold import GOLD_CODINGS, GOLD_DRAW_UNITS, GOLD_DRAWS, GOLD_RETIREMENTS

# A set that was retired before anyone coded it taught nothing, so its issuers are free again.
_SIDES = """
    SELECT issuer, min(split) FROM (
        SELECT issuer, split FROM gold_draw_units WHERE rubric = $rubric AND split IS NOT NULL AND gold_set NOT IN (
            SELECT gold_set FROM gold_retirements ANTI JOIN gold_codings USING (rubric, gold_set)
            WHERE rubric = $rubric)
        UNION ALL
        SELECT issuer, split FROM gold_labels JOIN units USING (unit_id) WHERE rubric = $rubric)
    GROUP BY issuer"""


def plain_name(name: str, what: str) -> str:
    """A set's or a coder's name, which goes into the names of files."""
    if not re.fullmatch(r"\w[\w-]{0,39}", name) or name.lower() == FILER_ITEMS:
        raise TapelineError(f"'{name}' cannot name a {what}; use up to 40 letters, digits, - and _")
    return name.lower()


def draw(
    warehouse: Warehouse,
    rubric: Rubric,
    name: str,
    size: int,
    by: Sequence[str],
    allocation: str,
    test_share: float,
    seed: int | None,
) -> pl.DataFrame:
    """Record a new sample, and return its units."""
    name, by = plain_name(name, "gold set"), list(dict.fromkeys(by))
    units = population(warehouse, rubric.name)
    if units.is_empty():
        raise TapelineError(f"no filing has text that '{rubric.name}' reads, so there is nothing to draw")
    # Sets of different names get different seeds, or a pilot's units would all be drawn again.
    seed = int(fingerprint([rubric.name, name])[:8], 16) if seed is None else seed
    sides = dict(warehouse.read(_SIDES, rubric=rubric.name, units=units).iter_rows())
    frame = draw_sample(
        _with_strata(warehouse, rubric, units, by),
        size,
        by=by,
        allocation=allocation,
        test_share=test_share,
        sides=sides,
        seed=seed,
    )
    if test_share and not (frame["split"] == "test").any():
        raise TapelineError("no issuer is left for a test split; add filings of other issuers, or change --test-share")
    key = {"rubric": rubric.name, "gold_set": name}
    with warehouse.transaction() as transaction:
        if transaction.execute("FROM gold_draws WHERE rubric = $rubric AND gold_set = $gold_set", **key):
            raise TapelineError(f"'{rubric.name}' already has a gold set '{name}'; give another --set")
        record = key | {"strata": by, "seed": seed, "drawn_at": datetime.now(UTC)}
        transaction.append(GOLD_DRAWS, GOLD_DRAWS.frame([record]))
        transaction.append(GOLD_DRAW_UNITS, frame.with_columns(rubric=pl.lit(rubric.name), gold_set=pl.lit(name)))
    return frame.drop_nulls("split")


def _with_strata(warehouse: Warehouse, rubric: Rubric, units: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """A dimension stratifies by the label that the models expect."""
    dimensions = [dimension.name for dimension in rubric.dimensions]
    units = units.select("unit_id", "issuer", *SUBGROUPS)
    expected = _expected_labels(warehouse, rubric, units) if set(by) & set(dimensions) else pl.DataFrame()
    for name in by:
        if name in dimensions:
            labels = expected.filter(dimension=name).select("unit_id", pl.col("label").alias(name))
            units = units.drop(name, strict=False).join(labels, on="unit_id", how="left")
        elif name not in SUBGROUPS:
            raise TapelineError(f"cannot stratify by '{name}'; {did_you_mean(name, [*dimensions, *SUBGROUPS])}")
    return units


def _expected_labels(warehouse: Warehouse, rubric: Rubric, units: pl.DataFrame) -> pl.DataFrame:
    """The labels so far, and the local model's for the rest. Any guess makes valid strata, so none is paid for."""
    known = model_labels(warehouse, rubric.name).select("unit_id", "dimension", "label").drop_nulls()
    rest = units.join(known, on="unit_id", how="anti")
    if rest.is_empty() or (local_model(rubric) is None and not known.is_empty()):
        return known
    texts = unit_texts(warehouse, rubric, rest["unit_id"])
    guessed = label_locally(rubric, texts["text"].to_list())
    return pl.concat(
        [known, guessed.with_columns(unit_id=texts["unit_id"].gather(guessed["row"])).select(known.columns)]
    )


def drawn_set(warehouse: Warehouse, rubric: Rubric, name: str | None) -> str:
    """The set of that name, or the rubric's only one."""
    sets = warehouse.read(
        "SELECT gold_set FROM gold_draws ANTI JOIN gold_retirements USING (rubric, gold_set) WHERE rubric = $rubric",
        rubric=rubric.name,
    )["gold_set"].sort()
    if sets.is_empty():
        raise TapelineError(f"'{rubric.name}' has no drawn gold set; make one with `tapeline gold draw {rubric.name}`")
    if name is None and len(sets) > 1:
        raise TapelineError(f"'{rubric.name}' has several gold sets; give --set with one of {', '.join(sets)}")
    if name is not None and name.lower() not in sets:
        raise TapelineError(f"'{rubric.name}' has no drawn gold set '{name}'; {did_you_mean(name, sets)}")
    return name.lower() if name else sets[0]


def _items(warehouse: Warehouse, rubric: Rubric) -> pl.DataFrame:
    """Both codes of every drawn unit, a coder's and an adjudicator's. A sheet outlives a unit whose filing has gone."""
    drawn = warehouse.read(
        """SELECT gold_set, unit_id FROM gold_draw_units ANTI JOIN gold_retirements USING (rubric, gold_set)
           WHERE rubric = $rubric AND split IS NOT NULL""",
        rubric=rubric.name,
    )
    rows = [
        (item_code("judge" if is_adjudication else "code", rubric.name, *unit), *unit, is_adjudication)
        for unit in drawn.iter_rows()
        for is_adjudication in (False, True)
    ]
    schema = dict.fromkeys(["item_code", "gold_set", "unit_id"], pl.String) | {"is_adjudication": pl.Boolean}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _sheet(warehouse: Warehouse, rubric: Rubric, items: pl.DataFrame, coder: str, *context: str) -> pl.DataFrame:
    """In an order of the coder's own, so that tiredness and drift do not fall on the same units."""
    rows = items.join(unit_texts(warehouse, rubric, items["unit_id"]), on="unit_id")
    rows = rows.sort(pl.Series([fingerprint([coder, code]) for code in rows["item_code"]], dtype=pl.String))
    return rows.select("item_code", pl.lit(coder).alias("coder"), pl.col("text").alias("passage"), *context)


def coding_sheet(warehouse: Warehouse, rubric: Rubric, name: str, coder: str) -> pl.DataFrame:
    """Blind: it shows no model's or other coder's label, no stratum and no split."""
    return _sheet(warehouse, rubric, _items(warehouse, rubric).filter(gold_set=name, is_adjudication=False), coder)


def adjudication_sheet(warehouse: Warehouse, rubric: Rubric, name: str, adjudicator: str) -> pl.DataFrame:
    """The units in dispute, with the labels that were given and not who gave them."""
    disputed = settled_units(warehouse, rubric).filter("is_disputed", gold_set=name)
    disputes = (
        warehouse.read(ANSWERS, choices=choices(rubric))
        .filter(~pl.col("is_adjudication"))
        .join(disputed, on=["gold_set", "unit_id", "dimension"], how="semi")
        .group_by("unit_id", "dimension")
        .agg(pl.col("label").unique().sort().str.join(" or "))
        .group_by("unit_id")
        .agg(in_dispute=pl.format("{}: {}", "dimension", "label").sort().str.join("; "))
    )
    items = _items(warehouse, rubric).filter(gold_set=name, is_adjudication=True).join(disputes, on="unit_id")
    return _sheet(warehouse, rubric, items, adjudicator, "in_dispute")


def import_sheets(warehouse: Warehouse, rubric: Rubric, paths: Sequence[Path], coder: str | None, source: str) -> int:
    """Record the labels that are new or changed, from all the sheets or none, and return their number."""
    items, sheets = _items(warehouse, rubric), []
    for path in paths:
        answers = read_answers(path, rubric, coder).join(items, on="item_code", how="left", maintain_order="left")
        cause = f"is not in any gold set that '{rubric.name}' has in this home"
        refuse_rows(path, answers, pl.col("unit_id").is_null(), "item_code", cause)
        sheets.append(answers.with_columns(file=pl.lit(path.name)))
    key = ["gold_set", "unit_id", "dimension", "is_adjudication", "coder"]
    rows = pl.concat(sheets).unique([*key, "label"], keep="first", maintain_order=True)
    if not (twice := rows.filter(pl.len().over(key) > 1)).is_empty():
        files = " and ".join(twice["file"].unique(maintain_order=True))
        raise TapelineError(
            f"{files} differ, and both name the coder {twice['coder'][0]}; import each with its --coder"
        )
    rows = rows.with_columns(source_kind=pl.lit(source))
    with warehouse.transaction() as transaction:
        recorded = transaction.read(ANSWERS, choices=choices(rubric))
        new = rows.join(recorded, on=[*key, "label", "source_kind"], how="anti")
        transaction.append(GOLD_CODINGS, new.with_columns(rubric=pl.lit(rubric.name), imported_at=datetime.now(UTC)))
    return len(new)


def retire(warehouse: Warehouse, rubric: Rubric, name: str) -> None:
    with warehouse.transaction() as transaction:
        transaction.append(GOLD_RETIREMENTS, GOLD_RETIREMENTS.frame([(rubric.name, name, datetime.now(UTC))]))
