"""Scores of cyber disclosure, and the tests of whether they mean something."""

from tapeline.fingerprint import code_version
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables import cyber as tables

FILINGS_PER_READ = 200
COVERS_WORTH_A_POOL = 200

ANNUAL_REPORTS = """
    SELECT accession, extractions.fiscal_year, extractions.document_sha256,
        left(md5(concat_ws(' ', extractions.document_sha256, extractions.form, extractor_version, $version)), 16)
            AS made_from
    FROM extractions JOIN sections USING (accession)
    WHERE extractions.fiscal_year IN $years AND item = '1C' AND status <> 'not_found' ORDER BY accession"""

TEXTS = """
    SELECT batch.*, any_value(text) FILTER (item = '1C') AS item_1c,
        any_value(text) FILTER (item = '1A' AND status = 'present') AS item_1a
    FROM batch JOIN sections USING (accession) WHERE item IN ('1A', '1C') GROUP BY ALL"""

DISCLOSURES = """
    SELECT accession, filings.cik, filings.company, filing_date, filings.fiscal_year, status, text, words,
        coalesce(filings.sic, issuers.sic) AS sic, len(features) AS checklist, public_float, cyber_risk
    FROM cyber_benchmarks JOIN filings USING (accession) JOIN sections USING (accession)
    LEFT JOIN issuers ON issuers.cik = filings.cik WHERE item = '1C'"""

PARAGRAPHS = """
    WITH given AS (
        SELECT unit_id, any_value(label) FILTER (dimension = 'category') AS category,
            any_value(label) FILTER (dimension = 'specificity') AS specificity
        FROM study_labels WHERE rubric = $rubric GROUP BY unit_id)
    SELECT units.accession, cik, units.words, category, specificity, cyd_tags, cyd_third_party_oversight
    FROM label_units AS units JOIN sections USING (accession, item) LEFT JOIN given USING (unit_id)
    LEFT JOIN paragraphs ON paragraph_id = unit_id WHERE rubric = $rubric AND units.item = '1C' ORDER BY unit_id"""

ISSUER_MEANS = """
    SELECT cik, arg_max(company, fiscal_year) AS company, count(*) AS filings, max(fiscal_year) AS last_fiscal_year,
        round(avg(COLUMNS('^specificity|_share$|^boilerplate$')), 12)
    FROM cyber_scores WHERE reason IS NULL GROUP BY cik"""

INCIDENT_8KS = """
    WITH told AS (
        SELECT accession, string_agg(label_text, ' ' ORDER BY position) AS text, bool_or(item = '1.05') AS has_105
        FROM sections WHERE is_cyber_incident GROUP BY accession)
    SELECT 1 AS row, accession, company AS name, cik, form, filing_date AS reported_date, text,
        coalesce(has_105, false) OR contains(coalesce(items, ''), '1.05') AS is_material
    FROM filings LEFT JOIN told USING (accession)
    WHERE form_family = '8-K' AND (has_105 IS NOT NULL OR contains(items, '1.05'))"""

# An 8-K may be both among the filings and in a list, and the filing's own text comes first.
REPORTS = """
    WITH listed AS (
        SELECT DISTINCT ON (accession) accession, coalesce(cik, stated_cik) AS cik, reported_date, harms, is_material
        FROM breach_notices WHERE accession IS NOT NULL AND reason IS NULL
        ORDER BY accession, harms IS NULL, source <> accession, source, "row"),
    measured AS (FROM cars WHERE model = $model AND window_start = $first AND window_end = $last),
    unmeasured AS (FROM car_exclusions WHERE model = $model AND window_start = $first AND window_end = $last)
    SELECT accession, coalesce(filings.cik, listed.cik) AS cik, coalesce(filing_date, reported_date) AS filing_date,
        harms, is_material, car,
        if(filings.fiscal_year IS NULL, 'It is not among the filings; name its list under [inputs] filing_index too',
           'No CAR: ' || explanation) AS no_car
    FROM listed LEFT JOIN filings USING (accession) LEFT JOIN measured USING (accession)
    LEFT JOIN unmeasured USING (accession)"""

SCORED = "FROM cyber_scores WHERE reason IS NULL"


@asset(tables.BENCHMARKS, reads=["extractions", "sections"], by_year=True)
def cyber_benchmarks(step: Step) -> None:
    """The measures that need no model: a checklist of Item 1C, a dictionary for Item 1A, and the public float."""
    import polars as pl

    from tapeline.cyber.text_measures import checklist, cyber_risk, public_float
    from tapeline.ingest.raw_store import raw_path

    wanted = step.warehouse.read(ANNUAL_REPORTS, version=code_version("cyber"))
    keys = ["accession", "fiscal_year", "made_from"]
    parts = [step.warehouse.read("FROM cyber_benchmarks").join(wanted, on=keys, how="semi")]
    pending = wanted.join(parts[0], on=keys, how="anti")
    floats = step.map(
        public_float,
        [raw_path(step.home, sha) for sha in pending["document_sha256"]],
        "Reading covers",
        worth_a_pool=COVERS_WORTH_A_POOL,
    )
    for batch in pending.with_columns(public_float=pl.Series(floats, dtype=pl.Float64)).iter_slices(FILINGS_PER_READ):
        texts = step.warehouse.read(TEXTS, batch=batch)
        measured = texts.with_columns(features=checklist(pl.col("item_1c")), cyber_risk=cyber_risk(pl.col("item_1a")))
        parts.append(measured.select(tables.BENCHMARKS.names))
    step.warehouse.replace(tables.BENCHMARKS, pl.concat(parts), "fiscal_year IN $years")


@asset(
    tables.SCORES,
    tables.ISSUER_SCORES,
    tables.TAG_AGREEMENT,
    reads=["cyber_benchmarks", "study_labels", "label_units", "paragraphs", "sections", "filings", "issuers"],
    uses=lambda settings: settings.cyber.regulated,
)
def cyber_scores(step: Step) -> None:
    """Weighs each paragraph's labels by its words, and compares the categories with the filer's own cyd tags."""
    from tapeline.cyber.scores import filing_scores
    from tapeline.cyber.tags import tag_agreement

    units = step.warehouse.read(PARAGRAPHS, rubric=tables.RUBRIC)
    scores = filing_scores(step.warehouse.read(DISCLOSURES), units, step.settings.cyber.regulated)
    agreement = tag_agreement(units.join(scores.filter(scores["reason"].is_null()), on="accession", how="semi"))
    with step.warehouse.transaction() as transaction:
        transaction.replace(tables.SCORES, scores)
        transaction.replace(tables.ISSUER_SCORES, ISSUER_MEANS)
        transaction.replace(tables.TAG_AGREEMENT, agreement)


@asset(
    tables.NOTICES,
    tables.MATCHES,
    tables.BREACHES,
    tables.VULNERABILITIES,
    reads=["filings", "sections"],
    uses=lambda s: (s.inputs.breaches, s.inputs.date_order, s.cyber.matches, s.cyber.notice_lag_days),
)
def breaches(step: Step) -> None:
    """A notice is an issuer's if it states the CIK, has the same name, or you accept the match. Repeats are merged."""
    import polars as pl

    from tapeline.cyber.breaches import distinct_breaches
    from tapeline.cyber.names import match, read_reviews
    from tapeline.cyber.notices import notice, read_breach_files
    from tapeline.market.directory import ISSUER_NAMES, Directory
    from tapeline.market.files import table_files

    inputs, rules = step.settings.inputs, step.settings.cyber
    listed, catalog = read_breach_files(table_files(inputs.breaches), inputs.date_order)
    filed = tables.NOTICES.frame(notice(row["accession"], row) for row in step.warehouse.read(INCIDENT_8KS).to_dicts())
    directory = Directory(step.warehouse.read(ISSUER_NAMES).iter_rows())
    notices, matches = match(pl.concat([listed, filed]), directory, read_reviews(table_files(rules.matches)))
    makers = pl.Series(map(directory.only_match, catalog["vendor"]), dtype=pl.Int64)
    distinct = distinct_breaches(notices, rules.notice_lag_days)
    with step.warehouse.transaction() as transaction:
        transaction.replace(tables.NOTICES, notices)
        transaction.replace(tables.MATCHES, matches)
        transaction.replace(tables.BREACHES, distinct)
        transaction.replace(tables.VULNERABILITIES, catalog.with_columns(cik=makers))


@asset(
    tables.OUTCOMES,
    tables.REACTIONS,
    reads=["cyber_scores", "breaches", "breach_notices", "cars", "car_exclusions", "filings"],
    uses=lambda s: (s.cyber.horizon_days, s.cyber.observed_until, s.event_study.model),
)
def cyber_outcomes(step: Step) -> None:
    """Follows each scored 10-K for a later breach, and ties each incident 8-K's CAR to the 10-K before it."""
    from tapeline.cyber.breaches import breach_outcomes, last_day_covered
    from tapeline.cyber.reactions import incident_reactions

    rules, (first, last) = step.settings.cyber, tables.WINDOW
    with step.warehouse.transaction() as transaction:
        scores, known = transaction.read(SCORED), transaction.read("FROM breaches")
        end = last_day_covered(transaction.read("FROM breach_notices"), rules.observed_until)
        reports = transaction.read(REPORTS, model=step.settings.event_study.model, first=first, last=last)
    outcomes, reactions = breach_outcomes(scores, known, rules.horizon_days, end), incident_reactions(reports, scores)
    with step.warehouse.transaction() as transaction:
        transaction.replace(tables.OUTCOMES, outcomes)
        transaction.replace(tables.REACTIONS, reactions)


@asset(tables.TESTS, reads=["cyber_scores", "breach_outcomes", "incident_reactions"])
def cyber_validity(step: Step) -> None:
    """Tests specificity against later breaches, reactions to incidents, known groups, boilerplate and two benchmarks.

    A test with too few observations gives the count, and no coefficient.
    """
    from tapeline.cyber.estimation import validity_tests

    frames = map(step.warehouse.read, [SCORED, "FROM breach_outcomes", "FROM incident_reactions"])
    step.warehouse.replace(tables.TESTS, validity_tests(*frames))
