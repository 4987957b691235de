"""A filing's sections as table rows and as JSON Lines. This runs in the workers, so it imports little."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tapeline.filings.extract import Section, extract
from tapeline.filings.forms import ITEMS, form_family
from tapeline.filings.source import UnusableFiling

Row = dict[str, Any]

_REPORTED = ("present", "by_reference")  # old 8-Ks list every item, and answer most with "Not applicable"


@dataclass(frozen=True)
class FilingRows:
    """One filing's rows for `extractions`, `sections` and `paragraphs`."""

    extraction: Row
    sections: list[Row]
    paragraphs: list[Row]


def filing_rows(job: tuple[Path, Row]) -> FilingRows:
    """Extract a document, given its path and the columns of `extractions` that are known beforehand."""
    path, known = job
    is_other_form = known["form"] and not form_family(known["form"])
    found, error = ([], None) if is_other_form else _attempt(path, known["form"])
    filing = {"accession": known["accession"], "fiscal_year": known["fiscal_year"]}
    sections = [
        filing | section.cyd_flags | _summary(section) | {"position": position, "label_text": section.label_text}
        for position, section in enumerate(found)
    ]
    paragraphs = [filing | row for section in found for row in _paragraph_rows(known["accession"], section)]
    items = [section.item for section in found if section.item in ITEMS["8-K"] and section.status in _REPORTED]
    counts = {"sections": len(sections), "paragraphs": len(paragraphs), "error": error}
    listed = ",".join(items) if items and form_family(known["form"]) == "8-K" else None
    return FilingRows(known | counts | {"items": listed}, sections, paragraphs)


def batches(filings: Iterable[FilingRows], words: int) -> Iterator[list[FilingRows]]:
    """Filings in groups of about this many words, which bounds the memory whatever their sizes."""
    batch: list[FilingRows] = []
    size = 0
    for filing in filings:
        batch.append(filing)
        size += 100 + sum(section["words"] for section in filing.sections)
        if size >= words:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def json_lines(form: str | None, items: frozenset[str], file: str) -> tuple[bytes, str | None]:
    """A line for each of a file's sections (those in `items`, if any), or the reason that there are none."""
    sections, error = _attempt(Path(file), form)
    lines = (
        {"file": file}
        | _summary(section)
        | {
            "paragraphs": [paragraph.text for paragraph in section.paragraphs],
            "headings": [paragraph.heading for paragraph in section.paragraphs],
            "is_boilerplate": [paragraph.is_boilerplate for paragraph in section.paragraphs],
            "cyd_tags": [paragraph.cyd_tags for paragraph in section.paragraphs],
            "cyd_flags": section.cyd_flags,
        }
        for section in sections
        if not items or section.item in items
    )
    return "".join(json.dumps(line) + "\n" for line in lines).encode(), error if sections or error else "no item found"


def _attempt(path: Path, form: str | None) -> tuple[list[Section], str | None]:
    try:
        return extract(path, form), None
    except UnusableFiling as error:
        return [], str(error)
    except Exception as error:  # a fault of the extractor's own must not stop the other filings either
        return [], f"the extractor failed on it: {error!r}"


def _summary(section: Section) -> Row:
    names = ("item", "status", "method", "is_doubtful", "is_cyber_incident", "title", "words", "text")
    return {name: getattr(section, name) for name in names}


def _paragraph_rows(accession: str, section: Section) -> Iterator[Row]:
    seen: Counter[str] = Counter()
    for position, paragraph in enumerate(section.paragraphs):
        # The position stays out of the id: a better extractor must not move a gold label onto another paragraph.
        identity = f"{accession}\n{section.item}\n{seen[paragraph.text]}\n{paragraph.text}"
        seen[paragraph.text] += 1
        yield {
            "paragraph_id": hashlib.sha256(identity.encode()).hexdigest()[:20],
            "item": section.item,
            "position": position,
            "heading": paragraph.heading,
            "text": paragraph.text,
            "words": paragraph.text.count(" ") + 1,
            "is_boilerplate": paragraph.is_boilerplate,
            "cyd_tags": list(paragraph.cyd_tags),
        }
