"""The cards of the instruments that count words: word lists, and text peers."""

import hashlib
from collections.abc import Iterator

from tapeline.disclosure.wording import counted, listed, sentences, stated
from tapeline.fingerprint import files_under
from tapeline.report.blocks import Block, Heading, Terms
from tapeline.report.cells import shown
from tapeline.settings.root import Settings
from tapeline.validation.exhibits import subject, with_interval
from tapeline.warehouse.store import Warehouse

SHOWN_WORDS = 5
LEAST_WORDS = 50
"""In a section whose tone is compared with another list's."""

# tone_categories keeps only each section's commonest words, so the shares are floors.
_COMMONEST = f"""
    WITH entries AS (
        SELECT category, unnest(string_split(top_words, ', ')) AS entry FROM tone_categories
        WHERE dictionary = $name AND category IN ('positive', 'negative')),
    words AS (
        SELECT category, split_part(entry, ' ', 1) AS word, sum(split_part(entry, ' ', -1)::BIGINT) AS count
        FROM entries GROUP BY category, word
        QUALIFY row_number() OVER (PARTITION BY category ORDER BY count DESC, word) <= {SHOWN_WORDS}),
    totals AS (SELECT category, sum(count) AS total FROM tone_categories WHERE dictionary = $name GROUP BY ALL)
    SELECT category, list(word ORDER BY count DESC, word), floor(100 * sum(count) / total)::INTEGER
    FROM words JOIN totals USING (category) GROUP BY category, total ORDER BY category"""

_AGREEMENT = f"""
    SELECT other.dictionary, corr(own.tone, other.tone ORDER BY accession, item) AS correlation
    FROM tone AS own JOIN tone AS other USING (accession, item)
    WHERE own.dictionary = $name AND other.dictionary <> $name AND own.words >= {LEAST_WORDS}
    GROUP BY ALL HAVING isfinite(correlation) ORDER BY ALL"""


def word_list_cards(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    lists = warehouse.read("SELECT dictionary, category, entries FROM dictionaries ORDER BY ALL")
    for (name,), categories in lists.group_by("dictionary", maintain_order=True):
        yield Heading(f"Word list {name}")
        sizes = listed(f"{entries:,} {category}" for _, category, entries in categories.rows())
        yield Terms(list(_facts(warehouse, settings, name, sizes)))


def _facts(warehouse: Warehouse, settings: Settings, name: str, sizes: str) -> Iterator[tuple[str, str]]:
    stands_for = settings.disclosure.stands_for.get(name)
    yield "Stands for", stated(stands_for, "The authors have named nothing beyond the list's categories.")
    files = listed(
        f"{file.name} (SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()[:16]}…)"
        for path in settings.dictionaries[name]
        for file in files_under(path)
    )
    yield "Entries", f"{sizes}, from {files}."
    sections, filings = warehouse.read(
        "SELECT count(*), count(DISTINCT accession) FROM tone WHERE dictionary = $name", name=name
    ).row(0)
    yield (
        "Reads",
        f"{counted(sections, 'section')} of {counted(filings, 'filing')}, matching by {settings.tone.matching}, and "
        f"for the non-GAAP study by {settings.tone.non_gaap_matching}. Tone is positive less negative words, over the "
        "words counted. No model is involved.",
    )
    others = listed(f"{shown(r, '.2f')} with {other}" for other, r in warehouse.read(_AGREEMENT, name=name).rows())
    yield (
        "Validation",
        sentences(
            _against_gold(warehouse, name) or "Not validated: its scores have been compared with no gold set.",
            others and f"On sections of {LEAST_WORDS} words or more, its tone has a correlation of {others}.",
        ),
    )
    drivers = [
        f"At least {percent}% of its {category} matches are {listed(words)}."
        for category, words, percent in warehouse.read(_COMMONEST, name=name).rows()
    ]
    yield "Systematic error", sentences("A word counts whatever its sense, and even when it is negated.", *drivers)
    yield "Random error", "None: the same text always gets the same score."
    yield "Freeze", "Not recorded. The home keeps no account of other lists that were tried, or of when this was made."


def _against_gold(warehouse: Warehouse, name: str) -> str:
    rows = warehouse.read(
        "FROM word_list_metrics WHERE dictionary = $name AND metric <> 'confusion' ORDER BY class_name", name=name
    ).to_dicts()
    if not rows:
        return ""
    found = {(r["metric"], r["class_name"]): with_interval(r["value"], r["ci_low"], r["ci_high"]) for r in rows}
    whole = next(row for row in rows if row["metric"] == "kappa")
    return sentences(
        f"With the sign of its tone as the label of {subject(whole['rubric'], whole['dimension'])}: macro-F1 "
        f"{found['macro_f1', None]}, kappa {found['kappa', None]} against {whole['description']}, "
        f"n = {whole['units']:,}.",
        *(
            f"For {label}, precision is {found['precision', label]} and recall {recall}."
            for (metric, label), recall in found.items()
            if metric == "recall"
        ),
        "No pass mark applies to a word list.",
    )


def peers_card(warehouse: Warehouse) -> Iterator[Block]:
    issuer_years, issuers = warehouse.read("SELECT count(*), count(DISTINCT cik) FROM text_peers WHERE rank = 1").row(0)
    if not issuer_years:
        return
    yield Heading("Text peers")
    yield Terms(
        [
            ("Stands for", "How closely two issuers compete."),
            (
                "Reads",
                f"Item 1 for {counted(issuer_years, 'issuer-year')} of {counted(issuers, 'issuer')}, and takes the "
                "cosine of their TF-IDF vectors. No model is involved.",
            ),
            ("Validation", "Not validated: the peers have been compared with industry codes, and with no gold set."),
            ("Systematic error", "Shared stock wording counts as likeness, and only issuers in the sample are peers."),
            ("Look-ahead", "Weights and peers come from the whole fiscal year, so they are known only at its end."),
        ]
    )
