"""Matching the names in breach files to issuers. A match that is only likely is offered for review, and not used."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl
from rapidfuzz import fuzz

from tapeline.errors import TapelineError
from tapeline.market.directory import Directory, plain_name
from tapeline.tabular.read import Field, read_table, require_values
from tapeline.warehouse.tables.cyber import MATCHES

Reviews = Mapping[tuple[str, int], bool]

_REVIEW = (Field("name", "text"), Field("cik", "integer"), Field("accept", "boolean"))


def read_reviews(paths: Sequence[Path]) -> Reviews:
    """A row whose `accept` is empty decides nothing."""
    reviews: dict[tuple[str, int], bool] = {}
    accepted: dict[str, int] = {}
    for path in paths:
        rows = read_table(path, _REVIEW).drop_nulls("accept")
        require_values(path, rows, ["name", "cik"])
        for name, cik, accept, row in rows.with_columns(pl.col("name").str.replace_all(r"\s+", " ")).iter_rows():
            is_reversed = reviews.setdefault((name.casefold(), cik), accept) != accept
            if is_reversed or (accept and accepted.setdefault(name.casefold(), cik) != cik):
                raise TapelineError(f"{path}: row {row} contradicts an earlier row on {name!r}; keep one of them")
    return reviews


def match(notices: pl.DataFrame, directory: Directory, reviews: Reviews) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The notices with their `cik`, and the rows of `breach_matches`."""
    accepted = {name: cik for (name, cik), accept in reviews.items() if accept}

    def pairs(name: str, stated: int | None) -> Iterator[tuple[int, str, bool | None, bool]]:
        method, ciks = ("stated_cik", [stated]) if stated else directory.candidates(name)
        chosen = accepted.get(name.casefold())
        if chosen and chosen not in ciks:
            yield chosen, "review", True, True
        for cik in ciks:
            accept = reviews.get((name.casefold(), cik))
            is_sure = method in ("stated_cik", "same_name") and accept is not False
            yield cik, method, accept, cik == chosen if chosen else is_sure

    keys = ["name", "stated_cik"]
    rows = MATCHES.frame(
        (name, stated, cik, company, how, fuzz.ratio(plain_name(name), plain_name(company)) / 100, count, used, accept)
        for name, stated, count in notices.drop_nulls("name").group_by(keys).len().iter_rows()
        for cik, how, accept, used in pairs(name, stated)
        if (company := directory.company.get(cik)) is not None
    )
    used = rows.filter("is_used").select(*keys, "cik")
    return notices.drop("cik").join(used, on=keys, how="left", nulls_equal=True), rows
