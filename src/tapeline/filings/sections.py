"""From the blocks under each heading to sections with a status."""

from dataclasses import dataclass, field, replace

from tapeline.filings.blocks import Block, Span
from tapeline.filings.forms import ITEMS, Family
from tapeline.filings.headings import SHORT_ANSWER
from tapeline.filings.incidents import reports_incident
from tapeline.filings.paragraphs import Paragraph, read_prose
from tapeline.filings.status import Status, has_odd_size, status_of

_WRITTEN_AS_ONE = (("1", "2"), ("7", "7A"), ("I-2", "I-3"))


@dataclass(frozen=True)
class Section:
    """One item of a filing, or one EX-99 exhibit of an 8-K."""

    item: str  # "1C"; "II-1A" in a 10-Q; "2.02", or "5" before August 2004; "EX-99.1"
    status: Status
    method: str | None = None  # how it was found; docs/extraction.md lists the methods
    is_doubtful: bool = False  # its size or its boundaries deserve a look
    title: str = ""  # the item's heading, which is no part of `text`
    text: str = ""  # with sub-headings, short lines and tables; without page furniture
    label_text: str = ""  # `text` without boilerplate
    paragraphs: tuple[Paragraph, ...] = ()
    cyd_flags: dict[str, bool] = field(default_factory=dict)  # on Item 1C, by the column names in cyd.FLAGS
    is_cyber_incident: bool = False

    @property
    def words(self) -> int:
        return self.text.count(" ") + self.text.count("\n\n") + 1 if self.text else 0


def to_sections(spans: list[Span], family: Family) -> list[Section]:
    """A section for each span. A heading with no text refers to the heading it is combined with or stacked on."""
    sections = [to_section(span, family) for span in (spans if family == "8-K" else _unstacked(spans))]
    for index, section in reversed(list(enumerate(sections))):
        if section.text or section.status == "not_found" or "reserved" in section.title.lower():
            continue
        if section.method == "combined":
            partner = next(other for other in sections[index::-1] if other.method != "combined")
            is_shared = partner.status != "not_applicable"
        else:
            below = sections[index + 1].status if index + 1 < len(sections) else None
            is_shared = below == "by_reference" or (below == "present" and family == "8-K")
        if is_shared:
            is_incident = section.item == "1.05"
            sections[index] = replace(
                section, status="by_reference", method="combined", is_doubtful=False, is_cyber_incident=is_incident
            )
    return sections


def to_section(span: Span, family: Family) -> Section:
    is_8k = family == "8-K"
    prose = read_prose(_answer(span), ITEMS[family].get(span.item) if is_8k else None)
    is_guessed = span.method.endswith("pages")
    if span.method == "exhibit":
        status: Status = "present" if prose.text else "not_found"
    elif not prose.text:
        status = "not_found" if is_guessed or span.method in ("index", "title") else "not_applicable"
    else:
        status = status_of(span.item, prose.text, is_8k)
        status = "by_reference" if span.method == "index_note" and status == "present" else status
    section = Section(span.item, status, span.method, False, span.title, prose.text, prose.label_text, prose.paragraphs)
    is_odd = not is_8k and has_odd_size(span.item, section.words)
    is_bare_heading = status == "not_applicable" and not prose.text and span.method != "combined"
    is_reported = is_8k and status in ("present", "by_reference")
    return replace(
        section,
        is_doubtful=(is_odd or is_guessed or span.is_open) if status == "present" else is_odd and is_bare_heading,
        is_cyber_incident=is_reported and reports_incident(span.item, prose.label_text),
    )


def _unstacked(spans: list[Span]) -> list[Span]:
    """Two headings over one text, as Items 7 and 7A can be, give the text to the first."""
    spans = list(spans)
    for index in range(len(spans) - 1):
        first, second = spans[index : index + 2]
        is_empty = first.method == "heading" and all(block.is_furniture for block in first.blocks)
        if is_empty and (first.item, second.item) in _WRITTEN_AS_ONE:
            spans[index] = replace(first, blocks=second.blocks, is_open=second.is_open)
            spans[index + 1] = Span(second.item, second.title, "combined", [])
    return spans


def _answer(span: Span) -> list[Block]:
    """The accounts and the exhibit index are often bound in behind Item 16, whose own answer is "None"."""
    if span.item == "16":
        first = next((block for block in span.blocks if not block.is_furniture), None)
        if first and SHORT_ANSWER.match(first.text):
            return [first]
    return span.blocks
