"""Blocks from plain text, as filings were typed until about 2001."""

import re
from dataclasses import replace

from tapeline.filings.blocks import LIST_MARKER, UNDERLINE, Block, ends_sentence, is_title_case, tidy

_PAGE = re.compile(r"<PAGE>[ \t]*+\d*+[ \t]*+$|<PAGE>|\f", re.I | re.M)
_SGML_TAG = re.compile(r"</?(?:TABLE|CAPTION|S|C|FN|F\d+|R|PRE|TEXT)>", re.I)
_RULE = re.compile(r"[-=_*\s]*")
_FIGURE = re.compile(r"(?: {3}|\t|\.{3} ?|\$ +)[$(-]*\d[\d,.]*[)%]*(?= {2}| \$|\t|\s*$)")
_STRUCTURE = re.compile(r"(?:items?\s*\d|part\s+[IV]+\b|signatures?\s*$)", re.I)
_CENTRED_NUMBER = re.compile(r"[ \t]{4,}-? ?\d{1,3} ?-?")
_FULL_LINE = 55  # typists wrapped at 65 to 80 columns, so a shorter line was ended on purpose


def text_blocks(text: str) -> list[Block]:
    """Split at blank lines, indents and rules, and unwrap the lines in between."""
    blocks: list[Block] = []
    for number, page in enumerate(_PAGE.split(text)):
        first = len(blocks)
        lines = [line.removeprefix("- -").rstrip() for line in _SGML_TAG.sub("", page).splitlines()]
        for chunk in _chunks(lines):
            blocks += _chunk_blocks(chunk)
        if number and len(blocks) > first:
            blocks[first].starts_page = True
    return blocks


def _chunks(lines: list[str]) -> list[list[str]]:
    chunks: list[list[str]] = [[]]
    for line in lines:
        if line:
            chunks[-1].append(line)
        elif chunks[-1]:
            chunks.append([])
    return chunks


def _chunk_blocks(lines: list[str]) -> list[Block]:
    figures = [len(line) < 200 and _FIGURE.search(line.lstrip()) is not None for line in lines]
    is_table = 3 * sum(figures) >= len(lines)
    groups: list[list[str]] = []
    styles: list[Block] = []
    previous = ""
    for line, has_figures in zip(lines, figures, strict=True):
        if _RULE.fullmatch(line):
            if previous and len(groups[-1]) <= 2 and not is_table:
                styles[-1].emphasis = UNDERLINE
            previous = ""
            continue
        if not previous or is_table or _starts_block(previous, line):
            groups.append([])
            styles.append(Block("", is_tabular=is_table, is_row=has_figures, follows_line=len(styles) > 0))
        groups[-1].append(line)
        previous = line
    blocks = []
    for group, style in zip(groups, styles, strict=True):
        # A hyphen that ends a line is the author's own: "long-" / "term".
        if text := tidy(re.sub(r"(?<=[a-z]-)\n\s*(?!and |or |to )(?=[a-z])", "", "\n".join(group))):
            blocks.append(replace(style, text=text, lead=len(text) if style.emphasis and len(text) < 200 else 0))
    return blocks


def _starts_block(previous: str, line: str) -> bool:
    before, text = previous.strip(), line.strip()
    is_closed = ends_sentence(before) or before.endswith(":")
    if len(before) > 200:  # text saved with one paragraph to a line
        return True
    if _CENTRED_NUMBER.fullmatch(line) or _CENTRED_NUMBER.fullmatch(previous):
        return True
    if _STRUCTURE.match(text):
        return is_closed or len(before) < _FULL_LINE or is_title_case(before)
    if len(before) < 100 and is_title_case(before) and not text[0].islower():
        is_heading = before.isupper() or len(before) < _FULL_LINE or _STRUCTURE.match(before)
        if is_heading and not (before.isupper() and text.isupper() and not _STRUCTURE.match(before)):
            return True
    if LIST_MARKER.match(text) and (is_closed or before.endswith((";", "; and", "; or"))):
        return True
    indent = len(line) - len(line.lstrip()) - (len(previous) - len(previous.lstrip()))
    return is_closed and not text[0].islower() and (indent > 0 or len(before) + len(text.split()[0]) < _FULL_LINE)
