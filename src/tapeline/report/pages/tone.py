"""Dictionary tone, the words that drove it, and the part of it that comes from non-GAAP sentences."""

from collections.abc import Iterator

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Listing, Notice, Page, Row, Text, limits
from tapeline.report.charts import INK, dot_height, dot_plot
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

SHOWN_SECTIONS = 6
FEW_WORDS = 50
FILER = "coalesce(company, accession) AS company, form, filing_date"
FILING = (
    Col("Company", "company", is_text=True, filing="accession"),
    Col("Form", "form", is_text=True),
    Col("Filed", "filing_date"),
)
LIST = Col("Word list", "dictionary", is_text=True)
COUNTED = {
    "stems": "Words match by their stems, and stop words are not counted, as in the R package SentimentAnalysis.",
    "words": "Words match whole, and every word is counted.",
}


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    from tapeline.tone.scoring import main_dictionary

    lists = warehouse.read("FROM dictionaries ORDER BY dictionary, category")
    main = main_dictionary(settings.dictionaries, lists)
    if lists.is_empty():
        if len(warehouse.read("FROM non_gaap_filings LIMIT 1")):
            yield Notice("No tone is measured: the settings name no word list under [dictionaries].")
    else:
        yield Heading("Method")
        yield Text(f"Tone is positive less negative words, over the words counted. {COUNTED[settings.tone.matching]}")
        columns = [
            LIST,
            Col("Category", "category", is_text=True),
            Col("Entries", "entries", ","),
            Col("Cannot match", lambda row: f"{len(row['unmatchable']):,}"),
            Col("Such as", lambda row: ", ".join(row["unmatchable"][:4]), is_text=True),
        ]
        notes = "No text can match a phrase or a hyphenated word, nor, by stems, a stop word or a very short one."
        yield DataTable("dictionaries", "The word lists", lists, columns, notes)
    if main:
        yield from _sections(warehouse, main)
    yield from _non_gaap(warehouse, main, COUNTED[settings.tone.non_gaap_matching])
    if lists.height:
        scored, short = warehouse.read(
            f"SELECT count(*), count(*) FILTER (words < {FEW_WORDS}) FROM tone WHERE dictionary = $main", main=main
        ).row(0)
        compared = warehouse.read("SELECT DISTINCT dictionary FROM word_list_metrics ORDER BY ALL")["dictionary"]
        unmatchable = int(lists["unmatchable"].list.len().sum())
        yield from limits(
            "A word list counts words, and is blind to negation and context.",
            f"Compared with a gold set, on the measurement cards: {', '.join(compared)}."
            if len(compared)
            else "No gold set has checked these scores.",
            short and f"Of {scored:,} sections, {short:,} have under {FEW_WORDS} words, where one moves the tone far.",
            unmatchable and f"Of the lists' {lists['entries'].sum():,} entries, {unmatchable:,} can match no text.",
            "Non-GAAP sentences are found by the names of their measures, so one under another name is missed.",
        )


def _scored(row: Row) -> Listing:
    query = """
        SELECT accession, words, tone FROM tone JOIN filings USING (accession)
        WHERE tone IS NOT NULL AND form_family = $form_family AND item = $item AND dictionary = $dictionary"""
    values = {name: row[name] for name in ("form_family", "item", "dictionary")}
    title = "Tone of {form_family}, item {item}, by {dictionary}".format_map(values)
    return Listing(title, query, values, [Col("Words", "words", ","), Col("Tone", "tone", ".2%")])


def _left_out(row: Row) -> Listing:
    return Listing(f"Left out: {row['reason']}", "FROM non_gaap_exclusions WHERE reason = $why", {"why": row["reason"]})


def _using(row: Row) -> Listing:
    query = """
        SELECT accession, count(*) AS sentences FROM non_gaap_sentences WHERE list_contains(measures, $measure)
        GROUP BY accession"""
    title = f"Reports that use {row['measure']}"
    return Listing(title, query, {"measure": row["measure"]}, [Col("Sentences", "sentences", ",")])


def _sections(warehouse: Warehouse, main: str) -> Iterator[Block]:
    means = warehouse.read("""
        SELECT form_family, item, dictionary, count(*) AS sections, avg(tone ORDER BY tone) AS mean,
            stddev(tone ORDER BY tone) AS sd
        FROM tone JOIN filings USING (accession) WHERE tone IS NOT NULL GROUP BY form_family, item, dictionary
        ORDER BY form_family, item, dictionary""")
    largest = warehouse.read(
        f"""
        SELECT form_family, item FROM tone JOIN filings USING (accession) WHERE dictionary = $main GROUP BY ALL
        ORDER BY sum(words) DESC, form_family, item LIMIT {SHOWN_SECTIONS}""",
        main=main,
    )
    if means.is_empty():
        yield Notice("No tone is measured: no filing has text in the sections to be scored.")
        return
    sections, filings, documents = warehouse.read(
        """SELECT count(*), count(DISTINCT accession), (SELECT count(document_sha256) FROM filings)
           FROM tone WHERE dictionary = $main AND tone IS NOT NULL""",
        main=main,
    ).row(0)
    yield Heading("Sample")
    yield Text(
        f"{sections:,} sections have a tone, in {filings:,} of the {documents:,} filings with a document."
        + f" The other {documents - filings:,} have no words in the sections that are scored." * (documents > filings)
    )
    yield Heading("Tone by section")
    means = means.join(largest, on=["form_family", "item"], how="semi", maintain_order="left")
    place = means["form_family"] + ", item " + means["item"]
    points = means.select(place=place, series="dictionary", value=100 * means["mean"])
    yield Chart(
        "tone_by_section",
        "Mean tone by section and word list",
        lambda figure: dot_plot(figure, points, "Mean tone, %").axvline(0, color=INK, linewidth=0.5),
        "The sections that hold most of the text. Each word list has its own level, so compare sections within a list.",
        dot_height(largest.height),
    )
    yield DataTable(
        "tone_by_section",
        "Tone of the sections that hold most of the text",
        means,
        [
            Col("Section", lambda row: f"{row['form_family']}, item {row['item']}", is_text=True),
            LIST,
            Col("Sections", "sections", ",", listing=_scored),
            Col("Mean tone", "mean", ".2%"),
            Col("SD", "sd", ".2%"),
        ],
        "Tone is positive less negative words, over the words counted. The warehouse's table tone has every section.",
    )
    ends = warehouse.read(
        f"""
        WITH ranked AS (
            SELECT *, row_number() OVER (ORDER BY tone, accession, item) AS place, count(*) OVER () AS sections
            FROM tone WHERE dictionary = $main AND words >= {FEW_WORDS})
        SELECT accession, {FILER}, item, tone,
            any_value(top_words) FILTER (category = 'positive') AS positive_words,
            any_value(top_words) FILTER (category = 'negative') AS negative_words
        FROM ranked JOIN filings USING (accession) LEFT JOIN tone_categories USING (accession, item, dictionary)
        WHERE place <= 3 OR place > sections - 3 GROUP BY ALL ORDER BY tone, accession, item""",
        main=main,
    )
    columns = [
        *FILING,
        Col("Item", "item", is_text=True),
        Col("Tone", "tone", ".1%"),
        Col("Positive words", "positive_words", is_text=True),
        Col("Negative words", "negative_words", is_text=True),
    ]
    notes = (
        f"By {main}, among sections of {FEW_WORDS} counted words or more. tone_categories has every section's words."
    )
    if len(ends):
        yield DataTable("tone_extremes", "What drove the lowest and highest scores", ends, columns, notes)


def _non_gaap(warehouse: Warehouse, main: str | None, counted: str) -> Iterator[Block]:
    read, using, sentences = warehouse.read("""
        SELECT count(*), count(*) FILTER (sentences > 0), coalesce(sum(sentences), 0)::BIGINT
        FROM non_gaap_filings""").row(0)
    missed = warehouse.read("""
        SELECT reason, count(*) AS filings
        FROM non_gaap_exclusions GROUP BY reason ORDER BY filings DESC, reason""")
    if not (reports := read + int(missed["filings"].sum())):
        return
    yield Heading("Non-GAAP sentences")
    yield Text(
        f"MD&A was found in {read:,} of the {reports:,} 10-Ks and 10-Qs with a document. In {using:,} of them, it or "
        f"the market-risk section carries a non-GAAP measure, in {sentences:,} sentences, headings and table rows."
    )
    if len(missed):
        columns = [
            Col("Reason", "reason", is_text=True),
            Col("Filings", "filings", ",", listing=_left_out, total=True),
        ]
        notes = f"With the {read:,} that were read, these make up the {reports:,} 10-Ks and 10-Qs with a document."
        yield DataTable("non_gaap_exclusions", "The reports that are left out", missed, columns, notes)
    if not using:
        return
    measures = warehouse.read("""
        SELECT measure, count(DISTINCT accession) AS filings, count(*) AS sentences
        FROM (SELECT accession, unnest(measures) AS measure FROM non_gaap_sentences)
        GROUP BY measure ORDER BY filings DESC, measure""")
    columns = [
        Col("Measure", "measure", is_text=True),
        Col("Filings", "filings", ",", listing=_using),
        Col("Sentences", "sentences", ","),
    ]
    yield DataTable("non_gaap_measures", "The measures found", measures, columns, "A sentence can carry several.")
    if not main:
        return
    changes = warehouse.read("""
        SELECT dictionary, count(*) AS filings, avg(tone_as_filed ORDER BY accession) AS as_filed,
            1e4 * avg(tone_change ORDER BY accession) AS mean_change_bp, 1e4 * median(tone_change) AS median_change_bp,
            avg((tone_change > 0)::INTEGER) AS lifted
        FROM non_gaap_tone WHERE words_removed > 0 AND tone_change IS NOT NULL
        GROUP BY dictionary ORDER BY dictionary""")
    columns = [
        LIST,
        Col("Filings", "filings", ","),
        Col("Tone as filed", "as_filed", ".2%"),
        Col("Mean change, bp", "mean_change_bp", ".1f"),
        Col("Median change, bp", "median_change_bp", ".1f"),
        Col("Share lifted", "lifted", ".0%"),
    ]
    notes = (
        "Filings with at least one such sentence. The change is the tone as filed less the tone without them, in "
        f"hundredths of a percentage point (bp): above zero, they lift the tone. {counted}"
    )
    yield DataTable("non_gaap_changes", "What non-GAAP sentences do to tone", changes, columns, notes)
    largest = warehouse.read(
        f"""
        SELECT accession, {FILER}, 1e4 * tone_change AS change_bp, count(*) AS sentences,
            arg_min(text, (abs(len(text) - 200), item, position)) AS example
        FROM non_gaap_tone JOIN filings USING (accession) JOIN non_gaap_sentences USING (accession)
        WHERE dictionary = $main AND tone_change IS NOT NULL
        GROUP BY accession, company, form, filing_date, tone_change
        ORDER BY abs(tone_change) DESC, accession LIMIT 5""",
        main=main,
    )
    columns = [
        *FILING,
        Col("Change, bp", "change_bp", ".1f"),
        Col("Removed", "sentences", ","),
        Col("One of them", "example", is_text=True),
    ]
    notes = f"By {main}. The warehouse's table non_gaap_sentences keeps every removed sentence."
    yield DataTable("non_gaap_largest", "The largest changes", largest, columns, notes)


READS = [
    "dictionaries",
    "tone",
    "tone_categories",
    "word_list_metrics",
    "non_gaap_filings",
    "non_gaap_exclusions",
    "non_gaap_sentences",
    "non_gaap_tone",
    "filings",
]
QUESTION = "How positive is the wording of each section, and how much of that comes from non-GAAP sentences?"
PAGE = Page("tone", "Tone", 60, READS, blocks, QUESTION)
