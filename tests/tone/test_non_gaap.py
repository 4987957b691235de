import polars as pl
import pytest

from projects import command, make_project, query, submission, update
from shared_data import needs_data
from tapeline.tone.non_gaap import non_gaap_sentences, split_sentences, without_overlap
from tapeline.tone.scoring import Lexicon

PLAIN = "Sales in the U.S. fell to $1.5 million after a loss at Acme, Inc. and the adoption of ASU No. 2016-02."
LIFT = "Adjusted EBITDA of Acme, Inc. showed a gain of $1.5 million in the U.S. Virgin Islands under Order No. 7."
SETTINGS = '[inputs]\nfilings = "filings"\n[dictionaries]\nown = "own.csv"\n'
WORDS = "category,word\npositive,gain\nnegative,loss\n"


def found(text, more=()):
    return non_gaap_sentences(pl.Series([text]), more)["sentence"].to_list()


def test_sentences_survive_abbreviations_and_amounts():
    assert split_sentences(f"{PLAIN} {LIFT} {PLAIN}") == [PLAIN, LIFT, PLAIN]
    assert found(f"{PLAIN} {LIFT} {PLAIN}") == [LIFT]


def test_an_abbreviation_can_end_a_sentence():
    assert found("We bought Acme, Inc. Our EBITDA rose in the U.S. The rest fell.") == ["Our EBITDA rose in the U.S."]


@pytest.mark.parametrize(
    "measure",
    [
        *("Revised Net Income", "adjusted net loss", "EBIT", "Adjusted Ebitda", "EBITDAR", "EBITDA’s", "(EBITDAX)"),
        *("earnings before interest and taxes", "Earnings Before Interest, Taxes, Depreciation and Amortization"),
        *("adjusted EPS", "adjusted diluted earnings per share", "Adjusted earnings (loss) per diluted share"),
        *("unlevered free cash flow", "debt-free cash flows", "free-cash-flow", "FCF", "core earnings", "AFFO"),
        *("Funds From Operations", "unbilled revenues", "ROCE", "return on average capital employed"),
        *("non-GAAP", "Non‑GAAP", "non GAAP", "non-U.S. GAAP", "reconciliation"),
        *("EBITDA1", "adjusted net (loss) income", "earnings before income taxes, interest and depreciation"),
    ],
)
def test_each_measure_and_variant_is_found(measure):
    assert found(f"Sales rose. We report {measure} here. Costs fell.") == [f"We report {measure} here."]


@pytest.mark.parametrize("words", ["debit cards", "our efforts", "proceeds", "GAAP net income", "earnings per share"])
def test_look_alikes_are_not(words):
    assert found(f"We report {words} here.") == []


def test_table_rows_stand_alone_and_own_phrases_are_plain_text():
    assert found("Revenue 10 12\n\nEBITDA 3 4\n\nTax 1 1") == ["EBITDA 3 4"]
    assert found("Organic-growth (net) rose. Sales rose.", ["organic growth (net)"]) == ["Organic-growth (net) rose."]


def test_market_risk_that_lies_inside_the_discussion_counts_once():
    rows = [
        ("whole", "7", "index", f"{PLAIN}\n\n{LIFT}"),
        ("whole", "7A", "index", LIFT),
        ("part", "7", "exhibit_13", LIFT),
        ("part", "7A", "exhibit_13_pages", f"{LIFT}\nRates rose.\n{PLAIN}"),
        ("said twice", "I-2", "heading", LIFT),
        ("said twice", "I-3", "heading", LIFT),
    ]
    left = without_overlap(pl.DataFrame(rows, ["accession", "item", "method", "text"], orient="row"))
    risks = left.filter(pl.col("item").is_in(["7A", "I-3"])).select("accession", "text")
    assert len(left) == 5 and dict(risks.rows()) == {"part": f"Rates rose.\n{PLAIN}", "said twice": LIFT}


def annual(number, text):
    body = f"<p><b>Item 7. Management's Discussion and Analysis</b></p><p>{text}</p>"
    body += "<p><b>Item 8. Financial Statements</b></p>"
    return {f"filings/{number}.txt": submission(f"0000000001-24-00000{number}", form="10-K", body=body)}


def test_the_change_is_that_of_scoring_the_text_again_and_only_new_filings_are_read(tmp_path, monkeypatch):
    files = {"own.csv": WORDS} | annual(1, f"{PLAIN} {LIFT} {PLAIN}") | annual(2, f"{PLAIN} {PLAIN}")
    project = make_project(tmp_path, SETTINGS, files)
    update(project, "non_gaap_tone", "tone")
    whole, rest = (
        Lexicon.read({"own": tmp_path / "own.csv"}, "stems").score([f"{PLAIN} {LIFT} {PLAIN}", PLAIN]).scores["tone"]
    )
    changes = query(project.home, "SELECT tone_change FROM non_gaap_tone ORDER BY accession")["tone_change"]
    assert changes.to_list() == pytest.approx([whole - rest, 0]) and whole > rest
    assert query(project.home, "SELECT text FROM non_gaap_sentences").item() == LIFT

    scored, score = [], Lexicon.score
    monkeypatch.setattr(Lexicon, "score", lambda self, texts: scored.extend(texts) or score(self, texts))
    (tmp_path / "filings" / "1.txt").unlink()
    update(make_project(tmp_path, SETTINGS, annual(3, f"{PLAIN} A gain. {PLAIN}")), "non_gaap_tone", "tone")
    assert set(scored) == {f"{PLAIN} A gain. {PLAIN}"}
    assert query(project.home, "FROM non_gaap_sentences").is_empty()

    update(make_project(tmp_path, SETTINGS, {"own.csv": "category,word\npositive,loss\n"}), "tone")
    assert query(project.home, "SELECT top_words FROM tone_categories").rows() == [("loss 2",)] * 2
    assert query(project.home, "SELECT positive, negative FROM tone").rows() == [(2, 0)] * 2


def test_each_report_without_a_discussion_has_its_reason(tmp_path):
    pointer = "The information is incorporated by reference to pages 6 through 40 of the Annual Report to Stockholders."
    files = (
        {"own.csv": WORDS} | annual(1, f"{PLAIN} {LIFT} {PLAIN}") | annual(2, pointer) | annual(3, "Not applicable.")
    )
    for number, form in enumerate(["10-K/A", "10-Q", "8-K"], 4):
        files[f"filings/{number}.txt"] = submission(f"0000000001-24-00000{number}", form=form, body=f"<p>{PLAIN}</p>")
    project = make_project(tmp_path, SETTINGS, files)
    update(project, "non_gaap_exclusions")
    reasons = query(project.home, "FROM non_gaap_exclusions ORDER BY accession")["reason"]
    expected = ["MD&A only points", "the filer omits", "an amendment", "no MD&A was found"]
    assert all(reason.startswith(start) for reason, start in zip(reasons, expected, strict=True))


@pytest.mark.slow
@needs_data
def test_the_real_study_has_changes_for_its_10ks_and_10qs(real_home):
    rows = query(real_home, "FROM non_gaap_tone JOIN filings USING (accession)")
    assert set(rows["dictionary"]) == {"lm", "gi", "henry", "qdap"} and rows["accession"].n_unique() > 100
    assert set(rows.filter(pl.col("tone_change") != 0)["form_family"]) == {"10-K", "10-Q"}
    assert (rows.filter(words_removed=0)["tone_change"] == 0).all()


def test_the_command_gives_the_change_for_any_text(tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\na,Sales fell. Adjusted EBITDA improved.\nb,Sales improved.\nc,\n")
    (tmp_path / "list.csv").write_text("word,category\nimproved,positive\nfell,negative\n")
    done = command("tone", "texts.csv", "-d", "list.csv", "--non-gaap", cwd=tmp_path)
    assert done.stdout.splitlines() == [
        "id,dictionary,sentences,tone_as_filed,tone_without,tone_change",
        "a,list,1,0.0,-0.5,0.5",
        "b,list,0,0.5,0.5,0.0",
        "c,list,0,,,",
    ]
