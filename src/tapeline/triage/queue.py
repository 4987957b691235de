"""One day's reading list. It is a query and not a table, so a score shows as soon as the sensor has made it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

SCORED = """
    SELECT accession, entry_date, score, probability, reasons, volatility_low, volatility_median, volatility_high,
        CASE WHEN is_before_open THEN 'live' ELSE 'live, after the open' END AS scored, caveat
    FROM live_scores WHERE is_before_open OR accession NOT IN (SELECT accession FROM ranking_scores)
    UNION ALL
    SELECT accession, entry_date, score, probability, reasons, q10, q50, q90, 'walk-forward', NULL
    FROM ranking_scores ANTI JOIN (FROM live_scores WHERE is_before_open) USING (accession)
    LEFT JOIN (FROM volatility_bands WHERE forecaster IN (SELECT forecaster FROM volatility_metrics WHERE is_shipped))
        USING (accession)"""
"""A live score made before the open is the score of record. A late one, often made while the filing's prices were
still missing, stands only until the filing has an out-of-sample score."""

TABLES = ("live_scores", "ranking_scores", "volatility_bands", "volatility_metrics", "events")

# A live score keeps the entry date that it was made for, and better metadata may since have moved the filing.
_CURRENT = f"events JOIN (SELECT * EXCLUDE (entry_date) FROM ({SCORED})) USING (accession)"

DAYS = f"SELECT entry_date, count(*) AS filings FROM {_CURRENT} WHERE entry_date IS NOT NULL GROUP BY 1 ORDER BY 1"

EDGAR_URL = r"""
    CASE WHEN regexp_full_match(accession, '\d{10}-\d\d-\d{6}') THEN
        'https://www.sec.gov/Archives/edgar/data/' || cik || '/' || replace(accession, '-', '') || '/' || accession
        || '-index.htm' END"""

QUEUE = f"""
    SELECT row_number() OVER (ORDER BY probability DESC, score DESC, accession) AS rank,
        entry_date, accession, ticker, company, items, public_at, probability, score,
        coalesce(array_to_string(reasons, '; '), '') AS reasons,
        volatility_low, volatility_median, volatility_high, scored, caveat, {EDGAR_URL} AS url
    FROM {_CURRENT} WHERE entry_date = $day ORDER BY rank"""

UNSCORED = f"""
    SELECT coalesce(reason, 'not scored yet, or not in the index'), count(*)
    FROM events LEFT JOIN triage_exclusions USING (accession) ANTI JOIN ({SCORED}) USING (accession)
    WHERE form_family = '8-K' AND events.entry_date = $day GROUP BY 1 ORDER BY 1"""


def band(row: dict) -> str:
    low, high = row["volatility_low"], row["volatility_high"]
    return "–" if low is None else f"{low:.0%}–{high:.0%}"


def as_text(rows: pl.DataFrame, *, simulated: bool) -> str:
    """The rows of QUEUE for a terminal: a short block for each filing, so that its link is never cut."""
    lines = [f"8-Ks to read before the open on {rows['entry_date'][0]}{' (simulated data)' * simulated}"]
    for row in rows.iter_rows(named=True):
        issuer = "  ".join(filter(None, [row["ticker"], row["company"]]))
        details = [
            f"Items {row['items'] or 'unknown'}; 20-day volatility {band(row)}; scored {row['scored']}",
            *filter(None, row["reasons"].split("; ")),
            *([f"Caveat: {row['caveat']}"] if row["caveat"] else []),
            row["url"] or row["accession"],
        ]
        lines += ["", f"{row['rank']:>3}. {row['probability']:>4.0%}  {issuer}", *(f"{'':11}{d}" for d in details)]
    # A company's name comes from a filing, and must not steer the terminal.
    return "".join("".join(filter(str.isprintable, line)) + "\n" for line in lines)
