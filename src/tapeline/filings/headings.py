"""Read a block as an item heading: which items it names, where its title ends, and what runs on after it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rapidfuzz import fuzz

from tapeline.filings.blocks import LIST_MARKER, Block, ends_sentence, is_title_case, sentences
from tapeline.filings.forms import ITEMS, Family, Item, letters

_BOOKMARK = r"(?:\d{1,3}B(?=item|part))?"  # Word hides a counter such as "12B" in front of each heading
_PART = r"p ?a ?r ?t ?(?P<part>IV|I{1,3}|[1-4])\b"
_OPENING = re.compile(
    rf"{_BOOKMARK}(?:{_PART}(?:\W{{0,3}}(?:other|financial) information)?\W{{0,4}}"
    r"|section (?=\d\.0\d)|section \d\W{1,3}[a-z' ’]{0,60}?\W{0,3})?"
    r"(?:(?P<word>[il] ?t ?e ?m(?: ?s|\(s\))?)[ .:#–—-]{0,3}(?:no\.? ?|number )?|(?=\d))",
    re.I,
)
PART_HEADING = re.compile(
    r"parts [IV]+ (?:and|&) [IV]+|"
    rf"{_BOOKMARK}{_PART}\W{{0,4}}(?:(?:other|financial) information|\(?continued\)?)?\W?"
    rf"|section \d\W{{1,3}}[a-z' ’,-]{{5,70}}\.?",
    re.I,
)
_SUBSECTIONS = r"(?:\.? ?(?:,|and|&|, and)? ?\((?:[a-h]|T|\d)\))*"
_NUMBER = re.compile(
    r"(?P<number>\d{1,2}(?!\d)|(?-i:[IVX]{1,4}|l)(?=[A-C]?\b))"
    r"(?:(?P<letter>[A-C])(?-i:(?![a-z]))|[ .-]{0,2}\(?(?P<loose>[A-C])(?:\)|\b(?!['’])))?",
    re.I,
)
_NUMBER_8K = re.compile(r"0?(?P<number>\d ?[.,-]? ?[0Oo]\d(?!\d)|\d\.\d(?!\d)|\d{1,2}(?!\d|\.\d))")
_NO_POINT = re.compile(r"\d[ -]*0\d")  # "Item 502" may be a slip, or an item of Regulation S-K
_AFTER_NUMBER = re.compile(rf"{_SUBSECTIONS}[ .:–—‒―_|-]*", re.I)
_JOINER = re.compile(rf"{_SUBSECTIONS}\.? ?(?:,? ?(?:and|&)|[,/]|(?P<range>through|thru|to|[-–])) ?(?:items? ?)?", re.I)
_ROMAN = {"l": 1} | {
    numeral: n
    for n, numeral in enumerate(
        ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV", "XV"], 1
    )
}
_PAGE_REFERENCE = re.compile(
    r"(?:\.{3}|[ .])(?:pages? )?(?:[A-Z]{1,2}-)?\d{1,3}(?:[-–,; ]{1,3}(?:\d{1,3}|\([a-z]\))){0,20}$", re.I
)
_WORD = re.compile(r"[^ ]+?(?:[.:](?=[A-Z][a-z])|--|[–—]|(?= )|$)")
SHORT_ANSWER = re.compile(r"\W*(?:none|not applicable|inapplicable|n/?a|omitted|not required)\b", re.I)
_TITLE_TAIL = re.compile(r"(?: ?\((?:unaudited|continued|md&a|“md&a”|\"md&a\")\))?[.:\]]*", re.I)
# "Item 1.C. Data Security" is Item 1C, but "Item 1(c) Narrative Description" is a part of Item 1.
_LETTERED_TOPIC = {"1A": "risk", "1B": "comment", "1C": "security", "7A": "risk", "9A": "control"}
_GOES_ON = re.compile(r"(?:of|and|or)\b", re.I)
_SAME_TITLE = 88  # rapidfuzz's ratio, out of 100: room for a typing slip or a dropped small word


@dataclass
class Heading:
    """A block that may be an item's heading."""

    codes: tuple[str, ...]  # several for "Items 1 and 2"
    start: int  # its block
    end: int  # the block after its title
    title: str
    run_in: Block | None = None  # the text that shares its last block
    is_titled: bool = False  # it has the title that the SEC gives the item
    has_item_word: bool = True
    has_page: bool = False  # it ends in a page number, as a contents entry does
    method: str = "heading"


def find_headings(blocks: list[Block], family: Family) -> Iterator[Heading]:
    """Every block that opens like an item heading, contents entries and running headers included."""
    part = "I"
    for index, block in enumerate(blocks):
        if block.text[0] not in "IiPpSsl0123456789":
            continue
        opening = _OPENING.match(block.text)
        named = opening or PART_HEADING.fullmatch(block.text)
        if named and named["part"]:
            part = "I" if named["part"].upper() in ("I", "1") else "II"
        if opening and (heading := _read(blocks, index, opening, family, part)):
            if index and blocks[index - 1].text.lower() == "item":
                heading.start, heading.has_item_word = index - 1, True
            if family == "10-Q" and heading.is_titled:
                part = heading.codes[0].partition("-")[0]
            yield heading


def title_likeness(text: str, keys: Iterable[str]) -> float:
    key = letters(text)
    return max((fuzz.ratio(key, known) for known in keys), default=0)


def _read(blocks: list[Block], index: int, opening: re.Match[str], family: Family, part: str) -> Heading | None:
    block, items, has_word = blocks[index], ITEMS[family], bool(opening["word"])
    if not has_word and (block.words > 30 or not block.text[-40:].strip("0123456789 ,.$%()—-")) and not block.lead:
        return None
    readings = list(_numbers(block.text, opening.end(), family))
    # The number and the title agree.
    for numbers, offset in readings:
        for prefix in (f"{part}-", "I-", "II-") if family == "10-Q" else ("",):
            codes = tuple(prefix + number for number in numbers if prefix + number in items)
            if codes and (heading := _titled(blocks, index, offset, codes, [items[code] for code in codes])):
                heading.has_item_word = has_word
                return heading if _is_heading(heading, block) else None
    if not has_word or not readings or _NO_POINT.match(block.text, opening.end()):
        return None
    numbers, offset = readings[0]
    if _LETTERED_TOPIC.get(numbers[0], "?") not in letters(block.text[offset : offset + 60]):
        numbers, offset = readings[-1]
    codes = tuple(code for number in numbers if (code := f"{part}-{number}" if family == "10-Q" else number) in items)
    # The title is another item's: a slip, or Form 10-KSB, where Item 6 is MD&A. An 8-K's own number stands.
    if family != "8-K" or (not codes and "." in numbers[0]):
        for item in reversed(items.values()) if family == "10-K" else items.values():
            heading = _titled(blocks, index, offset, (item.code,), [item])
            if heading and "reserved" not in heading.title.lower() and not heading.run_in and offset < len(block.text):
                heading.method = "renumbered"
                return heading
    heading = _untitled(blocks, index, offset, codes) if codes else None
    return heading if heading and _is_heading(heading, block) else None


def _numbers(text: str, position: int, family: Family) -> Iterator[tuple[list[str], int]]:
    """The item numbers at `position`, and where the title starts. "Item 1(c)" has two readings: 1C, then 1."""
    pattern = _NUMBER_8K if family == "8-K" else _NUMBER
    match = pattern.match(text, position)
    if not match:
        return
    numbers, end = [_code(match)], match.end()
    if match.groupdict().get("loose"):
        yield [numbers[0] + match["loose"].upper()], _title_start(text, end)
        end = match.end("number")
    while (joiner := _JOINER.match(text, end)) and (match := pattern.match(text, joiner.end())):
        code = _code(match) + (match.groupdict().get("loose") or "").upper()
        if joiner["range"] and code.isdigit() and numbers[-1].isdigit():
            numbers += map(str, range(int(numbers[-1]) + 1, int(code)))
        numbers.append(code)
        end = match.end()
    yield list(dict.fromkeys(numbers)), _title_start(text, end)


def _code(match: re.Match[str]) -> str:
    number = match["number"]
    if match.re is _NUMBER:
        return str(int(number) if number.isdigit() else _ROMAN.get(number)) + (match["letter"] or "").upper()
    return str(int(number)) if number.isdigit() and len(number) < 3 else f"{number[0]}.0{number[-1]}"


def _title_start(text: str, position: int) -> int:
    match = _AFTER_NUMBER.match(text, position)
    return match.end() if match else position


def _titled(blocks: list[Block], index: int, offset: int, codes: tuple[str, ...], items: list[Item]) -> Heading | None:
    """The heading, if the words after its number spell a known title. They may wrap into the next blocks."""
    keys = [key for item in items for key in item.keys]
    if len(items) > 1:
        keys += [f"{first}and{second}" for first in items[0].keys for second in items[1].keys]
    longest = max(map(len, keys)) * 1.15
    best: tuple[float, int, int] | None = None
    spelled = ""
    for number in range(index, min(index + 4, len(blocks))):
        text = blocks[number].text
        # A whole title can have a sub-heading under it that reads like more of it.
        is_whole = best and best[1:] == (number - 1, len(blocks[number - 1].text)) and spelled in keys
        if number > index and (_OPENING.match(text) or (is_whole and "." not in codes[0] and not _GOES_ON.match(text))):
            break
        for word in _WORD.finditer(text, offset if number == index else 0):
            spelled += (more := letters(word[0]))
            if len(spelled) > longest or (best and word[0][-1] == ")" and LIST_MARKER.fullmatch(word[0])):
                spelled += "?" * int(longest)  # nothing after this is title
                break
            for key in keys if more else ():
                if likeness := fuzz.ratio(spelled, key, score_cutoff=_SAME_TITLE):
                    merit = len(key) * (likeness - 75)  # a longer title wins unless it fits much worse
                    if best is None or merit > best[0]:
                        best = (merit, number, word.end())
    if best is None:
        return None
    _, last, cut = best
    return _heading(blocks, index, last, _title_end(blocks[last], cut), codes, is_titled=True)


def _title_end(block: Block, cut: int) -> int:
    """Where a title really ends, given where its known words do: filers add words of their own."""
    text = block.text
    tail = _TITLE_TAIL.match(text, cut)
    cut = tail.end() if tail else cut
    rest = text[cut:].lstrip()
    if SHORT_ANSWER.match(rest) or text[cut - 1] in ".:" or _PAGE_REFERENCE.fullmatch(text, cut):
        return cut
    if text[cut - 1] in ";," and is_title_case(more := sentences(rest[:400])[0]):
        return len(text) - len(rest) + len(more)
    if cut < block.lead < len(text) - 1 and block.lead - cut < 200:
        return block.lead
    is_short = len(rest) < 200 and (block.is_emphasised or is_title_case("A " + rest) or not ends_sentence(rest))
    return len(text) if is_short and not rest.endswith(":") else cut


def _untitled(blocks: list[Block], index: int, offset: int, codes: tuple[str, ...]) -> Heading | None:
    """A heading with a title of the filer's own, or none."""
    block, last = blocks[index], index
    if offset == len(block.text) and index + 1 < len(blocks):
        below = blocks[index + 1]
        if below.looks_like_heading and not _OPENING.match(below.text) and not SHORT_ANSWER.match(below.text):
            block, last, offset = below, index + 1, 0
    rest = block.text[offset:]
    first = sentences(rest[:600])[0]
    # A style sheet can set a heading in capitals that was typed without any.
    is_set_apart = block.is_emphasised and block.text[:offset].rstrip().endswith(".")
    if (rest[:1].islower() and not is_set_apart) or rest.startswith((",", "“", '"', ")", ";")):
        return None  # "Item 7 of this report ..."
    if SHORT_ANSWER.match(rest):
        cut = offset
    elif offset < block.lead < offset + 300:
        cut = block.lead
    elif len(first) < 300 and (is_title_case(first) or (first.count(" ") < 12 and not ends_sentence(first))):
        cut = offset + len(first)
    elif block.text[:offset].rstrip().endswith((".", ":", "-", "–", "—", ")")) or block.lead or block.words < 12:
        cut = offset
    else:
        return None
    return _heading(blocks, index, last, cut, codes, is_titled=False)


def _heading(blocks: list[Block], index: int, last: int, cut: int, codes: tuple[str, ...], is_titled: bool) -> Heading:
    text = blocks[last].text
    title = " ".join([*(block.text for block in blocks[index:last]), text[:cut]]).strip()
    rest = blocks[last].after(cut)
    page = _PAGE_REFERENCE.search(text, max(len(text) - 100, 0))
    has_page = bool(page and len(text) < 300 and (page.start() <= cut + 3 or blocks[last].is_tabular or "..." in text))
    # The number in a bare "Item 7" is no page.
    has_page = has_page and bool(page and re.search("[a-z]{5}", text[: page.start()], re.I))
    return Heading(codes, index, last + 1, title, rest if rest.text else None, is_titled, has_page=has_page)


def _is_heading(heading: Heading, block: Block) -> bool:
    """False for a sentence that opens with an item's name: "Item 1A. Risk Factors describes ..."."""
    if heading.run_in is None or heading.has_page or SHORT_ANSWER.match(heading.run_in.text):
        return not heading.title.endswith(("”", '"', ",", ";")) or block.lead > 0
    text = heading.run_in.text
    return not (text[0].islower() and text[1:2] != ")" and not text[1:2].isupper()) and text[0] not in ",;)”"
