"""Matching the names in breach files to issuers. A match that is only likely is offered for review, and not used."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl
from rapidfuzz import fuzz

from tapeline.errors import TapelineError
from tapeline.tabular.read import Field, read_table, require_values
from tapeline.warehouse.tables.cyber import MATCHES

Reviews = Mapping[tuple[str, int], bool]

SIMILAR = 90
# LLC and LLP are not here: a listed company is seldom one, and a small namesake often is.
_LEGAL_FORM = re.compile(r"(?: (?:inc|incorporated|corp|corporation|co|company|ltd|limited|plc|nv|sa|and|the))+$")
_REVIEW = (Field("name", "text"), Field("cik", "integer"), Field("accept", "boolean"))


def plain_name(name: str) -> str:
    """Without case, accents, punctuation, the legal form, or the state that EDGAR adds, as in /OH/."""
    text = re.sub(r"\s*[/\\]\s*[a-z]{2,3}\s*[/\\]?$", "", unicodedata.normalize("NFKD", name).casefold())
    words = re.findall(r"\w+", re.sub(r"['’.\u0300-\u036f]", "", text).replace("&", " and "))
    return _LEGAL_FORM.sub("", " ".join(words)).removeprefix("the ")


class Directory:
    """Issuers by every name under which they have filed."""

    def __init__(self, names: Iterable[tuple[int, str]]) -> None:
        self.company: dict[int, str] = {}
        self._by_start: dict[str, set[tuple[str, int]]] = defaultdict(set)
        for cik, company in names:
            self.company[cik] = company
            if plain := plain_name(company):
                self._by_start[plain.replace(" ", "")[:2]].add((plain, cik))

    def candidates(self, name: str) -> tuple[str, list[int]]:
        """How the best candidates were found, and their CIKs."""
        plain = plain_name(name)
        joined = plain.replace(" ", "")
        near = self._by_start.get(joined[:2], set())
        if same := sorted({cik for known, cik in near if known.replace(" ", "") == joined}):
            return "same_name" if len(same) == 1 else "ambiguous", same
        # A subsidiary's name often begins with its parent's.
        alike = {cik for known, cik in near if plain.startswith(f"{known} ") or fuzz.ratio(plain, known) >= SIMILAR}
        return "similar_name", sorted(alike)

    def only_match(self, name: str) -> int | None:
        method, ciks = self.candidates(name)
        return ciks[0] if method == "same_name" else None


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
