"""A small rubric, texts whose labels can be learnt, and projects that hold them."""

import random

import polars as pl

from projects import make_project, submission, update

TOPICS = {"weather": ["storm", "flood", "drought"], "money": ["loan", "bond", "interest"]}
LEVELS = {"low": "slightly", "middle": "notably", "high": "severely"}
FILLER = [consonant + vowel + end for consonant in "bdgkmp" for vowel in "aeiou" for end in "lnr"]

RUBRIC = """
name = "risk"
title = "Risk | <b>paragraphs</b>"
unit = "paragraph"
sections = [{form = "8-K", items = ["8.01"]}]

[[dimensions]]
name = "topic"
question = "What is it about?"
labels = [
    {name = "weather", definition = "Weather.", examples = ["A storm, a flood or a drought."]},
    {name = "money", definition = "Money.", examples = ["A loan, a bond or interest."]},
]

[[dimensions]]
name = "level"
kind = "ordinal"
question = "How bad is it?"
labels = [
    {name = "low", definition = "Low.", examples = ["Slightly."]},
    {name = "middle", definition = "Middle.", examples = ["Notably."]},
    {name = "high", definition = "High.", examples = ["Severely."]},
]
"""
SETTINGS = '[labelling]\nrubrics = "risk.toml"\n'


def labelled(count, seed=0, per_issuer=6):
    """Random words, among which one gives the topic and one the level."""
    draw, rows = random.Random(seed), []
    for row in range(count):
        topic, level = draw.choice(list(TOPICS)), draw.choice(list(LEVELS))
        words = [*draw.choices(FILLER, k=draw.randint(18, 24)), *[draw.choice(TOPICS[topic]), LEVELS[level]] * 2]
        draw.shuffle(words)
        rows.append((" ".join(words).capitalize() + ".", 1 + row // per_issuer, topic, level))
    return pl.DataFrame(rows, schema=["text", "cik", "topic", "level"], orient="row")


def filings(texts):
    return {
        f"filings/{cik}.txt": submission(
            f"{cik:010d}-24-000001",
            cik=cik,
            body="<p><b>Item 8.01 Other Events.</b></p>" + "".join(f"<p>{text}</p>" for text in own["text"]),
        )
        for (cik,), own in texts.group_by("cik")
    }


def labelled_project(folder, settings="", texts=None):
    """A warehouse in which the model fitted to the rubric's examples has labelled the paragraphs."""
    files = {"risk.toml": RUBRIC, **filings(labelled(360) if texts is None else texts)}
    project = make_project(folder, f'[inputs]\nfilings = "filings"\n{SETTINGS}{settings}', files)
    update(project, "labels", "gold_labels")
    return project
