"""Finding an issuer by a name that someone else wrote down, as in a breach notice or a lawsuit."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import fuzz

SIMILAR = 90
# LLC and LLP are not here: a listed company is seldom one, and a small namesake often is.
_LEGAL_FORM = re.compile(r"(?: (?:inc|incorporated|corp|corporation|co|company|ltd|limited|plc|nv|sa|and|the))+$")

ISSUER_NAMES = """
    SELECT cik, coalesce(company, '') FROM filings WHERE cik IS NOT NULL
    GROUP BY cik, company ORDER BY company IS NOT NULL, max(filing_date) NULLS FIRST, company"""
"""What a `Directory` is made from, with each issuer's latest name last."""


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
        self._by_letters: dict[str, set[int]] = defaultdict(set)
        for cik, company in names:
            self.company[cik] = company
            if plain := plain_name(company):
                self._by_start[plain.replace(" ", "")[:2]].add((plain, cik))
                self._by_letters[plain.replace(" ", "")].add(cik)

    def candidates(self, name: str) -> tuple[str, list[int]]:
        """How the best candidates were found, and their CIKs."""
        plain = plain_name(name)
        joined = plain.replace(" ", "")
        if same := sorted(self._by_letters.get(joined, ())):
            return "same_name" if len(same) == 1 else "ambiguous", same
        near = self._by_start.get(joined[:2], set())
        # A subsidiary's name often begins with its parent's.
        alike = {cik for known, cik in near if plain.startswith(f"{known} ") or fuzz.ratio(plain, known) >= SIMILAR}
        return "similar_name", sorted(alike)

    def only_match(self, name: str) -> int | None:
        method, ciks = self.candidates(name)
        return ciks[0] if method == "same_name" else None
