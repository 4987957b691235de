"""Blocks from HTML, in one pass in document order. Only block elements end a block, so inline tags split no word."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tapeline.filings.blocks import BOLD, ITALIC, NO_TAGS, UNDERLINE, Block, tidy
from tapeline.filings.cyd import read_cyd
from tapeline.filings.html_tables import FIGURE, Cell, mark_numeric, row_blocks
from tapeline.filings.source import MAX_NESTING, UnusableFiling
from tapeline.filings.text_blocks import text_blocks

_INLINE, _BLOCK, _CELL, _ROW, _TABLE, _BREAK, _RULE, _PRE, _HIDDEN = range(9)
_ROLES = {
    **dict.fromkeys(("div", "p", "li", "ul", "ol", "dl", "dt", "dd", "center", "blockquote", "caption"), _BLOCK),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "header", "footer", "address"), _BLOCK),
    **dict.fromkeys(("script", "style", "title", "head", "ix:header", "-comment", "colgroup", "img"), _HIDDEN),
    "td": _CELL,
    "th": _CELL,
    "tr": _ROW,
    "table": _TABLE,
    "br": _BREAK,
    "hr": _RULE,
    "page": _RULE,
    "pre": _PRE,
}
_EMPHASIS = {
    **dict.fromkeys(("b", "strong", "h1", "h2", "h3", "h4", "h5", "h6"), BOLD),
    "i": ITALIC,
    "em": ITALIC,
    "u": UNDERLINE,
}
# Inline XBRL is XHTML, where <div/> is complete. An HTML parser would leave it open, and <title/> would eat the file.
_NEEDS_CLOSING = re.compile(rb"<(div|span|a|p|b|i|u|font|title|script|style|ix:\w+)\b[^<>]*")
_FONT = re.compile(rb"<(/?)font\b([^<>]*)", re.I)
_OPEN_FONTS = 100
_CONTAINER = re.compile(rb"<(/?)(?:div|span|table|blockquote|center|section|[uod]l)\b", re.I)


class _Style(NamedTuple):
    emphasis_on: int = 0
    emphasis_off: int = 0
    size: float = 0
    role: int | None = None
    breaks_before: bool = False
    breaks_after: bool = False
    has_gap: bool = False  # set off from its neighbour by padding or a fixed width, in place of a space


_PLAIN = _Style()


def html_blocks(markup: bytes) -> tuple[list[Block], dict[str, bool]]:
    """The blocks of an HTML document, and its cyd flags."""
    markup = _without_piled_fonts(_with_end_tags(markup))
    _check_nesting(markup)
    tree = LexborHTMLParser(markup, encoding=True)
    cyd = read_cyd(markup, tree)
    return _Reader(cyd.text_blocks).read(tree.body), cyd.flags


def _with_end_tags(markup: bytes) -> bytes:
    """Write <div/> as <div></div>. Starting from each "/>" is several times faster than one pattern for all tags."""
    pieces: list[bytes] = []
    copied = previous = 0
    while (end := markup.find(b"/>", previous)) >= 0:
        start = markup.rfind(b"<", previous, end)
        previous = end + 2
        if start >= 0 and (tag := _NEEDS_CLOSING.fullmatch(markup, start, end)):
            pieces += (markup[copied:end], b"></%s>" % tag[1])
            copied = previous
    return b"".join([*pieces, markup[copied:]])


def _without_piled_fonts(markup: bytes) -> bytes:
    """Give <font> a name that means nothing to the parser, where many different ones are never closed.

    The parser opens each of them again in every later paragraph, so that 40 kB can take a gigabyte.
    """
    unclosed = sum(markup.count(b"<" + name) - markup.count(b"</" + name) for name in (b"font", b"FONT"))
    is_piled = unclosed > _OPEN_FONTS and len(set(_FONT.findall(markup))) > _OPEN_FONTS
    return _FONT.sub(rb"<\1plain-font\2", markup) if is_piled else markup


def _check_nesting(markup: bytes) -> None:
    """Refuse deep nesting before the parser meets it: its time grows with the square of the depth."""
    depth = 0
    for slash in _CONTAINER.findall(markup):
        if slash:
            depth -= depth > 0
        elif (depth := depth + 1) > MAX_NESTING:
            raise _too_deep()


def _too_deep() -> UnusableFiling:
    return UnusableFiling(f"past a limit: HTML elements nest over {MAX_NESTING:,} deep")


@lru_cache(maxsize=4096)
def _style(css: str) -> _Style:
    rules = {name.strip(): value.strip() for name, _, value in (rule.partition(":") for rule in css.lower().split(";"))}
    font = rules.get("font", "")
    on = off = 0
    for bit, value, pattern in (
        (BOLD, rules.get("font-weight", font), r"bold|\b[6-9]00\b"),
        (ITALIC, rules.get("font-style", font), "italic|oblique"),
        (UNDERLINE, rules.get("text-decoration", ""), "underline"),
    ):
        if re.search(pattern, value):
            on |= bit
        elif value:
            off |= bit
    size = re.search(r"(\d{1,3}(?:\.\d+)?)(pt|px)", rules.get("font-size", font))
    display = rules.get("display", "")
    gaps = " ".join(rules.get(name, "") for name in ("padding-left", "margin-left", "width", "min-width"))
    return _Style(
        on,
        off,
        float(size[1]) * (0.75 if size[2] == "px" else 1) if size else 0,
        _INLINE if display.startswith("inline") else {"none": _HIDDEN, "block": _BLOCK}.get(display),
        rules.get("page-break-before") == "always" or rules.get("break-before") == "page",
        rules.get("page-break-after") == "always" or rules.get("break-after") == "page",
        re.search(r"(?<![-\d.])(?:0*[1-9]\d+|[3-9]|0?\.\d+(?=in|em))", gaps) is not None,
    )


class _Reader:
    """Gathers text into blocks while it walks the tree. It keeps its own stack, as filings nest past Python's."""

    def __init__(self, tagged: dict[int, frozenset[str]]) -> None:
        self.tagged = tagged
        self.blocks: list[Block] = []
        self.pieces: list[str] = []  # the text of the block being read
        self.block: Block | None = None  # that block, once it has a visible character
        self.lead_pieces = 0
        self.rows: list[list[Cell]] = []  # the cells so far of each open row
        self.starts_page = self.follows_line = False

    def read(self, body: LexborNode | None) -> list[Block]:
        stack: list[tuple[LexborNode, int, _Style, int, int, float, frozenset[str]]] = []
        emphasis, size, tags = 0, 0.0, NO_TAGS
        pieces, tagged = self.pieces, self.tagged
        is_leading = False
        node = body.first_child if body else None
        while node is not None or stack:
            if node is None:
                node, role, style, first, emphasis, size, tags = stack.pop()
                if role or style.has_gap or style.breaks_after:
                    self.leave(role, style, first)
                node = node.next
                continue
            tag = node.tag
            if tag == "-text":
                text = node.text_content or ""
                pieces.append(text)
                if not text.isspace():
                    if self.block is None:
                        self.block, is_leading = Block("", emphasis, 0, size), True
                    if is_leading and emphasis:
                        self.lead_pieces = len(pieces)
                    elif len(text) > 2 or not self.lead_pieces:  # a heading's plain "." or "-" does not end it
                        is_leading = False
                    if tags:
                        self.block.cyd_tags |= tags
                node = node.next
                continue
            role = _ROLES.get(tag, _INLINE)  # type: ignore[arg-type]
            child = node.first_child
            if role == _HIDDEN or (role == _CELL and (child is None or self.take_figure(node))):
                node = node.next
                continue
            css = node.attrs.get("style")
            style = _style(css) if css else _PLAIN
            if style.role is not None and (role <= _BLOCK or style.role == _HIDDEN):
                role = style.role
            if (role or style.has_gap or style.breaks_before) and not self.enter(node, role, style):
                node = node.next
                continue
            if len(stack) > MAX_NESTING:
                raise _too_deep()
            stack.append((node, role, style, len(self.blocks), emphasis, size, tags))
            emphasis = (emphasis | _EMPHASIS.get(tag, 0)) & ~style.emphasis_off | style.emphasis_on  # type: ignore[arg-type]
            size = style.size or size
            if tag == "li":
                pieces.append("• ")
            elif tagged:
                tags = NO_TAGS if tag == "ix:exclude" else tags | tagged.get(node.mem_id, NO_TAGS)
            node = child
        self.end_block()
        return self.blocks

    def take_figure(self, cell: LexborNode) -> bool:
        """Read a cell that holds only a figure in one call. Most of a 10-K's elements are in such cells."""
        if not 0 < len(self.rows) < 8:
            return False
        text = cell.text()
        if len(text) > 40 or not FIGURE.fullmatch(text):
            return False
        if text := tidy(text):
            self.rows[-1].append(text)
        return True

    def enter(self, node: LexborNode, role: int, style: _Style) -> bool:
        """Open an element; False if there is nothing to read inside it."""
        if role == _HIDDEN:
            return False
        if role == _INLINE and not style.breaks_before:
            self.pieces.append(" ")
            return True
        had_text = self.end_block()
        self.follows_line = role == _BREAK and had_text
        if style.breaks_before or (role == _RULE and not self.rows) or (role in (_BREAK, _RULE) and style.breaks_after):
            self.starts_page = True
        if role == _ROW:
            self.rows.append([])
        elif role == _PRE:
            for page in node.css("page"):
                page.insert_before("\f")
            for block in text_blocks(node.text()):
                self.add(block)
        return role not in (_BREAK, _PRE)

    def leave(self, role: int, style: _Style, first: int) -> None:
        """Close an element whose blocks begin at `first`."""
        if role == _INLINE and not style.breaks_after:
            self.pieces.append(" ")
            return
        self.end_block()
        self.follows_line = False
        if role == _CELL and self.rows and len(self.blocks) > first:
            self.rows[-1].append(self.blocks[first:])
            del self.blocks[first:]
        elif role == _ROW:
            for block in row_blocks(self.rows.pop()):
                self.add(block)
        elif role == _TABLE:
            mark_numeric(self.blocks[first:])
        self.starts_page |= style.breaks_after

    def end_block(self) -> bool:
        block, pieces = self.block, self.pieces
        if block is not None and (text := tidy("".join(pieces))):
            block.text, block.follows_line = text, self.follows_line
            if self.lead_pieces:
                is_whole = self.lead_pieces == len(pieces)
                block.lead = len(text if is_whole else tidy("".join(pieces[: self.lead_pieces])))
            self.add(block)
        pieces.clear()
        self.block, self.lead_pieces = None, 0
        return block is not None

    def add(self, block: Block) -> None:
        if self.starts_page:
            block.starts_page, self.starts_page = True, False
        self.blocks.append(block)
