"""From a filing to its sections and paragraphs."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tapeline.filings import unnumbered
from tapeline.filings.blocks import Block, Span
from tapeline.filings.crossref import CORE, indexed_spans, is_by_item
from tapeline.filings.forms import ITEMS, Family, form_family
from tapeline.filings.furniture import mark_furniture
from tapeline.filings.html_blocks import html_blocks
from tapeline.filings.incidents import announces_incident
from tapeline.filings.metadata import describe
from tapeline.filings.outline import Outline, cut_spans, read_outline
from tapeline.filings.paragraphs import Paragraph
from tapeline.filings.references import ANNUAL_REPORT, FOLLOWED, follow
from tapeline.filings.run_together import split_at_missing, split_current_report, without_bullets
from tapeline.filings.sections import Section, to_section, to_sections
from tapeline.filings.source import UnusableFiling, decode, gunzip, read_filing
from tapeline.filings.submission import Document, documents, main_document
from tapeline.filings.text_blocks import text_blocks

__all__ = ["Paragraph", "Section", "extract"]


def extract(source: Path | str | bytes, form: str | None = None) -> list[Section]:
    """The sections of a 10-K, 10-Q or 8-K, given its path or its bytes, gzipped or not.

    `form` is needed only for a document that does not name its own. Each item comes once. Items of a 10-K or
    10-Q come in the form's order, with status "not_found" where they are missing; an 8-K's come as filed.
    Raises UnusableFiling, whose message is the reason, for a file that cannot be read as one of these forms.
    """
    data = read_filing(source) if isinstance(source, Path | str) else source
    if data.startswith(b"\x1f\x8b"):
        data = gunzip(io.BytesIO(data))
    metadata = describe(data)
    form = form or metadata.form
    family = form_family(form)
    if family is None:
        cause = f"Form {form} is not read" if form else "it does not name its form"
        raise UnusableFiling(f"not a 10-K, 10-Q or 8-K: {cause}")
    blocks, flags = _read(main_document(data))
    if family == "8-K":
        return _current_report(data, blocks, metadata.items)
    sections = _periodic_report(data, blocks, family)
    return [replace(section, cyd_flags=flags) if section.item == "1C" else section for section in sections]


def _read(document: Document) -> tuple[list[Block], dict[str, bool]]:
    content = document.content()
    blocks, flags = html_blocks(content) if document.is_html else (text_blocks(decode(content)), {})
    mark_furniture(blocks)
    return blocks, flags


def _outlined(blocks: list[Block], family: Family) -> tuple[list[Block], Outline]:
    outline = read_outline(blocks, family)
    if not outline.headings and (bare := without_bullets(blocks)) and (listed := read_outline(bare, family)).headings:
        return bare, listed
    return blocks, outline


def _current_report(data: bytes, blocks: list[Block], declared: tuple[str, ...]) -> list[Section]:
    blocks, outline = _outlined(split_current_report(blocks), "8-K")
    if not outline.headings:
        outline = unnumbered.titled_current_report(blocks, outline)
    exhibits = (
        Span(document.type, document.type, "exhibit", _read(document)[0])
        for document in documents(data)
        if document.type.startswith("EX-99")
    )
    items = cut_spans(blocks, outline)
    if not items and (body := unnumbered.untitled_current_report(blocks, outline, declared)).blocks:
        items = [body]
    spans: dict[str, Span] = {}
    for span in (*items, *exhibits):
        if span.item in spans:
            spans[span.item].blocks.extend(span.blocks)
        else:
            spans[span.item] = span
    missing = [Section(item, "not_found") for item in declared if item not in spans]
    sections = [
        replace(section, is_cyber_incident=True)
        if section.method == "exhibit" and announces_incident(section.label_text, {*spans, *declared})
        else section
        for section in to_sections(list(spans.values()), "8-K")
    ]
    return sections + missing


def _periodic_report(data: bytes, blocks: list[Block], family: Family) -> list[Section]:
    blocks, outline = _outlined(blocks, family)
    if split := split_at_missing(blocks, outline, family):
        blocks, outline = split, read_outline(split, family)
    spans = unnumbered.unshared(cut_spans(blocks, unnumbered.with_unnumbered(blocks, outline, family)))
    if not is_by_item(outline):
        numbered = {heading.codes[0] for heading in outline.headings if heading.has_item_word}
        indexed = [span for span in indexed_spans(blocks, outline, family) if span.item not in numbered]
        # An amendment that holds a few items only has none of the core ones under any heading.
        if not spans or any(span.item in CORE and span.blocks for span in indexed):
            spans = indexed + [span for span in spans if span.item in numbered]
    found = {section.item: section for section in to_sections(spans, family)}
    annex = []
    if family == "10-K":
        if "1C" not in found and (tagged := unnumbered.tagged_cybersecurity(blocks)):
            found["1C"] = to_section(tagged, family)
        found |= {section.item: section for section in _from_exhibit_13(data, found)}
        annex = list(_annex(spans, blocks, outline.signatures, found))
    ordered = [found.get(item, Section(item, "not_found")) for item in ITEMS[family] if item in found or item != "4A"]
    return ordered + annex


def _from_exhibit_13(data: bytes, found: dict[str, Section]) -> Iterator[Section]:
    pointers = [found[item] for item in FOLLOWED if item in found and found[item].status == "by_reference"]
    pointers = [pointer for pointer in pointers if ANNUAL_REPORT.search(pointer.text)]
    if not pointers:
        return
    report = [
        block for document in documents(data) if re.match(r"EX-13\b", document.type) for block in _read(document)[0]
    ]
    for pointer in pointers:
        span = follow(pointer.item, pointer.text, report, "exhibit_13")
        if span and (section := to_section(span, "10-K")).status == "present":
            yield replace(section, title=pointer.title)


def _annex(
    spans: list[Span], blocks: list[Block], signatures: list[int], found: dict[str, Section]
) -> Iterator[Section]:
    """MD&A that Item 7 only points to, printed behind the form's last items or its signatures."""
    if "7" not in found or found["7"].status != "by_reference":
        return
    behind = [block for span in spans if span.item in ("8", "14", "15", "16") for block in span.blocks]
    behind += blocks[signatures[0] :] if signatures else []
    span = follow("7", found["7"].text, behind, "annex")
    if span and span.method == "annex" and (section := to_section(span, "10-K")).status == "present":
        yield replace(section, item="7-ANNEX")
