"""Class actions, their filings, and how well their outcomes are predicted."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION

_CASE = Column("case_id", "INTEGER", "The case's number, in order of CIK and class period.")

LAWSUITS = Table(
    "lawsuits",
    "Each row of the files under [lawsuits], with its issuer, or the reason that it is left out.",
    key=("case_id",),
    columns=(
        _CASE,
        Column("file", "VARCHAR", "The file."),
        Column("row", "INTEGER", "The row in that file."),
        Column("company", "VARCHAR", "The company, as the file names it.", nullable=True),
        Column("cik", "BIGINT", "The file's CIK, or that of the one issuer with this name.", nullable=True),
        Column("case_name", "VARCHAR", "Rows that share one are kept in the same fold.", nullable=True),
        Column("sector", "VARCHAR", "The sector, as the file names it.", nullable=True),
        Column("sector_group", "VARCHAR", "top or bottom, by [lawsuits] top_sectors and bottom_sectors.", True),
        Column("class_start", "DATE", "The first day of the class period.", nullable=True),
        Column("class_end", "DATE", "Its last day.", nullable=True),
        Column("resolved_date", "DATE", "When the outcome became known.", nullable=True),
        Column("is_resolved_date_assumed", "BOOLEAN", "The file gives none, so [lawsuits] years_to_resolve set it."),
        Column("outcome", "VARCHAR", "The outcome, as the file words it.", nullable=True),
        Column("is_settled", "BOOLEAN", "False if dismissed; null if neither.", nullable=True),
        Column("filings", "INTEGER", "Its rows in `lawsuit_filings`."),
        Column("reason", "VARCHAR", "Why it is left out; null if it is studied.", nullable=True),
    ),
)

LAWSUIT_FILINGS = Table(
    "lawsuit_filings",
    "The 10-Ks and 10-Qs with a tone change that were filed inside each class period.",
    key=("case_id", "accession"),
    columns=(_CASE, ACCESSION, Column("filing_date", "DATE", "EDGAR's filing date.")),
)

LAWSUIT_SECTORS = Table(
    "lawsuit_sectors",
    "The cases that are studied, by sector and in all.",
    key=("is_total", "sector"),
    columns=(
        Column("is_total", "BOOLEAN", "The row is for all sectors."),
        Column("sector", "VARCHAR", "As the file names it, in lower case."),
        Column("cases", "INTEGER", "Its cases."),
        Column("settled", "INTEGER", "Those that settled. The rest were dismissed."),
        Column("filings", "INTEGER", "Their filings."),
        Column("median_period_days", "DOUBLE", "The median length of the class period."),
        Column("amounts", "INTEGER", "The settlements whose amount is given. Rows that share a case count once."),
        Column("total_settlement_usd", "DOUBLE", "Their sum.", nullable=True),
        Column("largest_settlement_usd", "DOUBLE", "The largest of them.", nullable=True),
    ),
)

_METRICS = {
    "settled_share": "The share of those filings whose case settled: the precision of always saying so, at recall 1.",
    "majority_accuracy": "The accuracy of always naming the commoner outcome.",
    "accuracy": "The share of filings whose outcome is predicted.",
    "recall": "The share of settled cases' filings that are predicted to settle.",
    "precision": "The share of predicted settlements that are right.",
    "f1": "The harmonic mean of the two.",
    "roc_auc": "The chance that a settled case's filing outscores a dismissed one's.",
    "roc_auc_low": "The low end of its 95% interval, from a bootstrap over issuers; widened on stage 3.",
    "roc_auc_high": "The high end.",
}

LAWSUIT_LADDER = Table(
    "lawsuit_ladder",
    "Each of the paper's experiments on each rung. Only stage 4 is a result.",
    key=("stage", "sample", "features", "learner"),
    columns=(
        Column("stage", "INTEGER", "The rung, from 1 (as published) to 4 (forward in time)."),
        Column("name", "VARCHAR", "The rung's name."),
        Column("sample", "VARCHAR", "all sectors, top three or bottom three."),
        Column("features", "VARCHAR", "all features, tone and period, or tone alone."),
        Column("learner", "VARCHAR", "random forest, naive Bayes or SVM."),
        Column("cases", "INTEGER", "Cases scored out of sample."),
        Column("filings", "INTEGER", "Their filings."),
        *(Column(name, "DOUBLE", description, nullable=True) for name, description in _METRICS.items()),
        Column("note", "VARCHAR", "Why there is no result.", nullable=True),
    ),
)
