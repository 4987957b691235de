"""A small project of 8-Ks whose true classes are known, and coders who fill in its sheets."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl
from typer.testing import CliRunner

from projects import make_project, query, submission
from tapeline.cli import build_app

KINDS = {
    "earnings": ("2.02", "announced its financial results for the quarter, with net sales and earnings per share up"),
    "executive_change": ("5.02", "said that its Chief Financial Officer resigned, and the Board appointed a successor"),
    "agreement": ("1.01", "entered into a credit agreement with its lenders, providing a revolving credit facility"),
    "other": ("8.01", "declared a regular quarterly cash dividend on its common stock, payable to holders of record"),
}
CLASSES = list(KINDS)
ISSUERS = 15
SETTINGS = '[inputs]\nfilings = "filings"\nprices = "prices.csv"\n[market]\nbenchmark = "SPY"\n[compute]\nworkers = 1\n'


def accession(n):
    return f"{1 + n % ISSUERS:010d}-24-{n:06d}"


def truth(n):
    return CLASSES[n % 4]


def number_in(passage):
    return int(re.search(r"notice (\d+)", passage)[1])


def filing(n, is_vague=False):
    item, news = KINDS[truth(n)]
    news = "gave an update on certain matters, as is described further in the attached material" if is_vague else news
    company, filed = f"Quillon{1 + n % ISSUERS} Inc", f"{date(2024, 1, 2) + timedelta(n):%Y%m%d}"
    body = f"<p><b>Item {item}</b></p><p>On January 5, 2024, in notice {n} to its investors, {company} {news}.</p>"
    return submission(
        accession(n), cik=1 + n % ISSUERS, filed=filed, accepted=f"{filed}080000", body=body, company=company
    )


def prices():
    from tapeline.market.calendar import trading_days

    days = trading_days().filter(pl.col("date").is_between(date(2023, 3, 1), date(2024, 12, 31)))["date"]
    random = np.random.default_rng(0)
    series = [
        pl.DataFrame(
            {"ticker": ticker, "date": days, "adj_close": 50 * (1 + random.normal(0, 0.01, len(days))).cumprod()}
        )
        for ticker in ["SPY", "QA", "QB"]
    ]
    return pl.concat(series).write_csv()


def reports(folder, count, settings="", vague=0):
    files = {f"filings/{n}.txt": filing(n, n < vague) for n in range(count)}
    files |= {"prices.csv": prices(), "links.csv": "cik,ticker\n1,QA\n2,QB\n"}
    return resettled(folder, settings, files)


def resettled(folder, settings, files=None):
    return make_project(folder, SETTINGS.replace("[market]", 'links = "links.csv"\n[market]') + settings, files)


def fill(path, label_of=truth):
    """Label an event_type sheet in place. `label_of` takes the report's number."""
    is_excel = path.suffix == ".xlsx"
    sheet = pl.read_excel(path, drop_empty_cols=False, infer_schema_length=0) if is_excel else pl.read_csv(path)
    sheet = sheet.with_columns(event_type=pl.Series([label_of(number_in(text)) for text in sheet["passage"]]))
    sheet.write_excel(path) if is_excel else sheet.write_csv(path)
    return sheet


def tapeline(*words):
    """The command line in this process, which saves importing everything again for each command."""
    return CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)


def one(project, sql):
    """The only row of a query."""
    [row] = query(project.home, sql).rows()
    return row if len(row) > 1 else row[0]


def status(project):
    return one(project, "SELECT status, note FROM label_status WHERE rubric = 'event_type'")
