"""Text from users and models stays text in the appendix, as a real Markdown parser reads it."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tapeline.disclosure.findings import kappa_band
from tapeline.disclosure.markdown import paragraphs
from tapeline.report.blocks import Col, DataTable, Heading, Terms, Text, Verbatim

PIECES = [
    "<script>",
    "`",
    "```",
    "*",
    "_",
    "[a](b)",
    "![a](b)",
    "[a]: b",
    "|",
    "\\",
    "&amp;",
    "# ",
    "~~",
    "\n",
    " ",
    "x",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def parsed(block):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse("\n\n".join(paragraphs(block)))


@given(HOSTILE)
def test_text_stays_text(text):
    text = f"a {text}".strip()
    table = DataTable("t", "T", pl.DataFrame({"c": [text]}), [Col("C", "c", is_text=True)])
    for block, before in ((Text(text), ""), (Heading(text), ""), (Terms([("T", text)]), "T. "), (table, "TC")):
        tokens = [child for token in parsed(block) for child in token.children or ()]
        assert {token.type for token in tokens} <= {"text", "strong_open", "strong_close"}
        assert "".join(token.content for token in tokens) == before + " ".join(text.split())


@given(HOSTILE)
def test_a_prompt_is_kept_character_for_character(text):
    [fence] = [token for token in parsed(Verbatim("Prompt", f"{text}\n")) if token.type == "fence"]
    assert fence.content == f"{text}\n"


def test_figures_and_names_are_left_readable():
    [line] = paragraphs(Text("executive_change by gemini/flash@high: 0.90 [0.88, 0.92]"))
    assert line == "executive_change by gemini/flash@high: 0.90 [0.88, 0.92]"


@pytest.mark.parametrize(
    ("kappa", "band"),
    [(-0.1, "poor"), (0.2, "slight"), (0.6, "moderate"), (0.804, "substantial"), (1, "almost perfect")],
)
def test_landis_and_kochs_bands(kappa, band):
    assert kappa_band(kappa) == band
