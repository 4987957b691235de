"""Cyber disclosure: its scores, and whether they mean something."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tapeline.cyber import hypotheses
from tapeline.cyber.checklist import FEATURES
from tapeline.cyber.hypotheses import HYPOTHESES, VARIABLES, Hypothesis
from tapeline.events.presentation import p_cell
from tapeline.events.wording import window_name
from tapeline.instruments.rubric import load_rubrics
from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Listing, Notice, Page, Row, Text, limits
from tapeline.report.cells import MISSING, interval
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables import cyber as tables

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

BY_NAME = {hypothesis.name: hypothesis for hypothesis in HYPOTHESES}
IN_POINTS = ("car", "is_breached")
ERRORS = "Least squares, with 95% intervals from CR2 errors by issuer. Breaches and CARs are in points."
SHOWN_ISSUERS = 5
MOST_POINTS = 1500
"""With more, a chart's points are one picture, as a shape for each would make the page slow."""

UNITS = """
    SELECT 1 AS step, '10-Ks with an Item 1C' AS sample, accession, reason FROM cyber_scores
    UNION ALL SELECT 2, 'Breach notices', NULL, coalesce(reason, if(cik IS NULL, 'It is of no issuer here', NULL))
        FROM breach_notices
    UNION ALL SELECT 3, '10-Ks followed for breaches', accession, reason FROM breach_outcomes
    UNION ALL SELECT 4, 'Incident 8-Ks', accession, reason FROM incident_reactions"""

QUERIES = {
    "scores": "FROM cyber_scores WHERE reason IS NULL ORDER BY accession",
    "tests": "FROM cyber_tests",
    "tags": "FROM cyd_agreement ORDER BY position",
    "status": "SELECT dimension, status, note FROM label_status WHERE rubric = 'cyber'",
    "years": """
        SELECT fiscal_year, count(*) AS filings, median(words) AS words, count(specificity_change) AS with_prior,
            round(avg(COLUMNS('^specificity|_share$|^boilerplate$|^similarity|^checklist$|^cyber_risk$')), 12)
        FROM cyber_scores WHERE reason IS NULL GROUP BY fiscal_year ORDER BY fiscal_year""",
    "samples": f"""
        SELECT sample, coalesce(reason, 'Kept') AS fate, count(*) AS units
        FROM ({UNITS}) GROUP BY step, sample, reason ORDER BY step, reason NULLS FIRST""",
    "features": """
        SELECT feature, count(*) AS filings, round(avg(specificity), 12) AS specificity
        FROM (SELECT unnest(features) AS feature, specificity FROM cyber_benchmarks JOIN cyber_scores USING (accession)
              WHERE reason IS NULL)
        GROUP BY feature""",
    "context": """
        WITH listed AS (
            SELECT year(date_added) AS year, count(*) AS added, count(cik) AS of_issuers,
                count(*) FILTER (is_used_by_ransomware) AS ransomware FROM exploited_vulnerabilities GROUP BY year),
        reported AS (SELECT year(reported_date) AS year, count(*) AS breaches FROM breaches GROUP BY year)
        SELECT listed.*, coalesce(breaches, 0) AS breaches FROM listed LEFT JOIN reported USING (year) ORDER BY year""",
    "matches": """
        SELECT name, cik, accept, company, method, similarity, notices, is_used FROM breach_matches
        WHERE accept IS NOT NULL OR NOT is_used OR (method = 'stated_cik' AND similarity < 0.8)
        ORDER BY notices DESC, name, cik, method""",
}


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    if "cyber" not in load_rubrics(settings.labelling.rubrics):
        return
    with warehouse.transaction() as transaction:
        data = {name: transaction.read(query) for name, query in QUERIES.items()}
    if data["samples"].is_empty():
        return
    scores, tests = data["scores"], data["tests"]
    notes = {dimension: f"{dimension.capitalize()} labels. {note}" for dimension, _, note in data["status"].rows()}
    category, specificity = (notes.get(name, f"There are no labels of {name}.") for name in ("category", "specificity"))
    yield Text(f"{scores.height:,} annual reports of {scores['cik'].n_unique():,} issuers have an Item 1C to score.")
    if data["status"].filter(dimension="specificity", status="validated").is_empty():
        yield Notice(specificity)
    yield _summary(tests, specificity)
    yield Heading("Method")
    yield Text(
        "Each paragraph of Item 1C has a category and a level of specificity, from 1 (generic) to 4 (verifiable). A "
        "report's specificity is the mean level of its paragraphs, weighted by their words. If it measures something "
        "real, it should go with later breaches, the reaction to incidents, regulation, size and "
        "less boilerplate. Each claim is one regression."
    )
    yield from (Heading("Sample"), _sample_table(data["samples"]))
    yield Heading("Scores")
    yield from _score_tables(data["years"], category, specificity)
    if scores["specificity"].count():
        yield _ends_table(scores, specificity)
    yield _tag_table(data["tags"], category)
    yield Heading("The tests in full")
    yield from _charts(warehouse, settings)
    yield from _test_tables(tests, settings, specificity)
    yield _checklist_table(data["features"], scores.height, specificity)
    if records := list(_record_tables(data)):
        yield from (Heading("Breach records"), *records)
    claims = tests.drop_nulls("verdict")
    untested, years = claims["estimate"].null_count(), scores["fiscal_year"].n_unique()
    yield from limits(
        "The tests are associations. Issuers that describe their defences in detail differ in other ways too.",
        untested and f"This sample cannot test {untested} of the {claims.height} claims. Each row says why.",
        years and f"Item 1C was first required at the end of 2023. Fiscal years with a score here: {years}.",
        data["status"].filter(dimension="specificity", status="validated").is_empty()
        and "The specificity labels are not validated, so a test can fail because the labels do.",
        "Only breaches that were reported, and matched to an issuer, are known.",
    )


def _scored(title: str, where: str, **values: object) -> Listing:
    query = f"FROM cyber_scores LEFT JOIN (SELECT accession, features FROM cyber_benchmarks) USING (accession) {where}"
    columns = [
        Col("Words", "words", ","),
        Col("Specificity", "specificity", ".2f"),
        Col("Boilerplate", "boilerplate", ".2f"),
    ]
    return Listing(title, f"{query} AND reason IS NULL", values, columns)


def _of_year(row: Row) -> Listing:
    return _scored(f"Item 1C in fiscal {row['fiscal_year']}", "WHERE fiscal_year = $year", year=row["fiscal_year"])


def _naming(row: Row) -> Listing | None:
    title, where = f"Item 1C names: {row['feature']}", "WHERE list_contains(features, $feature)"
    return _scored(title, where, feature=row["feature"]) if row["filings"] else None


def _of_sample(row: Row) -> Listing | None:
    if row["sample"] == "Breach notices":  # which are not filings
        return None
    query = f"FROM ({UNITS}) WHERE sample = $sample AND coalesce(reason, 'Kept') = $fate"
    return Listing(f"{row['sample']}: {row['fate']}", query, {"sample": row["sample"], "fate": row["fate"]})


def _ends_table(scores: pl.DataFrame, labels: str) -> DataTable:
    ranked = (
        scores.drop_nulls("specificity").sort("specificity", "accession", descending=True).with_row_index("rank", 1)
    )
    rows = ranked.filter((ranked["rank"] <= SHOWN_ISSUERS) | (ranked["rank"] + SHOWN_ISSUERS > ranked.height))
    columns = [
        Col("Rank", "rank", ",", is_text=True),
        Col("Issuer", lambda row: row["company"] or row["accession"], is_text=True, filing="accession"),
        Col("Fiscal year", "fiscal_year"),
        Col("Words", "words", ","),
        Col("Specificity", "specificity", ".2f"),
        Col("Boilerplate", "boilerplate", ".2f"),
    ]
    rows = rows.select("rank", "accession", "company", "fiscal_year", "words", "specificity", "boilerplate")
    notes = f"Of {ranked.height:,} reports. A name opens the paragraphs and their labels. {labels}"
    return DataTable("cyber-extremes", "The most and the least specific reports", rows, columns, notes)


def _effect(row: Row) -> str:
    scale = 100 if BY_NAME[row["test"]].outcome in IN_POINTS else 1
    value, low, high = (None if row[name] is None else scale * row[name] for name in ("estimate", "ci_low", "ci_high"))
    return interval(value, low, high)


def _result(row: Row) -> str:
    return row["reason"] or (row["verdict"] or "").capitalize()


EFFECT = (Col("Coefficient", _effect), Col("p", lambda row: p_cell(row["p_value"])))
COUNTS = (Col("N", "observations", ","), Col("Issuers", "issuers", ","))
RESULT = Col("Result", _result, is_text=True)


def _summary(tests: pl.DataFrame, labels: str) -> DataTable:
    import polars as pl

    main = [h.name for h in HYPOTHESES if h not in hypotheses.BENCHMARKS]
    rows = pl.concat(tests.filter(test=name).drop_nulls("verdict") for name in main)
    columns = [Col("Claim", lambda row: BY_NAME[row["test"]].claim, is_text=True), *EFFECT, *COUNTS, RESULT]
    notes = (
        "A coefficient is per level of specificity, per tenfold of public float, or per unit of cosine. Supported: "
        f"the claimed sign, with p < 0.05, not corrected for the number of tests. {ERRORS} {labels}"
    )
    return DataTable("cyber-validity", "Does cyber specificity mean something?", rows, columns, notes, headline=True)


def _score_tables(years: pl.DataFrame, category: str, specificity: str) -> Iterator[DataTable]:
    year = Col("Fiscal year", "fiscal_year", is_text=True)
    columns = [
        year,
        Col("Filings", "filings", ",", listing=_of_year, total=True),
        Col("Median words", "words", ",.0f"),
        Col("Specificity", "specificity", ".2f"),
        Col("Boilerplate", "boilerplate", ".2f"),
        Col("With a prior year", "with_prior", ","),
        Col("Change in specificity", "specificity_change", ".2f"),
        Col("Cosine with prior", "similarity_to_prior", ".2f"),
    ]
    notes = "Means over 10-Ks. Each filing is in the table cyber_scores, and each issuer in cyber_issuer_scores."
    yield DataTable("cyber-scores", "Item 1C by fiscal year", years, columns, f"{notes} {specificity}")
    titles = ("Board", "Management", "Process", "Third parties", "Incident", "Strategy", "Other")
    shares = [Col(title, share, ".1%") for title, share in zip(titles, tables.SHARES, strict=True)]
    notes = f"The mean share of a filing's words in each category. {category}"
    yield DataTable("cyber-categories", "What Item 1C is about", years, [year, *shares], notes)


def _tag_table(tags: pl.DataFrame, labels: str) -> DataTable:
    columns = [
        Col("Subject", lambda row: f"{row['subject']} ({row['unit']})", is_text=True),
        Col("Both", "tag_and_label", ","),
        Col("Tag only", "tag_only", ","),
        Col("Label only", "label_only", ","),
        Col("Neither", "neither", ","),
        Col("Kappa", lambda r: r["reason"] or interval(r["kappa"], r["ci_low"], r["ci_high"]), is_text=True),
    ]
    notes = (
        "In filings that use the subject's tags. Filers tag whole passages, and one paragraph can have several tags "
        f"but only one label, so perfect labels would not reach 1. The 95% intervals resample issuers. {labels}"
    )
    return DataTable("cyber-tags", "The categories against the filer's own cyd tags", tags, columns, notes)


def _test_tables(tests: pl.DataFrame, settings: Settings, labels: str) -> Iterator[DataTable]:
    from tapeline.events.models import MODELS

    def table(name: str, title: str, shown: Sequence[Hypothesis], notes: str) -> DataTable:
        import polars as pl

        rows = pl.concat(tests.filter(test=h.name, term=term) for h in shown for term in (h.term, *h.controls))
        is_tested = pl.col("estimate").is_not_null().any().over("test")
        rows = rows.filter(is_tested | pl.col("verdict").is_not_null())
        columns = [
            Col("Outcome", lambda row: VARIABLES[BY_NAME[row["test"]].outcome] if row["verdict"] else "", is_text=True),
            Col("Variable", lambda row: VARIABLES[row["term"]], is_text=True),
            *EFFECT,
            Col("N", lambda row: f"{row['observations']:,}" if row["verdict"] else ""),
            RESULT,
        ]
        return DataTable(f"cyber-{name}", title, rows, columns, f"{notes} {ERRORS} {labels}")

    notes = (
        f"The outcome is a breach that began in the {settings.cyber.horizon_days} days after the 10-K was filed. An "
        "earlier breach is one reported before it. With effects for industry and fiscal year."
    )
    yield table("breaches", "Later breaches", [hypotheses.BREACH], notes)
    notes = (
        f"CARs are over days {window_name(tables.WINDOW)}, by the {MODELS[settings.event_study.model].title}. "
        "Specificity and size are from the 10-K before the 8-K. Severity counts ransom, data taken, operations "
        "disrupted and filing under Item 1.05. With effects for industry."
    )
    yield table("reactions", "The reaction to an incident 8-K", [hypotheses.REACTION], notes)
    ranges = ", ".join(f"{low}–{high}" if low < high else str(low) for low, high in settings.cyber.regulated)
    notes = f"Regulated: SIC {ranges or MISSING}. With effects for fiscal year and, in the test of size, industry."
    yield table("known-groups", "Known groups", hypotheses.KNOWN_GROUPS, notes)
    notes = (
        "The index is the cosine of an Item 1C's TF-IDF vector with the median of the other filings in its industry "
        "and fiscal year, or of all issuers where the industry is unknown or small. With effects for both."
    )
    yield table("boilerplate", "Boilerplate", [hypotheses.BOILERPLATE], notes)
    notes = (
        f"The checklist counts {len(FEATURES)} features of Item 1C by regular expression. The cyber share is the "
        "fraction of Item 1A's words in sentences with a cyber term. With effects for industry and fiscal year."
    )
    yield table("benchmarks", "Beside two measures that need no model", hypotheses.BENCHMARKS, notes)


def _charts(warehouse: Warehouse, _: Settings) -> Iterator[Chart]:
    if (scores := warehouse.read(QUERIES["scores"]))["specificity"].count():
        labels = warehouse.read(QUERIES["status"]).filter(dimension="specificity")["note"]
        notes = f"One point for each scored 10-K that has both measures. Specificity labels. {' '.join(labels)}"
        yield Chart("cyber-groups", "Specificity by size and boilerplate", lambda f: _scatter(f, scores), notes)


def _scatter(figure: Figure, scores: pl.DataFrame) -> None:
    import polars as pl

    by_size, by_boilerplate = figure.subplots(1, 2, sharey=True)
    groups = {"Not regulated": False, "Regulated": True, "Industry unknown": None}
    for colour, (name, is_regulated) in enumerate(groups.items()):
        if (own := scores.filter(pl.col("is_regulated").eq_missing(is_regulated))).height:
            style = {"s": 12, "alpha": 0.65, "linewidths": 0, "color": f"C{colour}", "marker": "o^s"[colour]}
            style["rasterized"] = scores.height > MOST_POINTS
            by_size.scatter(own["public_float"].log10(), own["specificity"], label=name, **style)
            by_boilerplate.scatter(own["boilerplate"], own["specificity"], **style)
    by_size.set(xlabel="Public float (log10 of dollars)", ylabel="Specificity", ylim=(0.9, 4.1))
    by_boilerplate.set(xlabel="Boilerplate index")
    figure.legend(loc="outside upper center", ncols=len(groups))


def _checklist_table(found: pl.DataFrame, filings: int, labels: str) -> DataTable:
    import polars as pl

    rows = pl.DataFrame({"feature": list(FEATURES)}).join(found, on="feature", how="left", maintain_order="left")
    count = pl.col("filings").fill_null(0)
    columns = [
        Col("Feature", "feature", is_text=True),
        Col("Filings", "filings", ",", listing=_naming),
        Col("Share", "share", ".0%"),
        Col("Their specificity", "specificity", ".2f"),
    ]
    notes = f"A feature counts wherever Item 1C names it, even to say that the issuer lacks it. {labels}"
    return DataTable(
        "cyber-checklist", "The checklist", rows.with_columns(count, share=count / max(filings, 1)), columns, notes
    )


def _sample_table(samples: pl.DataFrame) -> DataTable:
    columns = [
        Col("Sample", "sample", is_text=True),
        Col("Kept, or why not", "fate", is_text=True),
        Col("N", "units", ",", listing=_of_sample),
    ]
    notes = "A test also leaves out what lacks one of its variables, and gives its own N."
    return DataTable("cyber-samples", "What enters the tests", samples, columns, notes)


def _record_tables(data: dict[str, pl.DataFrame]) -> Iterator[DataTable]:
    if data["context"].height:
        columns = [
            Col("Year", "year", is_text=True),
            Col("Vulnerabilities listed", "added", ","),
            Col("Used by ransomware", "ransomware", ","),
            Col("In these issuers' products", "of_issuers", ","),
            Col("Their breaches reported", "breaches", ","),
        ]
        notes = "From CISA's catalog of Known Exploited Vulnerabilities. It is context, and enters no test."
        yield DataTable("cyber-context", "Exploited vulnerabilities by year", data["context"], columns, notes)
    if data["matches"].height:
        columns = [
            Col("Name in the record", "name", is_text=True),
            Col("Issuer", "company", is_text=True, issuer="cik"),
            Col("Found by", lambda row: row["method"].replace("_", " "), is_text=True),
            Col("Notices", "notices", ","),
            Col("Used", "is_used"),
        ]
        notes = (
            "Names that are only like an issuer's, and stated CIKs under another name. To decide, copy the CSV, write "
            "yes or no under accept, and name the copy under [cyber] matches. Every match is in breach_matches."
        )
        yield DataTable("breach-matches", "Matches to review", data["matches"], columns, notes)


READS = """cyber_benchmarks cyber_scores cyd_agreement cyber_tests breach_outcomes incident_reactions breach_notices
    breach_matches breaches exploited_vulnerabilities label_status"""
QUESTION = "How specific is what issuers say about cybersecurity, and what does specificity go with?"
PAGE = Page("cyber", "Cyber disclosure", 50, READS.split(), blocks, QUESTION, {"cyber_scores": _charts})
