"""A number for each filing from the labels of its paragraphs, and its slope on the abnormal return."""

from tapeline.assets.cars import MARKET
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.warehouse.tables.measures import FILING_MEASURES, MEASURE_SLOPES, MEASURED_EVENTS

LABELS = "SELECT unit_id, label FROM study_labels WHERE rubric = $rubric AND dimension = $dimension"

EVENTS = """
    SELECT accession, security, day0, is_time_known, events.form_family, events.filing_date, events.period,
        events.fiscal_year, coalesce(filings.sic, issuers.sic) AS sic
    FROM events JOIN filings USING (accession) LEFT JOIN issuers ON issuers.cik = filings.cik
    WHERE accession IN (SELECT accession FROM filing_measures) ORDER BY events.public_at NULLS LAST, accession"""


@asset(
    FILING_MEASURES,
    reads=["study_labels", "sections", "paragraphs", "filing_catalog"],
    uses=lambda settings: load_rubrics(settings.labelling.rubrics),
)
def filing_measures(step: Step) -> None:
    """A label's share of the words in the rubric's sections, which is zero for a filing that is silent on the subject,
    and an ordinal dimension's mean level. A dimension that missed its pass mark has no measure.
    """
    import polars as pl

    from tapeline.events.filing_measures import filing_measures
    from tapeline.instruments.units import words_in_scope

    parts = []
    for rubric in load_rubrics(step.settings.labelling.rubrics).values():
        if rubric.unit != "paragraph":
            continue
        scope = words_in_scope(step.warehouse, rubric)
        for dimension in rubric.dimensions:
            labels = step.warehouse.read(LABELS, rubric=rubric.name, dimension=dimension.name)
            if labels.height:
                rows = filing_measures(scope, labels, dimension)
                parts.append(rows.with_columns(rubric=pl.lit(rubric.name), dimension=pl.lit(dimension.name)))
    step.warehouse.replace_all({FILING_MEASURES: parts})


@asset(
    MEASURED_EVENTS,
    reads=["filing_measures", "events", "filings", "issuers", *MARKET],
    uses=lambda settings: settings.event_study.model_dump(exclude={"events"}),
)
def measured_events(step: Step) -> None:
    """Size is the log of mean dollar volume, and industry a range of SIC codes, as elsewhere in the event study."""
    import polars as pl

    from tapeline.events.cars import anchored, fit_events, measure
    from tapeline.events.context import size
    from tapeline.events.stored import stored_panel
    from tapeline.market.industries import industry

    rules, events = step.settings.event_study, step.warehouse.read(EVENTS)
    panel = stored_panel(step.warehouse, events["security"], rules)
    events = anchored(events, rules.anchor, panel.days)
    fit = fit_events(panel, events, rules)
    priced = events.with_columns(
        *measure(events, fit, rules.windows[0], rules),
        form="form_family",
        size=pl.Series(size(fit), nan_to_null=True),
        industry=industry(pl.col("sic")),
    )
    step.warehouse.replace(MEASURED_EVENTS, priced.drop_nulls("car").with_row_index("position"))


@asset(MEASURE_SLOPES, reads=["filing_measures", "measured_events"])
def measure_slopes(step: Step) -> None:
    """Regresses CAR and |CAR| on each measure in turn: alone, and with size, industry and fiscal year."""
    from tapeline.events.slopes import slopes

    events = step.warehouse.read("""
        SELECT *, abs(car) AS abs_car, dense_rank() OVER (ORDER BY security) AS firm
        FROM measured_events ORDER BY position""")
    rows = slopes(step.warehouse.read("FROM filing_measures"), events)
    step.warehouse.replace(MEASURE_SLOPES, MEASURE_SLOPES.frame(rows))
