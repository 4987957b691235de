"""Blocks: the lines of a document as a reader sees them, which HTML and plain text are both turned into."""

import re
from dataclasses import dataclass, replace

BOLD, ITALIC, UNDERLINE = 1, 2, 4
NO_TAGS: frozenset[str] = frozenset()

BULLETS = "•●○◦▪■□◆◊♦·‣⁃∙➢➤►✓√Ÿ§¨Ø"
LIST_MARKER = re.compile(
    rf"[{BULLETS}\uf000-\uf0ff]|[-–—*o](?= |$)|\(?(?:\d{{1,2}}|[a-z]|[ivx]{{1,4}})\)|(?:\d{{1,2}}|[a-z]"
    rf"|[ivx]{{1,4}})\.(?= |$)"
)
_CLOSERS = "\"”’')]*"
_SENTENCE_END = re.compile(r"[.!?][\"”’)]* (?![a-z])")
_ABBREVIATION = re.compile(
    r"\b(?:[A-Za-z]|[IVX]{2,4}|Item \d{1,2}[A-C]?|Inc|Corp|Co|Ltd|Mrs?|Ms|Dr|Jr|Sr|St|Nos?|vs|Messrs|Jan|Feb|Aug"
    r"|Mar|Apr|Jun|Jul|Sept?|Oct|Nov|Dec|[Aa]pprox)\.$"
)
_INVISIBLE = re.compile("[\u200b\u200c\u200d\u2060\ufeff\xad\x00-\x08\x0e-\x1b]")
_MINOR_WORDS = frozenset(
    "a about an and as at by for from in into of on or our over per that the to under upon versus vs. with".split()  # noqa: SIM905
)


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list entry or table row."""

    text: str
    emphasis: int = 0  # BOLD, ITALIC and UNDERLINE, as the block opens
    lead: int = 0  # how many characters from the start are emphasised
    size: float = 0  # the opening font size in points; 0 if unknown
    is_row: bool = False  # made of several table cells
    is_tabular: bool = False  # part of a table of numbers
    follows_line: bool = False  # only a line break lies between it and the block before
    starts_page: bool = False
    is_furniture: bool = False  # a page number, running header or footer
    page: int | None = None  # the printed number of its page
    cyd_tags: frozenset[str] = NO_TAGS

    @property
    def words(self) -> int:
        return self.text.count(" ") + 1

    @property
    def is_emphasised(self) -> bool:
        """Whether all of it is, give or take a closing full stop."""
        return self.lead > 0 and self.lead >= len(self.text) - 1

    @property
    def is_prose(self) -> bool:
        return not self.is_tabular and not self.is_furniture and self.words >= 12 and not is_title_case(self.text)

    @property
    def looks_like_heading(self) -> bool:
        """Whether it is set as a heading. A risk factor's bold headline can be a long sentence."""
        text = self.text
        if self.is_tabular or len(text) > 600 or text[0] in BULLETS or not any(map(str.isalpha, text)):
            return False
        if self.is_emphasised:
            return not text.endswith(":") or self.words <= 12
        if self.words > 15 or text[-1] in ".,;" or text[0] in "-–—*":
            return False
        # Colour or size alone can set off a heading in sentence case.
        return is_title_case(text) or (text[0].isupper() and text[-1].isalpha() and (self.words <= 6 or self.size > 12))

    def after(self, offset: int) -> Block:
        """What is left once a heading that runs into it is cut off."""
        text = self.text[offset:].lstrip(" .:-–—")
        lead = max(self.lead - (len(self.text) - len(text)), 0)
        return replace(self, text=text, lead=lead, emphasis=self.emphasis if lead else 0, starts_page=False)


@dataclass(frozen=True)
class Span:
    """The blocks that answer one item, without its heading."""

    item: str
    title: str
    method: str
    blocks: list[Block]
    is_open: bool = False  # nothing surely marked its end, as when it runs to the end of the document


def tidy(text: str) -> str:
    """Text on one line, with single spaces and no invisible characters."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def ends_sentence(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith((".", "!", "?"))


def sentences(text: str) -> list[str]:
    """Split at sentence ends, but not after an initial or a common abbreviation."""
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if not _ABBREVIATION.search(text, max(end.start() - 9, 0), end.start() + 1):
            found.append(text[start : end.end() - 1])
            start = end.end()
    return [*found, text[start:]]


def is_title_case(text: str) -> bool:
    """Whether it is in capitals, or its main words open with one."""
    return not text[:1].islower() and not any(
        word[0].islower() and word not in _MINOR_WORDS for word in text[:300].split()
    )
