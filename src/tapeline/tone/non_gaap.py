"""The sentences that carry a non-GAAP measure, and the change in tone without them (Taylor and Keselj 2020)."""

import re
from collections.abc import Sequence

import polars as pl

from tapeline.filings.blocks import sentences
from tapeline.tone.scoring import Lexicon, tone_of

# ASCII word boundaries keep the search on the regex engine's fast path.
_START = r"(?-u:\b{start-half})"
_END = r"[0-9]?(?-u:\b{end-half})"  # a footnote's number often touches the measure
_GAP = r"[\s\-‐‑‒–—]*"
_RECAST = "(?:adjusted|revised)"
_DILUTED = "(?:(?:basic|diluted) )?"
_INTEREST, _TAXES, _AND = "(?:net )?interest(?: expense)?", "(?:income )?tax(?:es)?", ",? (?:and |& )?"
_BEFORE_TAXES = rf"earnings (?:\(loss\) )?before (?:{_INTEREST}{_AND}{_TAXES}|{_TAXES}{_AND}{_INTEREST})"

# The paper's list. A space stands for any space or hyphen. Short acronyms match in capitals only.
MEASURES = {
    "revised net income": rf"{_RECAST} net \(?(?:income|earnings|loss)",
    "EBIT, EBITDA or EBITDAR": rf"ebit(?:a| da[rx]?)?|{_BEFORE_TAXES}",
    "adjusted earnings per share": rf"{_RECAST} {_DILUTED}(?:eps|(?:net )?(?:earnings|income|loss|\(loss\)| )+ per "
    rf"{_DILUTED}(?:common )?share)",
    "free cash flow": r"free cash flows?|(?-i:U?FCF)",
    "core earnings": r"core earnings",
    "funds from operations": r"funds from operations|(?-i:A?FFO)",
    "unbilled revenue": r"unbilled revenues?",
    "return on capital employed": r"return on (?:average )?capital employed|(?-i:ROA?CE)",
    "non-GAAP": r"non (?:u\.?s\.? )?gaap",
    "reconciliation": r"reconciliations?",
}

# An abbreviation can also end a sentence, which shows when a word that only opens sentences follows it.
_ENDS_AFTER_ALL = re.compile(
    r"(?:(?<=\bInc\.)|(?<=\bLtd\.)|(?<=\bCorp\.)|(?<=\bCo\.)|(?<=\b[A-Z]\.[A-Z]\.)) "
    r"(?=(?:The|These|This|We|Our|Its?|In|As|For|During|However|Management|Adjusted)\b)"
)


def split_sentences(line: str) -> list[str]:
    return [part for sentence in sentences(line) for part in _ENDS_AFTER_ALL.split(sentence)]


def without_overlap(sections: pl.DataFrame) -> pl.DataFrame:
    """Leave out of market risk the lines that it shares with MD&A, so that none counts twice.

    The frame has accession, item, method and text. Only a section that was found by a pointer can lie inside another.
    """
    is_risk, lines = pl.col("item").is_in(["7A", "I-3"]), pl.col("text").str.split("\n")
    is_inside = is_risk & pl.col("method").str.contains("^(?:index|exhibit_13)")
    inside = sections.filter(is_inside)
    discussion = sections.filter(~is_risk).join(inside, on="accession", how="semi")
    own = (
        inside.with_columns(lines)
        .explode("text")
        .join(
            discussion.with_columns(lines).explode("text"), on=["accession", "text"], how="anti", maintain_order="left"
        )
        .group_by(pl.exclude("text"), maintain_order=True)
        .agg(pl.col("text").str.join("\n"))
    )
    return pl.concat([sections.remove(is_inside), own], how="diagonal")


def non_gaap_sentences(texts: pl.Series, more_measures: Sequence[str] = ()) -> pl.DataFrame:
    """text (its position), position, sentence and measures. A heading or a row of a table counts as a sentence."""
    own = {name: " ".join(map(pl.escape_regex, re.split(r"[\s-]+", name.strip()))) for name in more_measures}
    patterns = {name: f"(?i){_START}(?:{form.replace(' ', _GAP)}){_END}" for name, form in (MEASURES | own).items()}
    sentence = pl.col("sentence")
    lines = texts.to_frame("sentence").with_row_index("text").with_columns(sentence.str.split("\n")).explode("sentence")
    lines = lines.filter(sentence.str.contains("|".join(f"(?:{pattern})" for pattern in patterns.values())))
    split = pl.Series([split_sentences(line) for line in lines["sentence"]], dtype=pl.List(pl.String))
    named = (pl.when(sentence.str.contains(pattern)).then(pl.lit(name)) for name, pattern in patterns.items())
    return (
        lines.with_columns(sentence=split)
        .explode("sentence")
        .with_columns(measures=pl.concat_list(named).list.drop_nulls())
        .filter(pl.col("measures").list.len() > 0)
        .with_columns(position=pl.int_range(pl.len()).over("text"))
    )


def tone_changes(sections: pl.DataFrame, removed: pl.DataFrame, lexicon: Lexicon) -> pl.DataFrame:
    """Each filing's tone as filed, without the removed sentences, and the first less the second.

    Both frames have accession and text. Counts add up over sentences, so what is left is never scored again.
    """
    counts = ("words", "positive", "negative")
    parts = pl.concat(
        rows.select("accession", body="text", is_removed=rows is removed) for rows in (sections, removed)
    ).with_row_index("text")
    scores = lexicon.score(parts["body"]).scores.join(parts.drop("body"), on="text")
    totals = scores.group_by("accession", "dictionary").agg(
        pl.col(counts).filter(~pl.col("is_removed")).sum(),
        pl.col(counts).filter("is_removed").sum().name.suffix("_removed"),
        has_tone=pl.col("tone").is_not_null().any(),
    )
    return (
        totals.filter("has_tone")
        .with_columns((pl.col(name) - pl.col(f"{name}_removed")).alias(f"{name}_left") for name in counts)
        .with_columns(tone_as_filed=tone_of(), tone_without=tone_of("positive_left", "negative_left", "words_left"))
        .with_columns(tone_change=pl.col("tone_as_filed") - pl.col("tone_without"))
    )


def changes_of_texts(texts: pl.Series, lexicon: Lexicon, more_measures: Sequence[str] = ()) -> pl.DataFrame:
    """A row per text (its position) and word list, with the sentences removed and the tones of `tone_changes`."""
    given = texts.to_frame("text").with_row_index("accession")
    removed = non_gaap_sentences(texts, more_measures).select(accession="text", text="sentence")
    return (
        given.select("accession")
        .join(lexicon.entries.select("dictionary").unique(), how="cross")
        .join(tone_changes(given, removed, lexicon), on=["accession", "dictionary"], how="left")
        .join(removed.group_by("accession").len("sentences"), on="accession", how="left")
        .rename({"accession": "text"})
        .select("text", "dictionary", pl.col("sentences").fill_null(0), "tone_as_filed", "tone_without", "tone_change")
        .sort("text", "dictionary")
    )
