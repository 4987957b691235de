"""Choose the headings that really open a document's items, and cut the document at them."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from tapeline.filings.blocks import Block, Span, ends_sentence
from tapeline.filings.forms import ITEMS, Family, letters
from tapeline.filings.headings import PART_HEADING, SHORT_ANSWER, Heading, find_headings

_SIGNING = re.compile(
    r"(?:signatures?\W{0,3})?(?:pursuant to|in accordance with|under) (?:the )?(?:requirements?|section 13).{0,220}?"
    r"(?:caused|signed|authorized)",
    re.I,
)
# Prose opens as the signing does too: "In accordance with the requirements of ASC 350, ... which caused ...".
_ON_ITS_BEHALF = re.compile(r"caused this .{0,120}?signed|duly caused this|behalf by the undersigned", re.I)
_SIGNATURES = ("signature", "signatures", "signaturepage")
_COVER_LINE = re.compile(r"\(?(?:exact name of|date of (?:report|earliest)|check the appropriate box)", re.I)


@dataclass(frozen=True)
class Outline:
    """What a document's structure came to."""

    headings: list[Heading]  # those that open its items, in document order
    contents: list[Heading]  # entries of its contents page or cross-reference index
    signatures: list[int]  # the blocks that open a signature page


def read_outline(blocks: list[Block], family: Family) -> Outline:
    found = list(find_headings(blocks, family))
    signatures = _signatures(blocks)
    if family != "8-K":
        _mark_running(blocks, found)
    contents = _contents(blocks, family, [heading for heading in found if not blocks[heading.start].is_furniture])
    listed = {heading.start for heading in contents}
    found = [heading for heading in found if heading.start not in listed]
    chosen = (
        _current_report(blocks, found, signatures) if family == "8-K" else _in_order(blocks, found, family, signatures)
    )
    _mark_repeats(blocks, found, chosen)
    return Outline(chosen, contents, signatures)


def cut_spans(blocks: list[Block], outline: Outline) -> list[Span]:
    """Each heading's blocks, up to the next heading or the signatures, so spans never overlap."""
    stops = sorted({*(heading.start for heading in outline.headings), *outline.signatures, len(blocks)})
    spans = []
    for heading in outline.headings:
        stop = stops[bisect_right(stops, heading.start)]
        body = [heading.run_in] if heading.run_in else []
        body += blocks[heading.end : stop]
        body = _without_part_heading(body)
        spans.append(Span(heading.codes[0], heading.title, heading.method, body, is_open=stop == len(blocks)))
        spans += [Span(code, heading.title, "combined", []) for code in heading.codes[1:]]
    return spans


def _without_part_heading(body: list[Block]) -> list[Block]:
    """The "PART II" that ends an item's blocks belongs to no item, and nor does a preamble under it."""
    for index in range(max(len(body) - 8, 0), len(body)):
        block = body[index]
        if PART_HEADING.fullmatch(block.text) and not block.is_furniture:
            below = [other for other in body[index + 1 :] if not other.is_furniture]
            if not below or (block.text[0] in "Pp" and sum(other.words for other in below) < 400):
                return body[:index]
    return body


def _mark_running(blocks: list[Block], found: list[Heading]) -> None:
    """A running header names an item on the page where it begins too, above the end of the item before."""
    for heading, following in pairwise(found):
        page = blocks[heading.start + 1 : following.start + 1]
        is_twice = following.codes[0] in heading.codes and not any(block.starts_page for block in page)
        is_real = following.is_titled and not following.has_page and not _is_mid_sentence(blocks, following)
        if is_twice and is_real and not heading.run_in and _tops_page(blocks, heading):
            blocks[heading.start].is_furniture, blocks[following.start].is_furniture = True, False


def _tops_page(blocks: list[Block], heading: Heading) -> bool:
    for block in reversed(blocks[max(heading.start - 4, 0) : heading.start + 1]):
        if block is not blocks[heading.start] and not (block.is_furniture or PART_HEADING.fullmatch(block.text)):
            return False
        if block.starts_page:
            return True
    return False


def _mark_repeats(blocks: list[Block], found: list[Heading], chosen: list[Heading]) -> None:
    """A heading that opens no item and tops a page is a running header, however seldom it recurs."""
    taken = {index for heading in chosen for index in range(heading.start, heading.end)}
    for heading in found:
        if heading.start not in taken and heading.has_item_word and not heading.run_in and _tops_page(blocks, heading):
            for block in blocks[heading.start : heading.end]:
                block.is_furniture = True
            if PART_HEADING.fullmatch(blocks[heading.start - 1].text):
                blocks[heading.start - 1].is_furniture = True


def _signatures(blocks: list[Block]) -> list[int]:
    """The word alone will not do: it also stands in contents pages and exhibit lists."""
    found = []
    for index, block in enumerate(blocks):
        if block.text[0] not in "PpIiUuSs":
            continue
        if len(block.text) < 30 and letters(block.text) in _SIGNATURES and not block.text[-1].isdigit():
            below = " ".join(block.text for block in blocks[index + 1 : index + 9])
            is_last = 1 < len(blocks) - index <= 9 and block.text.isupper() and not block.is_tabular
            if _SIGNING.search(below, 0, 800) or "/s/" in below.lower() or "By:" in below or is_last:
                found.append(index)
        elif _SIGNING.match(block.text) and _ON_ITS_BEHALF.search(block.text, 0, 450):
            found.append(index)
    return found


def _body(blocks: list[Block], heading: Heading, stop: int) -> list[Block]:
    """The first blocks under a heading."""
    body = [heading.run_in] if heading.run_in and not heading.has_page else []
    body += blocks[heading.end : min(stop, heading.end + 80)]
    return [block for block in body if not block.is_furniture and not PART_HEADING.fullmatch(block.text)]


def _answered(blocks: list[Block], found: list[Heading]) -> set[int]:
    """The starts of the headings that have a sentence or a "None" under them, before the next."""
    answered: set[int] = set()
    below: Heading | None = None
    for heading in reversed(found):
        body = _body(blocks, heading, below.start if below else len(blocks))
        # An item can open with a page of contents, and go on under a running header.
        goes_on = below and below.codes == heading.codes and below.start in answered
        if goes_on or any(ends_sentence(block.text) or SHORT_ANSWER.match(block.text) for block in body):
            answered.add(heading.start)
        below = heading
    return answered


def _contents(blocks: list[Block], family: Family, found: list[Heading]) -> list[Heading]:
    """Contents entries: runs of headings with no prose between them, which give pages or come again later."""
    runs: list[list[Heading]] = [found[:1]] if found else []
    rank = {code: number for number, code in enumerate(ITEMS[family])}
    answered = _answered(blocks, found) - {heading.start for heading in found[-1:]}
    for before, heading in pairwise(found):
        body = _body(blocks, before, heading.start)
        is_apart = heading.start - before.start > 60 or any(
            block.is_prose and ends_sentence(block.text) for block in body if not block.is_row
        )
        starts_over = family == "10-K" and rank[before.codes[0]] - rank[heading.codes[0]] > 4
        if is_apart or starts_over or any(earlier.codes == heading.codes for earlier in runs[-1][:40]):
            runs.append([])
        runs[-1].append(heading)
    contents: list[Heading] = []
    later: set[str] = set()
    for run in reversed(runs):
        paged = sum(heading.has_page or _page_follows(blocks, heading) for heading in run)
        is_bare = 4 * sum(heading.start in answered for heading in run) < len(run)
        repeated = sum(heading.codes[0] in later for heading in run)
        is_whole_form = len(run) >= 12 and rank[run[0].codes[0]] == 0
        if len(run) >= 3 and (3 * paged > len(run) + 2 or (is_bare and (2 * repeated > len(run) or is_whole_form))):
            contents += run
        else:
            contents += [heading for heading in run if heading.has_page and heading.codes[0] in later]
            later.update(code for heading in run for code in heading.codes)
    return sorted(contents, key=lambda heading: heading.start)


def _page_follows(blocks: list[Block], heading: Heading) -> bool:
    return heading.run_in is None and heading.end < len(blocks) and blocks[heading.end].text.isdigit()


def _is_mid_sentence(blocks: list[Block], heading: Heading) -> bool:
    """Whether the block before it breaks off, so that this may be a cross-reference wrapped onto a new line."""
    before = next(
        (block for block in reversed(blocks[max(heading.start - 6, 0) : heading.start]) if not block.is_furniture), None
    )
    return (
        before is not None
        and not before.is_tabular
        and bool(re.search(r"(?:\b(?:in|see|under|to|of|and|this|with|by|also|into)|[,“(])$", before.text[-8:]))
    )


def _current_report(blocks: list[Block], found: list[Heading], signatures: list[int]) -> list[Heading]:
    """An 8-K's items come in any order and can come twice, but all in one numbering and before the signatures."""
    cover_end = max((index for index, block in enumerate(blocks[:150]) if _COVER_LINE.match(block.text)), default=0)
    last = {heading.codes: heading.start for heading in found}
    kept: list[Heading] = []
    for heading, stop in zip(found, [*(heading.start for heading in found[1:]), len(blocks)], strict=False):
        body = _body(blocks, heading, stop)
        is_listing = heading.start < cover_end or not body or letters(body[0].text) in _SIGNATURES
        is_reference = _is_mid_sentence(blocks, heading) and not blocks[heading.start].lead
        is_running = blocks[heading.start].is_furniture and any(other.codes == heading.codes for other in kept[-1:])
        if not (is_listing and last[heading.codes] > heading.start) and not is_reference and not is_running:
            kept.append(heading)
    signed = next((index for index in signatures if kept and index > kept[0].start), len(blocks))
    # The list of exhibits can follow the signatures. Other headings there belong to an attached document.
    before = {code for heading in kept if heading.start < signed for code in heading.codes}
    kept = [h for h in kept if h.start < signed or (h.is_titled and h.codes[0] in {"7", "9.01"} - before)]
    if any(heading.has_item_word for heading in kept):
        kept = [heading for heading in kept if heading.has_item_word or "." in heading.codes[0]]
    if any("." in heading.codes[0] for heading in kept):
        kept = [heading for heading in kept if "." in heading.codes[0] or (heading.is_titled and heading.has_item_word)]
    return kept


def _in_order(blocks: list[Block], found: list[Heading], family: Family, signatures: list[int]) -> list[Heading]:
    """The best-scoring headings that follow the form's order, plus clear ones that the filer put out of order."""
    rank = {code: number for number, code in enumerate(ITEMS[family])}
    styles = Counter(_style(blocks[heading.start]) for heading in found if not blocks[heading.start].is_furniture)
    usual = max(styles, key=styles.__getitem__, default=None)
    signed = next((index for index in signatures if found and index > found[0].start), len(blocks))

    answered = _answered(blocks, found)

    repeats = {
        heading.start
        for before, heading in pairwise(found)
        if before.codes == heading.codes and before.is_titled and _tops_page(blocks, heading)
    }

    def score(heading: Heading) -> float:
        block = blocks[heading.start]
        merit = 1 + 2 * heading.is_titled + (block.lead > 0 or heading.title.isupper()) + (_style(block) == usual)
        doubts = (
            block.is_furniture or heading.start in repeats,
            heading.has_page or block.is_tabular,
            not heading.has_item_word,
            heading.method == "renumbered",
            heading.start > signed,
            _is_mid_sentence(blocks, heading) and not block.lead,
        )
        return (merit + 1.25 * (heading.start in answered)) * 0.45 ** sum(doubts)

    # best[r]: the best chain so far that ends at the item of rank r. On a tie the earlier heading stays.
    best: dict[int, tuple[float, tuple[Heading, ...]]] = {-1: (0.0, ())}
    for heading in found:
        ranks = [rank[code] for code in heading.codes]
        total, chain = max((best[r] for r in best if r < min(ranks)), key=lambda entry: entry[0])
        total += score(heading)
        if total > best.get(min(ranks), (0.0,))[0] + 1e-9:
            best[min(ranks)] = (total, (*chain, heading))
    chosen = list(max(best.values(), key=lambda entry: entry[0])[1])
    for heading in sorted(found, key=score, reverse=True):
        if score(heading) >= 4 and not any(heading.codes[0] == other.codes[0] for other in chosen):
            chosen.append(heading)
    own = {heading.codes[0] for heading in chosen}
    for heading in chosen:
        heading.codes = (heading.codes[0], *(code for code in heading.codes[1:] if code not in own))
    return sorted(chosen, key=lambda heading: heading.start)


def _style(block: Block) -> tuple[int, float, bool]:
    return block.emphasis, block.size, block.text[:4].isupper()
