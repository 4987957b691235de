"""From a section's blocks to its text and its paragraphs of 20 to 500 words."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tapeline.filings.blocks import BULLETS, LIST_MARKER, Block, ends_sentence, is_title_case, sentences
from tapeline.filings.boilerplate import is_safe_harbour_heading, without_boilerplate
from tapeline.filings.forms import Item
from tapeline.filings.headings import title_likeness

MIN_WORDS = 20
MAX_WORDS = 500

_LIST_ENDINGS = (":", ";", "; and", "; or", ", and", ", or")
_DANGLING = re.compile(
    r"(?:,|\b(?:the|a|an|of|and|or|to|in|for|with|by|our|its|on|at|from|as|that|[A-Z]\.[A-Z]\.|Mr\.|Ms\.|Dr\.))$"
)


@dataclass(frozen=True, slots=True)
class Paragraph:
    """The unit that is labelled."""

    text: str
    heading: str | None = None  # the nearest sub-heading above it
    is_boilerplate: bool = False
    cyd_tags: tuple[str, ...] = ()  # the cyd text blocks that cover any of it


@dataclass(frozen=True)
class Prose:
    """A section's blocks, read."""

    text: str
    label_text: str
    paragraphs: tuple[Paragraph, ...]


def read_prose(blocks: list[Block], hidden: Item | None = None) -> Prose:
    """A sub-heading that repeats a title of the item `hidden` is kept out of `label_text`, as the heading is."""
    lines: list[str] = []
    label_lines: list[str] = []
    paragraphs: list[Paragraph] = []
    heading: str | None = None
    is_cautionary = False
    for group, is_heading in _groups(_rejoined(blocks)):
        first, texts = group[0], [block.text for block in group]
        lines += texts
        if first.is_tabular:
            label_lines += texts
            continue
        if is_heading or _has_run_in_heading(first):
            heading = first.text if is_heading else first.text[: first.lead].rstrip(" .:-–—")
            is_cautionary = is_safe_harbour_heading(heading)
            if is_heading:
                is_title = hidden is not None and title_likeness(heading, hidden.keys) >= 90
                label_lines += [] if is_cautionary or is_title else texts
                continue
            group = [first.after(first.lead), *group[1:]]
        whole = " ".join(texts)
        news = without_boilerplate(whole, is_cautionary)
        label_lines += texts if news is whole else [news] if news else []
        is_cautionary = is_cautionary and not news
        is_boilerplate = news is not whole and 2 * len(news) < len(whole) and news.count(" ") + 1 < MIN_WORDS
        paragraphs += (Paragraph(text, heading, is_boilerplate, tags) for text, tags in _sized(group))
    return Prose("\n\n".join(lines), "\n\n".join(label_lines), tuple(paragraphs))


def _rejoined(blocks: list[Block]) -> Iterator[Block]:
    """The blocks without furniture, and with the sentences that a page or line break cut made whole."""
    pieces: list[Block] = []
    is_new_page = False
    for block in blocks:
        is_new_page |= block.starts_page or block.is_furniture
        if block.is_furniture:
            continue
        if pieces and (block.is_tabular or not _continues(pieces[-1], block, is_new_page)):
            yield _merged(pieces)
            pieces = []
        pieces.append(block)
        is_new_page = False
    if pieces:
        yield _merged(pieces)


def _continues(before: Block, block: Block, is_new_page: bool) -> bool:
    last, text = before.text, block.text
    if before.is_tabular:
        return False
    if len(last) <= 5 and LIST_MARKER.fullmatch(last):
        return True
    if LIST_MARKER.match(text) or block.is_row:
        return False
    is_lower = text[0].islower() and not text[1:2].isupper()  # "iPhone" can open a sentence
    if last[-1] == "." or ends_sentence(last):
        return (is_new_page or block.follows_line) and (
            is_lower or (bool(_DANGLING.search(last[-6:])) and not block.lead)
        )
    if last.endswith(_LIST_ENDINGS):
        return is_lower and is_new_page and last[-1] != ":"
    if before.is_emphasised != block.is_emphasised and not (is_lower and before.words > 12):
        return False
    if is_lower or _DANGLING.search(last[-6:]):
        return True
    # A full line that stops short of a full stop was cut by a page, a column or a converter. List entries often do.
    if before.words < 8 or before.is_row or LIST_MARKER.match(last) or (block.lead and not before.is_emphasised):
        return False
    is_broken = is_new_page or block.follows_line or (before.words >= 10 and last[-1].isalpha())
    return is_broken and not before.looks_like_heading and not block.looks_like_heading


def _merged(pieces: list[Block]) -> Block:
    if len(pieces) == 1:
        return pieces[0]
    text = " ".join(piece.text for piece in pieces)
    is_emphasised = all(piece.is_emphasised for piece in pieces)
    tags = frozenset().union(*(piece.cyd_tags for piece in pieces))
    return replace(pieces[0], text=text, lead=len(text) if is_emphasised else pieces[0].lead, cyd_tags=tags)


def _groups(blocks: Iterator[Block]) -> Iterator[tuple[list[Block], bool]]:
    """A heading, the rows of a table, or a paragraph with the list that it leads in to; and whether it is a heading."""
    group: list[Block] = []
    is_heading = False
    for block in blocks:
        if group and not is_heading and _joins(group, block):
            group.append(block)
            continue
        if group:
            yield group, is_heading
        group, is_heading = [block], (block.looks_like_heading and not block.is_row) or _is_titled_row(block)
    if group:
        yield group, is_heading


def _is_titled_row(block: Block) -> bool:
    return block.is_row and block.is_emphasised and block.words <= 8 and block.looks_like_heading


def _joins(group: list[Block], block: Block) -> bool:
    last, text = group[-1], block.text
    if last.is_tabular or block.is_tabular:
        return last.is_tabular and block.is_tabular
    is_led_in = last.text.endswith(_LIST_ENDINGS)
    if LIST_MARKER.match(text):
        is_bullet = text[0] in BULLETS or not (text[0].isalnum() or text[0] in "(*")
        return is_bullet or ((is_led_in or len(group) > 1) and not block.is_emphasised)
    # A list without markers.
    is_entry = text[0].islower() or text.endswith(_LIST_ENDINGS[1:]) or (block.words < MIN_WORDS and not block.lead)
    return is_led_in and (is_entry or (last.words < MIN_WORDS and not block.lead))


def _has_run_in_heading(block: Block) -> bool:
    """Whether it opens like "*Interest rate risk.* We borrow ..."."""
    if not 3 < block.lead < min(len(block.text) - 20, 600) or LIST_MARKER.match(block.text):
        return False
    lead, rest = block.text[: block.lead], block.text[block.lead :].lstrip()
    is_closed = lead.endswith((".", ":", "-", "–", "—")) or rest.startswith((".", ":", "- ", "–", "—"))
    opening = rest.lstrip(" .:-–—")[:1]
    return (
        bool(opening)
        and not opening.islower()
        and (is_closed or (lead.isupper() and " " in lead and is_title_case(lead)))
    )


def _sized(group: list[Block]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The group as paragraphs with their tags: none if it is short, several of even length if it is long."""
    words = sum(block.words for block in group)
    if words < MIN_WORDS:
        return
    parts = [group] if words <= MAX_WORDS else _split(group, words)
    for part in parts:
        tags = {tag for block in part for tag in block.cyd_tags}
        yield " ".join(block.text for block in part), tuple(sorted(tags))


def _split(group: list[Block], words: int) -> Iterator[list[Block]]:
    target = words / math.ceil(words / (MAX_WORDS - 50))
    part: list[Block] = []
    size = 0
    for block in group:
        for text in _clauses(block.text):
            piece = Block(text, cyd_tags=block.cyd_tags)
            is_full = size + piece.words > MAX_WORDS - MIN_WORDS or size + piece.words / 2 > target
            if is_full and size >= MIN_WORDS and words >= MIN_WORDS:
                yield part
                part, size = [], 0
            part.append(piece)
            size += piece.words
            words -= piece.words
    yield part


def _clauses(text: str) -> Iterator[str]:
    """Sentences. One too long for a paragraph is cut at semicolons, and failing that between words."""
    longest = MAX_WORDS - 2 * MIN_WORDS
    for sentence in sentences(text):
        for clause in [sentence] if sentence.count(" ") < longest else re.split(r"(?<=;) ", sentence):
            words = clause.split(" ")
            yield from (" ".join(words[start : start + longest]) for start in range(0, len(words), longest))
