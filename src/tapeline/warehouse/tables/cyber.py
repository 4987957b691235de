"""Scores of cyber disclosure, breaches, and the tests of the scores' validity."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FACTS, FISCAL_YEAR

RUBRIC = "cyber"
CATEGORIES = (
    "board_governance",
    "management_role",
    "risk_management_process",
    "third_party_risk",
    "incident_disclosure",
    "strategy_integration",
    "none_other",
)
SHARES = tuple(f"{category}_share" for category in CATEGORIES)
WINDOW = (-1, 3)

_FACT = {column.name: column for column in FACTS}
_CIK = Column("cik", "BIGINT", "The issuer's Central Index Key.")
_LEFT_OUT = Column("reason", "VARCHAR", "Why it is left out; null if it is not.", nullable=True)
_NO_ESTIMATE = Column("reason", "VARCHAR", "Why there is no estimate, with the count.", nullable=True)
_ISSUERS = Column("issuers", "INTEGER", "The issuers among them.")


def _measures(**descriptions: str) -> tuple[Column, ...]:
    return tuple(Column(name, "DOUBLE", description, nullable=True) for name, description in descriptions.items())


_INTERVAL = _measures(ci_low="The low end of the 95% interval.", ci_high="The high end.")
_BY_RULE = _measures(
    public_float="The market value of the shares held by non-affiliates, in dollars, from the cover.",
    cyber_risk="The share of Item 1A's words that are in sentences on cyber risk.",
)
_BY_LABEL = _measures(
    specificity="The mean level, from 1 to 4, by words; null if under 90% of the words have a label.",
    **{share: f"The share of the words labelled {name}." for name, share in zip(CATEGORIES, SHARES, strict=True)},
    specificity_change="From the fiscal year before.",
    boilerplate="The cosine of its TF-IDF vector with the median of its peers' in the same fiscal year.",
)

BENCHMARKS = Table(
    "cyber_benchmarks",
    "What rules alone read from each 10-K that has an Item 1C.",
    key=("accession",),
    columns=(
        ACCESSION,
        FISCAL_YEAR,
        Column("features", "VARCHAR[]", "The checklist's features that Item 1C names."),
        *_BY_RULE,
        Column("made_from", "VARCHAR", "A hash of the document, the extractor and the rules."),
    ),
)

SCORES = Table(
    "cyber_scores",
    "Each 10-K that has an Item 1C, with its scores or why it has none. One is scored per issuer and fiscal year.",
    key=("accession",),
    columns=(
        ACCESSION,
        *(_FACT[name] for name in ("cik", "company", "filing_date", "sic")),
        FISCAL_YEAR,
        Column("industry", "VARCHAR", "Its broad industry, from the SIC code.", nullable=True),
        Column("is_regulated", "BOOLEAN", "Its SIC code is in [cyber] regulated; null without one.", nullable=True),
        Column("words", "INTEGER", "The length of Item 1C."),
        Column("paragraphs", "INTEGER", "Its units under the cyber rubric.", nullable=True),
        *_BY_LABEL,
        Column("peer_group", "VARCHAR", "Its SIC major group or, with few peers, industry or all issuers.", True),
        *_measures(
            category_shift="The share of words that changed category from the year before: half the summed changes.",
            similarity_to_prior="The cosine of its TF-IDF vector with that of its Item 1C of the year before.",
        ),
        Column("checklist", "INTEGER", "How many of the checklist's features it names."),
        *_BY_RULE,
        _LEFT_OUT,
    ),
)

ISSUER_SCORES = Table(
    "cyber_issuer_scores",
    "Each issuer's means of cyber_scores over its fiscal years.",
    key=("cik",),
    columns=(
        _CIK,
        _FACT["company"],
        Column("filings", "INTEGER", "Its scored 10-Ks."),
        Column("last_fiscal_year", "INTEGER", "That of the latest."),
        *_BY_LABEL,
    ),
)

TAG_AGREEMENT = Table(
    "cyd_agreement",
    "The category labels of Item 1C against the filer's own cyd tags, in filings that use the subject's tags.",
    key=("subject",),
    columns=(
        Column("position", "INTEGER", "Its place in the report."),
        Column("subject", "VARCHAR", "What the tags and the categories both stand for."),
        Column("unit", "VARCHAR", "What is counted: paragraphs, or filings for a flag."),
        Column("tag_and_label", "INTEGER", "Units with both."),
        Column("tag_only", "INTEGER", "Units with the tag and another label."),
        Column("label_only", "INTEGER", "Units with the label and not the tag."),
        Column("neither", "INTEGER", "The rest."),
        _ISSUERS,
        *_measures(kappa="Cohen's kappa. Its interval resamples issuers."),
        *_INTERVAL,
        _NO_ESTIMATE,
    ),
)

_HARMS = Column("harms", "VARCHAR[]", "Of ransom, data and operations, those that its text states.", nullable=True)
_REPORTED = Column("reported_date", "DATE", "When it was made public.", nullable=True)
_NAME = Column("name", "VARCHAR", "The organization, as the record writes it.", nullable=True)
_STATED_CIK = Column("stated_cik", "BIGINT", "The CIK that the record gives.", nullable=True)

NOTICES = Table(
    "breach_notices",
    "Every record under [inputs] breaches, and every incident 8-K among the filings.",
    key=("source", "row"),
    columns=(
        Column("source", "VARCHAR", "The file, or the 8-K's accession."),
        Column("row", "INTEGER", "The row in that file."),
        _NAME,
        _STATED_CIK,
        Column("cik", "BIGINT", "The issuer that it is matched to; null if none among the filings.", nullable=True),
        Column("accession", "VARCHAR", "The 8-K, if the notice is one.", nullable=True),
        Column("began_from", "DATE", "The first day that the record's date of the breach allows.", nullable=True),
        Column("began_until", "DATE", "The last such day.", nullable=True),
        _REPORTED,
        _HARMS,
        Column("is_material", "BOOLEAN", "An 8-K is under Item 1.05. One in a file is taken to be.", nullable=True),
        _LEFT_OUT,
    ),
)

MATCHES = Table(
    "breach_matches",
    "Each name in the breach records beside each issuer that it is or may be.",
    key=("name", "stated_cik", "cik"),
    columns=(
        _NAME,
        _STATED_CIK,
        _CIK,
        Column("company", "VARCHAR", "The issuer's latest name."),
        Column("method", "VARCHAR", "stated_cik or same_name, which are used; similar_name, ambiguous or review."),
        Column("similarity", "DOUBLE", "Of the two names, from 0 to 1."),
        Column("notices", "INTEGER", "The records under this name."),
        Column("is_used", "BOOLEAN", "They count as the issuer's."),
        Column("accept", "BOOLEAN", "Your decision in [cyber] matches; null if there is none.", nullable=True),
    ),
)

BREACHES = Table(
    "breaches",
    "The issuers' distinct breaches, each from one or more notices.",
    key=("cik", "number"),
    columns=(
        _CIK,
        Column("number", "INTEGER", "Its place among the issuer's breaches, from 1."),
        Column("began_from", "DATE", "The first day on which it may have begun."),
        Column("began_until", "DATE", "The last such day."),
        Column("is_dated", "BOOLEAN", "If not, those days follow from its report and [cyber] notice_lag_days."),
        _REPORTED,
        Column("notices", "INTEGER", "The notices taken to be of this breach."),
    ),
)

VULNERABILITIES = Table(
    "exploited_vulnerabilities",
    "CISA's Known Exploited Vulnerabilities. They are context, and never count as breaches.",
    key=("cve",),
    columns=(
        Column("cve", "VARCHAR", "The vulnerability."),
        Column("vendor", "VARCHAR", "Whose product has it."),
        Column("cik", "BIGINT", "The issuer of the same name, if there is one among the filings.", nullable=True),
        Column("date_added", "DATE", "When CISA listed it."),
        Column("is_used_by_ransomware", "BOOLEAN", "CISA knows of its use in a ransomware campaign."),
    ),
)

OUTCOMES = Table(
    "breach_outcomes",
    "Whether a breach followed each scored 10-K.",
    key=("accession",),
    columns=(
        ACCESSION,
        Column("is_breached", "BOOLEAN", "One began after the filing date, within [cyber] horizon_days.", True),
        Column("had_breach", "BOOLEAN", "One had been reported before the filing date."),
        _LEFT_OUT,
    ),
)

REACTIONS = Table(
    "incident_reactions",
    "Each original 8-K that reports a cyber incident, with its abnormal return and the Item 1C before it.",
    key=("accession",),
    columns=(
        ACCESSION,
        _FACT["cik"],
        _FACT["filing_date"],
        *_measures(car=f"Over {list(WINDOW)}, by [event_study] model, as a fraction."),
        _HARMS,
        Column("severity", "INTEGER", "From 0 to 4: its harms, and one for Item 1.05; null without text.", True),
        Column("annual_accession", "VARCHAR", "The latest scored 10-K filed 7 to 550 days earlier.", nullable=True),
        _LEFT_OUT,
    ),
)

TESTS = Table(
    "cyber_tests",
    "The coefficients of each validity test, or why it has none.",
    key=("test", "term"),
    columns=(
        Column("test", "VARCHAR", "breach, reaction, regulated, size, boilerplate, or a benchmark's."),
        Column("term", "VARCHAR", "The variable."),
        *_measures(estimate="By least squares.", se="CR2, by issuer.", df="Satterthwaite's degrees of freedom."),
        *_INTERVAL,
        *_measures(p_value="Two-sided, against zero."),
        Column("observations", "INTEGER", "The filings or incidents that have every variable."),
        _ISSUERS,
        Column("verdict", "VARCHAR", "supported, contradicted, inconclusive or not_tested; null for a control.", True),
        _NO_ESTIMATE,
    ),
)
