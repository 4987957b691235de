"""Reading breach notices (VCDB, Privacy Rights Clearinghouse, lists of Item 1.05 filings) and CISA's KEV catalog."""

import calendar
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from tapeline.cyber.text_measures import harms
from tapeline.errors import TapelineError
from tapeline.filings.source import UnusableFiling, read_filing
from tapeline.ingest.accessions import accession_in_cell
from tapeline.tabular.cells import keyword
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import NOT_AVAILABLE, Field, open_table, positions, require_values, typed
from tapeline.tabular.sheet import ROW, Sheet, frame_sheet
from tapeline.warehouse.tables.cyber import NOTICES, VULNERABILITIES

Span = tuple[date, date] | tuple[None, None]
Row = dict[str, Any]

UNKNOWN = ("unkn", "unknown")
YEARS = range(1970, 2100)
MONTH_OR_YEAR = r"^\d{4}(?:-\d\d)?$"
BEGAN, REPORTED = (
    [f"{stem}.{part}" for part in ("year", "month", "day")]
    for stem in ("timeline.incident", "plus.timeline.notification")
)

_NAMES = ("org_name", "victim.victim_id", "company", "company_name", "organization", "name_of_covered_entity")
_REPORTS = ("filing_date", "date_made_public", "date_reported", "breach_submission_date")
NAME = Field("name", "text", _NAMES, required=False, missing=NOT_AVAILABLE)
BREACH_DATE = Field("breach_date", "date", ("incident_date", "date_of_breach"), required=False, missing=UNKNOWN)
OTHER_FIELDS = (
    Field("cik", "integer", ("cik_code",), required=False, missing=UNKNOWN),
    Field("reported_date", "date", _REPORTS, required=False, missing=UNKNOWN),
    Field("accession", "text", ("accession_number",), required=False, missing=NOT_AVAILABLE),
    *(Field(name, "text", required=False, missing=NOT_AVAILABLE) for name in ("form", "text", "security_incident")),
    *(Field(name, "integer", required=False) for name in (*BEGAN, *REPORTED)),
)
KEV_FIELDS = (
    Field("cve", "text", ("cveID",)),
    Field("vendor", "text", ("vendorProject",)),
    Field("date_added", "date"),
    Field("ransomware", "text", ("knownRansomwareCampaignUse",), required=False),
)


def read_breach_files(paths: Sequence[Path], date_order: DateOrder | None = None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows of `breach_notices` and of `exploited_vulnerabilities`. What a file is, is told by its columns."""
    notices: list[Row] = []
    catalogs = [VULNERABILITIES.frame()]
    for path in paths:
        if ".json" in map(str.lower, path.suffixes[-2:]):
            found = _from_json(path)
        else:
            found = open_table(path, (NAME, BREACH_DATE, *OTHER_FIELDS, *KEV_FIELDS))
        if isinstance(found, Sheet) and "cve" in positions(found.header, KEV_FIELDS):
            catalogs.append(_vulnerabilities(found, date_order))
        else:
            rows = _table_rows(found, date_order) if isinstance(found, Sheet) else found
            notices += [notice(str(path), row) for row in rows]
    catalog = pl.concat(catalogs, how="diagonal").sort("date_added", "vendor").unique("cve", keep="first")
    return NOTICES.frame(notices), catalog


def notice(source: str, row: Mapping[str, Any]) -> Row:
    """One row of `breach_notices`, from a record with the names of the fields above."""
    stated = row.get("breach_date")
    began_from, began_until = (stated, stated) if stated else _span(*(row.get(part) for part in BEGAN))
    reported = row.get("reported_date") or _span(*(row.get(part) for part in REPORTED))[1]
    if reported and began_from and began_until:  # a breach has begun by the day of its report, whatever the record says
        began_from, began_until = (began_from, min(began_until, reported)) if began_from <= reported else (None, None)
    faults = {
        "It names no organization": not row.get("name") and not row.get("cik"),
        "It has no date": not reported and not began_from,
        "It is a near miss or a false alarm": str(row.get("security_incident")).lower()
        in ("near miss", "false positive"),
        "It amends an earlier report": str(row.get("form")).upper().endswith("/A"),
    }
    return {
        "source": source,
        "row": row[ROW],
        "name": " ".join((row.get("name") or "").split()) or (f"CIK {row['cik']}" if row.get("cik") else None),
        "stated_cik": row.get("cik") or None,
        "accession": accession_in_cell(row.get("accession") or ""),
        "began_from": began_from,
        "began_until": began_until,
        "reported_date": reported,
        "harms": harms(row["text"]) if row.get("text") else None,
        "is_material": row.get("is_material", True) if row.get("accession") else None,
        "reason": next((fault for fault, applies in faults.items() if applies), None),
    }


def _span(*parts: Any) -> Span:
    """The first and last day that a year, month and day allow. VCDB has parts that are no date, such as a month 926."""
    year, month, day = (int(n[1]) if (n := re.fullmatch(r"(\d{1,4})(?:\.0)?", str(part))) else 0 for part in parts)
    if year not in YEARS:
        return None, None
    with suppress(ValueError):
        return date(year, month, day), date(year, month, day)
    with suppress(ValueError):
        return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
    return date(year, 1, 1), date(year, 12, 31)


def _table_rows(sheet: Sheet, date_order: DateOrder | None) -> Iterator[Row]:
    present = positions(sheet.header, (NAME, BREACH_DATE, *OTHER_FIELDS))
    if not present.keys() & {"name", "cik"} or not present.keys() & {"reported_date", "breach_date", BEGAN[0]}:
        raise TapelineError(f"{sheet.path}: a breach file needs a column name or cik, and reported_date or breach_date")
    # The Clearinghouse gives some breaches only a month or a year.
    written = typed(sheet, [NAME, OTHER_FIELDS[0], replace(BREACH_DATE, kind="text")])
    vague = dict(written.filter(pl.col("breach_date").str.contains(MONTH_OR_YEAR)).select(ROW, "breach_date").rows())
    exact = replace(BREACH_DATE, missing=(*UNKNOWN, *set(vague.values())))
    for row in typed(sheet, [NAME, exact, *OTHER_FIELDS], date_order=date_order).iter_rows(named=True):
        yield row | dict(zip(BEGAN, map(int, vague[row[ROW]].split("-")), strict=False)) if row[ROW] in vague else row


def _from_json(path: Path) -> Sheet | list[Row]:
    """CISA's catalog, one VERIS record, or a list of them."""
    try:
        content = json.loads(read_filing(path))
    except UnusableFiling as error:
        raise TapelineError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise TapelineError(f"{path}: not valid JSON: {error}") from error
    if isinstance(entries := _at(content, "vulnerabilities"), list):
        keys = ("cveID", "vendorProject", "dateAdded", "knownRansomwareCampaignUse")
        columns = {key: [str(_at(entry, key) or "") for entry in entries] for key in keys}
        return frame_sheet(path, pl.DataFrame(columns, schema=dict.fromkeys(keys, pl.String)))
    records = content if isinstance(content, list) else [content]
    if not all(isinstance(_at(record, "timeline"), dict) for record in records):
        raise TapelineError(f"{path}: neither VCDB's incidents, which each have a timeline, nor CISA's KEV catalog")
    return [
        {ROW: number, "name": str(_at(record, "victim.victim_id") or "").strip()}
        | {key: _at(record, key) for key in (*BEGAN, *REPORTED, "security_incident")}
        for number, record in enumerate(records, 1)
    ]


def _at(value: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _vulnerabilities(sheet: Sheet, date_order: DateOrder | None) -> pl.DataFrame:
    rows = typed(sheet, KEV_FIELDS, date_order=date_order)
    require_values(sheet.path, rows, ["cve", "vendor", "date_added"])
    is_known = keyword(pl.col("ransomware")).eq_missing("known")
    return rows.select("cve", "vendor", "date_added", is_used_by_ransomware=is_known)
