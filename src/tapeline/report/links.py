"""Where a table's cells lead: to an issuer, to a filing, or to the list of the filings that a count counts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlencode

import polars as pl

from tapeline.fingerprint import fingerprint
from tapeline.report.blocks import Col, DataTable, Listing
from tapeline.report.files import data_script, json_object
from tapeline.report.issuers import ISSUER
from tapeline.warehouse.store import Warehouse

PAGE = "issuers.html"


@dataclass
class Linker:
    """Without a warehouse there are no issuer pages, and only outside addresses are linked."""

    warehouse: Warehouse | None
    _listings: dict[str, tuple[Listing, str, str]] = field(default_factory=dict)

    def addresses(self, page: str, table: DataTable, column: Col) -> list[str | None]:
        """For each row, where its cell in this column leads."""
        rows = table.rows
        if column.link:
            return [url if url and url.startswith("https://") else None for url in rows[column.link]]
        if self.warehouse and column.listing:
            return [self._listed(column.listing(row), page, table) for row in rows.iter_rows(named=True)]
        if self.warehouse and (name := column.filing or column.issuer) and rows.height:
            key = "accession" if column.filing else "cik"
            found = f"SELECT DISTINCT {key}, {ISSUER} FROM filings SEMI JOIN wanted USING ({key})"
            issuers = dict(self.warehouse.read(found, wanted=rows.select(pl.col(name).alias(key))).iter_rows())
            return [
                _address(issuer=issuers[value], filing=column.filing and value) if value in issuers else None
                for value in rows[name]
            ]
        return [None] * rows.height

    def _listed(self, listing: Listing | None, page: str, table: DataTable) -> str | None:
        if listing is None:
            return None
        name = fingerprint([table.name, listing.query, listing.values])
        self._listings[name] = (listing, table.title, f"{page}.html#{table.name}")
        return _address(list=name)

    def files(self) -> Iterator[tuple[str, str]]:
        """The data of every list that was linked to, one at a time."""
        for name, (listing, source, back) in self._listings.items():
            assert self.warehouse
            own = "".join(f', listed."{column.value}"' for column in listing.columns)
            rows = self.warehouse.read(
                f"""SELECT accession, issuer, filed.form, filed.filing_date{own}
                    FROM ({listing.query}) AS listed
                    LEFT JOIN (SELECT accession, {ISSUER} AS issuer, form, filing_date FROM filings) AS filed
                        USING (accession)""",
                **listing.values,
            )
            rows = rows.with_columns(pl.selectors.float().round(6))
            rows = rows.sort("filing_date", pl.exclude("filing_date"), descending=True, nulls_last=True)
            shown = [
                {"title": c.title, "name": c.value, "format": c.format, "text": c.is_text} for c in listing.columns
            ]
            content = json_object(rows, title=listing.title, notes=listing.notes, source=source, back=back, shown=shown)
            yield f"data/lists/{name}.js", data_script(f"lists/{name}", content)


def _address(**place: str | None) -> str:
    return f"{PAGE}#{urlencode({key: value for key, value in place.items() if value})}"
