"""How prices reacted to each class of event."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tapeline.disclosure.event_counts import event_counts
from tapeline.events.presentation import (
    CLASS,
    STARS,
    Shown,
    in_points,
    p_cell,
    shown_studies,
    side_by_side,
    stars,
    with_error,
    with_interval,
)
from tapeline.events.reasons import REASONS
from tapeline.events.wording import ANCHORS, TEST_NAMES, window_name
from tapeline.report.blocks import (
    Block,
    Chart,
    Col,
    DataTable,
    Heading,
    Listing,
    Notice,
    Page,
    Row,
    Terms,
    Text,
    limits,
)
from tapeline.report.cells import shown
from tapeline.report.charts import INK
from tapeline.settings.event_study import EventStudy
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.event_study import FILER_ITEMS, OWN_LIST

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

RESULTS = ("reactions", "class_profiles", "car_tests", "car_paths", "corrected_estimates")
ESTIMANDS = {"car": "CAR", "abs_car": "|CAR|", "share": "Share", "score": "Score"}
ERRORS = "CR2 standard errors with Satterthwaite's degrees of freedom are in parentheses"
PANELS_PER_ROW = 4
FEW_FIRMS = 20


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    rules = settings.event_study
    with warehouse.transaction() as transaction:
        results = {name: transaction.read(f"FROM {name} ORDER BY ALL") for name in RESULTS}
        counts = transaction.read("""
            SELECT study, dimension, reason, count(*) AS events, count(DISTINCT security) AS firms,
                count(DISTINCT day0) AS dates
            FROM study_events GROUP BY study, dimension, reason ORDER BY reason IS NOT NULL, events DESC, reason""")
        has_8ks, unclassed = transaction.read(
            """SELECT count(*) > 0,
                   count(*) FILTER (accession NOT IN (SELECT event_id FROM study_events WHERE study = $study))
               FROM filings WHERE form_family = '8-K'""",
            study=FILER_ITEMS,
        ).row(0)
    studies = [study for study in shown_studies(warehouse, settings) if study.study != FILER_ITEMS or has_8ks]
    yield from _method_section(rules)
    if with_events := [study for study in studies if study.rows(counts).height]:
        yield from (Heading("Sample"), _flow_table(with_events, counts, unclassed))
    for study in studies:
        own, flow = {name: study.rows(table) for name, table in results.items()}, study.rows(counts)
        yield Heading(f"By {study.by}")
        if own["reactions"].is_empty():
            why = f"No event has such a class. {study.labels_note}"
            if flow.height:
                why = f"None of its {flow['events'].sum():,} events has a CAR. Most often: {REASONS[flow['reason'][0]]}"
            yield Notice(f"There is no reaction by {study.by}. {why}", headline=study.is_headline)
        else:
            _, _, _, events, firms, dates = flow.row(0)
            sample = f"N = {events:,} (an issuer-day counts once per class), from {firms:,} firms on {dates:,} dates."
            notes = f"{sample} {study.labels_note}"
            yield _main_table(study, own["reactions"], own["car_tests"], rules, notes)
            if own["car_paths"].height:
                yield replace(_path_chart(study, own["car_paths"]), headline=study.is_headline and study == studies[0])
            yield _variants_table(study, own["reactions"], rules, notes)
            yield _profile_table(study, own["class_profiles"], notes)
            yield _tests_table(study, own["car_tests"])
        if own["corrected_estimates"].height:
            yield _corrected_table(study, own["corrected_estimates"], rules)
    yield from _limits(warehouse, studies, results["reactions"])


def _method_section(rules: EventStudy) -> Iterator[Block]:
    from tapeline.events.models import MODELS

    yield Heading("Method")
    yield Text(
        "A cumulative abnormal return (CAR) is what a stock earned around an event beyond what its usual relation to "
        "the market predicts. Its mean shows the direction of a class's reaction, and the mean of |CAR| its size."
    )
    others = ", ".join(map(window_name, rules.windows[1:]))
    items = {
        "Day 0": f"Set by {ANCHORS[rules.anchor]}.",
        "Window": f"Trading days {window_name(rules.windows[0])}." + f" The tests also cover {others}." * bool(others),
        "Normal return": f"The {MODELS[rules.model].title}, fitted on days {window_name(rules.estimation)}, of which "
        f"{rules.min_estimation_days} must have a return.",
        "Unit": "An issuer-day, counted once in each class that it has a filing of.",
        "Errors": "CR2, clustered by firm, with Satterthwaite's degrees of freedom.",
    }
    yield Terms(list(items.items()))


def _limits(warehouse: Warehouse, studies: Sequence[Shown], reactions: pl.DataFrame) -> list[Block]:
    events = event_counts(warehouse)
    validated = warehouse.read("SELECT rubric, dimension FROM label_status WHERE status = 'validated'").rows()
    means = reactions.filter(specification="means", clustering="firm", outcome="car")
    shown_means = [(study, study.rows(means)) for study in studies if study.rows(means).height]
    unchecked = [
        study.by
        for study, _ in shown_means
        if study.study not in (FILER_ITEMS, OWN_LIST) and (study.study, study.dimension) not in validated
    ]
    thin = [
        f"{', '.join(labels)} (by {study.by})"
        for study, rows in shown_means
        if (labels := rows.filter(rows["clusters"] < FEW_FIRMS)["label"].to_list())
    ]
    return limits(
        "Differences between classes are associations. Issuers choose what to file and when.",
        events.crowded
        and f"Of {events.counted:,} counted events, {events.crowded:,} have another known filing or event in their "
        "window.",
        events.unpriced
        and f"Of {events.classified:,} events, {events.unpriced:,} have no prices, or prices that end too soon. Where "
        "these issuers failed or were bought, the rest lean to survivors.",
        events.untimed
        and f"Counted events with no acceptance time, whose day 0 may be a day early: {events.untimed:,}.",
        len(unchecked) and f"These classes come from labels that are not validated: {', '.join(unchecked)}.",
        len(thin) and f"Classes of fewer than {FEW_FIRMS} firms have imprecise errors: {'; '.join(thin)}.",
        means.height > 1 and f"The stars are not corrected for testing {means.height:,} class means.",
    )


def _events(study: Shown, title: str, *, label: str | None = None, reason: str | None = None) -> Listing:
    query = """
        SELECT event_id AS accession, security, label, day0, 100 * car AS car, 100 * abs(car) AS abs_car
        FROM study_events WHERE study = $study AND dimension = $dimension AND reason IS NOT DISTINCT FROM $reason
            AND label = coalesce($label, label)"""
    columns = [Col("Security", "security", is_text=True)] * (study.study == OWN_LIST) + [CLASS] * (label is None)
    columns += [
        Col("Day 0", "day0"),
        *[Col("CAR, points", "car", ".2f"), Col("|CAR|", "abs_car", ".2f")] * (not reason),
    ]
    values = {"study": study.study, "dimension": study.dimension, "label": label, "reason": reason}
    return Listing(f"By {study.by}: {title}", query, values, columns, study.labels_note)


def _method(study: Shown, rules: EventStudy) -> str:
    from tapeline.events.models import MODELS

    anchor = "" if study.study == OWN_LIST else f" Day 0 is set by {ANCHORS[rules.anchor]}."
    return (
        f"CAR over days {window_name(rules.windows[0])} in percentage points, {MODELS[rules.model].title}, estimated "
        f"over {window_name(rules.estimation)}, {'with' if rules.price_screen else 'without'} the price screen.{anchor}"
    )


def _main_table(study: Shown, reactions: pl.DataFrame, tests: pl.DataFrame, rules: EventStudy, notes: str) -> DataTable:
    means = reactions.filter(specification="means", clustering="firm").drop("specification", "clustering", "versus")
    start, end = rules.windows[0]
    tested = tests.filter(test=rules.test, window_start=start, window_end=end)
    tested = tested.select("label", "test", test_statistic="statistic", test_p_value="p_value")
    columns = [
        CLASS,
        Col("Events", "car_events", ",", listing=lambda row: _events(study, row["label"], label=row["label"])),
        Col("Firms", "car_clusters", ","),
        Col("Mean CAR", with_error("car")),
        Col("df", "car_df", ".1f"),
        Col(f"{TEST_NAMES[rules.test]} p", lambda row: p_cell(row["test_p_value"])),
        Col("Mean |CAR|", with_error("abs_car", starred=False)),
        Col("Placebo", in_points("placebo_abs_car_estimate")),
        Col("Excess", with_error("excess_abs_car")),
    ]
    return DataTable(
        study.name("reaction"),
        f"Reaction by {study.by}",
        side_by_side(means, "outcome").join(tested, on="label", maintain_order="left"),
        columns,
        f"{_method(study, rules)} {ERRORS}, clustered by firm; df is the mean CAR's. |CAR| is above zero with no news "
        "at all, so Placebo is its mean on earlier days of the same firms with no known filing nearby, and Excess is "
        f"the paired difference. {STARS} {notes}",
        headline=study.is_headline,
    )


def _variants_table(study: Shown, reactions: pl.DataFrame, rules: EventStudy, notes: str) -> DataTable:
    import polars as pl

    rows = reactions.filter(pl.col("outcome").is_in(["car", "abs_car"]))
    rows = rows.with_columns(variant=pl.format("{}_{}", "specification", "clustering")).drop(
        "specification", "clustering"
    )
    wide = side_by_side(rows, "variant", ["outcome", "label"]).sort("outcome", descending=True, maintain_order=True)

    def cell(prefix: str) -> Col:
        level, signed = with_error(prefix, starred=False), with_error(prefix)
        return Col(titles[prefix], lambda row: (level if row["outcome"] == "abs_car" else signed)(row))

    titles = {
        "means_firm": "By firm",
        "means_date": "By date",
        "means_firm_and_date": "By both",
        "size_month_firm": "Size and month",
    }
    columns = [Col("Mean", lambda row: ESTIMANDS[row["outcome"]], is_text=True), CLASS, *map(cell, titles)]
    if versus := rows["versus"].max():
        columns.append(Col(f"Firm effects, less {versus!s}", with_error("firm_effects_firm")))
    return DataTable(
        study.name("controls"),
        f"Other errors and controls, by {study.by}",
        wide,
        columns,
        f"{_method(study, rules)} {ERRORS}. The first three columns cluster the same means in three ways; the rest "
        "cluster by firm. Size and month gives the means at the sample's average log dollar volume and mix of calendar "
        f"months. Firm effects are added to those, and leave only differences between classes. {STARS} {notes}",
    )


def _profile_table(study: Shown, profiles: pl.DataFrame, notes: str) -> DataTable:
    columns = [
        CLASS,
        Col("Median CAR", in_points("median_car")),
        Col("Median |CAR|", in_points("median_abs_car")),
        Col("Near earnings", "share_near_earnings", ".0%"),
        Col("|CAR| near", in_points("abs_car_near_earnings")),
        Col("|CAR| otherwise", in_points("abs_car_otherwise")),
        Col("Filed late", "share_filed_late", ".0%"),
        Col("Time unknown", "share_time_unknown", ".0%"),
    ]
    return DataTable(
        study.name("profile"),
        f"Medians and circumstances, by {study.by}",
        profiles,
        columns,
        "Returns are in percentage points. Near earnings: a known filing of the issuer with Item 2.02, this one "
        "included, has its day 0 in the window. Filed late: of the 8-Ks that state their event's date, those filed two "
        f"or more trading days after it, when the news may be old. {notes}",
    )


def _tests_table(study: Shown, tests: pl.DataFrame) -> DataTable:
    index = ["window_start", "window_end", "label", "events", "mean_car", "median_car", "share_positive"]

    def statistic(test: str) -> Col:
        return Col(TEST_NAMES[test], lambda row: shown(row[f"{test}_statistic"], ".2f") + stars(row[f"{test}_p_value"]))

    columns = [
        Col("Window", lambda row: window_name((row["window_start"], row["window_end"])), is_text=True),
        CLASS,
        Col("Events", "events", ","),
        Col("Mean CAR", in_points("mean_car")),
        *map(statistic, TEST_NAMES),
    ]
    return DataTable(
        study.name("tests"),
        f"Tests of zero abnormal return, by {study.by}",
        side_by_side(tests, "test", index).sort(index[:2], maintain_order=True),
        columns,
        "Test statistics; CAR is in percentage points. BMP is Boehmer, Musumeci and Poulsen's test, and its adjustment "
        "is Kolari and Pynnönen's for events that share dates. Patell's assumes that the event adds no variance, and "
        "rejects too often when it does. Only the adjusted test and the rank test (Corrado and Zivney) allow for "
        f"shared dates, and none is clustered by firm. {STARS} {study.labels_note}",
    )


def _path_charts(warehouse: Warehouse, settings: Settings) -> list[Chart]:
    paths = warehouse.read("FROM car_paths ORDER BY ALL")
    return [
        _path_chart(study, own) for study in shown_studies(warehouse, settings) if (own := study.rows(paths)).height
    ]


def _path_chart(study: Shown, paths: pl.DataFrame) -> Chart:
    classes = paths.partition_by("label", maintain_order=True)
    across = min(len(classes), PANELS_PER_ROW)
    down = -(-len(classes) // across)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for number, (axes, rows) in enumerate(zip(grid, classes, strict=False)):
            day = rows["day"].to_numpy()
            mean, low, high = (100 * rows[name].to_numpy() for name in ("estimate", "ci_low", "ci_high"))
            axes.axhline(0, color=INK, linewidth=0.5)
            axes.axvline(0, color=INK, linewidth=0.5, linestyle=":")
            axes.fill_between(day, low, high, color=f"C{number}", alpha=0.2, linewidth=0)
            axes.plot(day, mean, color=f"C{number}")
            axes.set_title(rows["label"][0], size=9, weight="bold", loc="left", pad=13)
            axes.annotate(f"n = {rows['events'][0]:,}", (0, 1), (0, 3), "axes fraction", "offset points", size=8)
            axes.locator_params("x", integer=True)
        for axes in grid[len(classes) :]:
            axes.set_visible(False)
        figure.supxlabel("Trading days from day 0", size=9)
        figure.supylabel("Mean CAR, points", size=9)

    notes = (
        "Bands are 95% intervals for each day, from CR2 errors by firm. Only events with a return on every day count. "
        f"{study.labels_note}"
    )
    title = f"Average CAR path, by {study.by}"
    return Chart(study.name("path"), title, draw, notes, height=0.7 + 1.8 * down)


def _corrected_table(study: Shown, estimates: pl.DataFrame, rules: EventStudy) -> DataTable:
    import polars as pl

    shared = [
        "estimand",
        "label",
        "units",
        "gold_set",
        "gold_source",
        "gold_units",
        "tuning",
        "wanted_margin",
        "gold_needed",
        "reason",
    ]
    rows = estimates.with_columns(pl.col("estimand").cast(pl.Enum(list(ESTIMANDS)))).sort(
        "estimand", maintain_order=True
    )
    wide = side_by_side(rows, "method", shared).filter(pl.col("units") + pl.col("gold_units") > 0)
    columns = [
        Col("Mean", lambda row: ESTIMANDS[row["estimand"]], is_text=True),
        CLASS,
        Col("Naive", with_interval("naive")),
    ]

    def needed(row: Row) -> str:
        return "more events" if row["gold_needed"] is None and not row["reason"] else shown(row["gold_needed"], ",")

    refused = (
        wide.drop_nulls("reason")
        .group_by("reason", maintain_order=True)
        .agg(pl.col("label").unique(maintain_order=True))
    )
    notes = "Brackets are 95% intervals from a jackknife over firms. CAR is in points. Naive takes the labels as true."
    if wide["gold_set"].count():
        columns += [
            Col("Gold only", with_interval("gold_only")),
            Col("Corrected", with_interval("corrected")),
            Col("Gold units", "gold_units", ","),
            Col("Gold needed", needed),
        ]
        notes += (
            f" Gold only weights the test split of {wide['gold_set'].max()!s} (labels: {wide['gold_source'].max()!s}) "
            "by its inclusion probabilities. Corrected adds what the models' labels know, by design-based supervised "
            "learning tuned as in PPI++; it estimates what labelling everything as the gold set was would give. Gold "
            f"needed is the random gold sample, of all classes, for ±{100 * rules.car_margin:g} points of CAR, "
            f"±{100 * rules.share_margin:g} of share or ±{rules.score_margin:g} of score."
        )
        notes += "".join(f" No correction for {', '.join(labels)}: {reason}" for reason, labels in refused.rows())
    else:
        notes = f"No correction is made. {' '.join(refused['reason'])} {notes}"
    notes += (
        f" N = {wide.filter(estimand='share')['units'].sum():,} labelled units. For CAR an issuer-day's weight is "
        "split among its filings, and a filing's among its labelled words, so Naive can differ from the main table. "
        f"{study.labels_note}"
    )
    return DataTable(study.name("corrected"), f"Correction for label error, by {study.by}", wide, columns, notes)


def _flow_table(studies: Sequence[Shown], counts: pl.DataFrame, unclassed: int) -> DataTable:
    rows = counts.select("reason").unique(maintain_order=True)
    for study in studies:
        own = study.rows(counts).select("reason", **{study.name("events"): "events"})
        rows = rows.join(own, on="reason", how="left", nulls_equal=True, maintain_order="left")

    def events(study: Shown) -> Col:
        def listing(row: Row) -> Listing | None:
            title = "left out" if row["reason"] else "counted"
            return _events(study, title, reason=row["reason"]) if row[study.name("events")] else None

        return Col(f"By {study.by}", study.name("events"), ",", listing=listing, total=True)

    columns = [Col("Outcome", lambda row: REASONS.get(row["reason"], "Counted."), is_text=True), *map(events, studies)]
    notes = "Every event that has a class. One that is left out has the first reason that applies."
    notes += f" Further 8-Ks, which have no class by filer item: {unclassed:,}." * bool(unclassed)
    return DataTable("events", "Events counted and left out", rows, columns, notes)


PAGE = Page(
    "event-study",
    "Event study",
    30,
    [*RESULTS, "study_events", "event_classes", "label_status", "filings"],
    blocks,
    "How did prices move around each class of filing, and by how much more than on an ordinary day?",
    {"car_paths": _path_charts},
)
