import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tapeline
from projects import command
from shared_data import DATA, needs_data
from tapeline.tone import scoring
from tapeline.tone.scoring import Lexicon

ENTRIES = [("a", "positive", "gain"), ("a", "negative", "loss"), ("a", "uncertainty", "may"), ("b", "negative", "gain")]


def lexicon(matching="stems", entries=ENTRIES):
    return Lexicon(pl.DataFrame(entries, schema=["dictionary", "category", "word"], orient="row"), matching)


@needs_data
def test_every_document_matches_the_r_package():
    expected = pl.read_parquet(DATA / "expected" / "tone_sentimentanalysis_r.parquet")
    lists = {name: DATA / "dictionaries" / f"{name}.csv" for name in ("GI", "HE", "LM", "QDAP")}
    tone = tapeline.score_tone(expected["text"], lists, "stems")
    for name in lists:
        ours = tone.scores.filter(dictionary=name)
        assert ours["words"].to_list() == expected["WordCount"].to_list()
        shares = {"Positivity": ours["positive"] / ours["words"], "Negativity": ours["negative"] / ours["words"]}
        for column, values in (shares | {"Sentiment": ours["tone"]}).items():
            assert values.to_numpy() == pytest.approx(expected[column + name].to_numpy(), abs=1e-12, nan_ok=True)
    unsure = tone.categories().filter(dictionary="LM", category="uncertainty")
    assert unsure["share"].to_list() == pytest.approx([share for share in expected["RatioUncertaintyLM"] if share > 0])


def test_stems_catch_inflections_and_words_do_not():
    text = ["A gain, a Gain; the losses may follow again in 2024."]
    assert lexicon("stems").score(text).scores.row(0) == (0, "a", 5, 2, 1, 0.2)
    assert lexicon("words").score(text).scores.row(0) == (0, "a", 10, 2, 0, 0.2)


def test_the_words_that_drove_a_score_are_shown_as_written():
    tone = lexicon().score(["Losses, losses and one loss."])
    assert tone.matches.select("word", "count").rows() == [("losses", 2), ("loss", 1)]
    assert tone.categories().select("top_words", "share").rows() == [("losses 2, loss 1", 0.75)]


def test_no_words_or_no_signs_give_no_tone_rather_than_a_neutral_one():
    assert lexicon().score(["", None, "of the 12"]).scores["tone"].to_list() == [None] * 6
    assert lexicon(entries=[("c", "climate", "flood")]).score(["floods came"]).scores["tone"].to_list() == [None]
    assert lexicon().score([]).scores.is_empty()


def test_entries_that_cannot_match_are_named():
    entries = [("a", "negative", word) for word in ("below", "cash burn", "loss", "write-off")]
    assert lexicon("stems", entries).summary()["unmatchable"].to_list() == [["below", "cash burn", "write-off"]]
    assert lexicon("words", entries).summary()["unmatchable"].to_list() == [["cash burn", "write-off"]]


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(["gain", "Losses,", "the", "“x”", "\n", "é"])).map(" ".join), max_size=4))
def test_a_score_does_not_depend_on_the_other_texts_or_the_batches(texts):
    alone = [row[1:] for text in texts for row in lexicon().score([text]).scores.rows()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scoring, "CHARACTERS_AT_ONCE", 30)
        assert lexicon().score(texts).scores.drop("text").rows() == alone


def test_the_command_scores_a_table(tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\nx,Gains beat a big loss; gain or loss\n")
    (tmp_path / "positive.txt").write_text("gain\n")
    (tmp_path / "negative.txt").write_text("loss\ncash burn\n")
    done = command("tone", "texts.csv", "-d", "own=positive.txt", "-d", "own=negative.txt", cwd=tmp_path)
    assert done.stdout == "id,dictionary,words,positive,negative,tone\nx,own,8,1,2,-0.125\n"
    assert "'cash burn'" in done.stderr
