"""Ranked passages as of a date, by BM25 (Robertson and Zaragoza 2009).

The fence is the first step of the query. The number of passages, their mean length and each term's rarity are all
taken behind it, so nothing that became public later can move a result or its score.
"""

import os
import re
from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import polars as pl

from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_HOME
from tapeline.time_zone import NEW_YORK
from tapeline.words.tokens import STOP_WORDS, Texts, stems, tokenize

K1, B = 1.2, 0.75
MOST_TERMS = 64

AsOf = date | datetime | str | None

RANKED = """
    WITH public AS (
        SELECT accession, cik, company, form, form_family, filing_date, public_at FROM filings
        WHERE $instant::TIMESTAMPTZ IS NULL OR coalesce(public_at <= $instant, filing_date <= $last_whole_day)
    ), counted AS MATERIALIZED (
        SELECT paragraph_id, accession, item, length, {counts} FROM search_passages SEMI JOIN public USING (accession)
    ), corpus AS (
        SELECT count(*) AS passages, sum(length) / count(*) AS mean_length, {frequencies} FROM counted
    ), best AS (
        SELECT paragraph_id, {score} AS score, public.*
        FROM counted JOIN public USING (accession), corpus
        WHERE score > 0 AND ($cik::BIGINT IS NULL OR cik = $cik) AND ($item::VARCHAR IS NULL OR item = $item)
            AND ($form::VARCHAR IS NULL OR $form IN (form, form_family))
        ORDER BY score DESC, paragraph_id LIMIT $limit
    )
    SELECT score, company, cik, form, filing_date, public_at, item, heading, text, best.accession, paragraph_id
    FROM best JOIN paragraphs USING (paragraph_id) ORDER BY score DESC, paragraph_id"""
COUNT = """CASE WHEN contains(terms, $term{0}) THEN
    (strlen(terms) - strlen(replace(terms, $term{0}, ''))) // strlen($term{0}) ELSE 0 END::INTEGER AS tf{0}"""
FREQUENCY = "count(*) FILTER (tf{0} > 0) AS df{0}"
WEIGHT = (
    "ln(1 + (passages - df{0} + 0.5::DOUBLE) / (df{0} + 0.5::DOUBLE))"
    f" * tf{{0}} * {K1 + 1}::DOUBLE / (tf{{0}} + {K1} * (1 - {B} + {B} * (length / mean_length)))"
)


def index_terms(texts: Texts) -> pl.DataFrame:
    """Each text's `terms` and their number, `length`. Every stem has a space on each side, so that a word or a phrase
    is counted by looking for a substring."""
    import pyarrow as pa

    tokens = tokenize(texts)
    words = tokens.distinct.str.to_lowercase().str.replace(r"['’]s\b", "").str.extract_all(r"[\p{L}\p{N}]+")
    flat = words.to_frame().with_row_index("code").explode("token", empty_as_null=True).fill_null("")
    spelt = flat.with_columns(stems(flat["token"])).group_by("code", maintain_order=True).agg("token")["token"]
    padded = spelt.list.eval(pl.when(pl.element() != "").then(" " + pl.element() + " ")).list.join("")
    lists = pl.Series(pa.LargeListArray.from_arrays(tokens.offsets, padded.gather(tokens.codes).to_arrow()))
    terms = lists.list.join("")
    return pl.DataFrame({"terms": terms, "length": terms.str.count_matches(" ", literal=True) // 2})


def query_terms(query: str) -> list[str]:
    """A phrase in double quotes is one term. Stop words outside quotes are dropped, unless there is nothing else."""
    parts = re.split(r'["“”]', query)
    loose = [word for part in parts[::2] for word in re.split(r"[\s,;/]+", part)]
    telling = [word for word in loose if word.lower().strip(".?!:()") not in STOP_WORDS]
    for candidates in (telling, loose):
        if terms := sorted(set(index_terms([*parts[1::2], *candidates])["terms"]) - {""}):
            break
    else:
        raise TapelineError("the query has no words")
    if len(terms) > MOST_TERMS:
        raise TapelineError(f"the query has {len(terms):,} terms, and the limit is {MOST_TERMS}")
    return terms


def fence(as_of: AsOf) -> dict[str, Any]:
    """A date means the end of that day in New York. A filing with no known time is public once its day has ended."""
    if isinstance(as_of, str):
        text = as_of.strip().replace("/", "-")
        try:
            as_of = date.fromisoformat(text) if len(text) <= len("YYYY-MM-DD") else datetime.fromisoformat(text)
        except ValueError as error:
            raise TapelineError(f"'{as_of}' is not a date; write 2024-01-31, or 2024-01-31T09:30") from error
    if as_of is None:
        return {"instant": None, "last_whole_day": None}
    zone = ZoneInfo(NEW_YORK)
    if not 1900 < as_of.year < 9999:
        raise TapelineError(f"the year of {as_of} is out of range")
    if not isinstance(as_of, datetime):
        return {"instant": datetime.combine(as_of, time.max, zone), "last_whole_day": as_of}
    instant = as_of.astimezone(zone) if as_of.tzinfo else as_of.replace(tzinfo=zone)
    return {"instant": instant, "last_whole_day": date.fromordinal(instant.toordinal() - 1)}


def ranked_passages(
    connection: duckdb.DuckDBPyConnection,
    query: str,
    as_of: AsOf = None,
    limit: int = 10,
    cik: int | None = None,
    form: str | None = None,
    item: str | None = None,
) -> pl.DataFrame:
    """`search` on an open connection."""
    if limit < 1:
        raise TapelineError("the limit must be 1 or more")
    terms = query_terms(query)
    places = range(len(terms))
    sql = RANKED.format(
        counts=", ".join(map(COUNT.format, places)),
        frequencies=", ".join(map(FREQUENCY.format, places)),
        score=" + ".join(map(WEIGHT.format, places)),
    )
    filters = {"limit": min(limit, 2**31), "cik": cik, "form": form and form.upper(), "item": item and item.upper()}
    return connection.sql(sql, params=fence(as_of) | filters | {f"term{i}": terms[i] for i in places}).pl()


def search(
    query: str,
    as_of: AsOf = None,
    *,
    home: str | os.PathLike[str] = DEFAULT_HOME,
    limit: int = 10,
    cik: int | None = None,
    form: str | None = None,
    item: str | None = None,
) -> pl.DataFrame:
    """The paragraphs that best match `query`, among those public by `as_of`, best first.

    Args:
        as_of: A date, or an instant (New York time if it has no zone). None searches everything.
        cik, form, item: Narrow the results, and leave their scores as they are.
    """
    from tapeline import connect

    with connect(home) as connection:
        if not connection.sql("FROM search_passages LIMIT 1").fetchall():
            raise TapelineError(f"{home} holds no passages to search; give it filings and run `tapeline run`")
        return ranked_passages(connection, query, as_of, limit, cik, form, item)
