"""A changed input or setting runs exactly what depends on it, and the tables end as a clean run's."""

import shutil

import polars as pl
import pytest
from small_study import differences, small_study

from projects import update
from tapeline.fingerprint import fingerprint
from tapeline.graph.nodes import all_nodes
from tapeline.graph.stamps import out_of_date
from tapeline.project import open_project
from tapeline.settings.toml_file import Section
from tapeline.warehouse.schema import registry

pytestmark = pytest.mark.slow

YEARS = [2023, 2024, 2025]
MORE_INPUTS = {
    "index.csv": "accession,cik,form,filing_date\n"
    + "".join(f"0009000001-24-90000{n},9000001,8-K,2024-11-1{n}\n" for n in (2, 3)),
    "events.csv": "ticker,date,label\nXAMED,2024-06-03,own\nXAMED,2024-09-03,own\n",
}


def last_line_less(name):
    def change(folder):
        (folder / name).write_text("".join((folder / name).read_text().splitlines(keepends=True)[:-1]))

    return change


def edited(name, old, new):
    def change(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))

    return change


def setting(old, new=""):
    return edited("tapeline.toml", old, new)


def other_filings(folder):
    first, second, *_ = (file for file in sorted(folder.glob("filings/*")) if "TYPE>8-K" in file.read_text())
    first.unlink()
    second.write_text(second.read_text().replace(" the ", " this "))


def other_prices(folder):
    prices = pl.read_parquet(folder / "prices.parquet")
    prices.filter((pl.col("ticker") != "XAMED") | (pl.col("date").dt.year() < 2025)).write_parquet(
        folder / "prices.parquet"
    )


# They say how and whether to work, or decide `always`.
CHANGE_NO_ROW = {
    "edgar": "tickers ciks companies members all_filers",
    "labelling": "budget_usd direct_limit local_only",
    "market": "yahoo_url tiingo_url factors_url",
}

# Each with the assets that read it. Those far upstream come first, so that no later change mends what one has missed,
# and together, as each runs every study.
ROUNDS = [
    {other_filings: {"documents"}, last_line_less("index.csv"): {"filing_index"}, other_prices: {"prices"}},
    {
        edited("links.csv", "XASOF,2024-01-04", "XASOF,2024-06-03"): {"stated_tickers", "edgar_universe"},
        lambda folder: (folder / "factors" / "F-F_Momentum_Factor_daily.csv").unlink(): {"factors"},
        last_line_less("membership.csv"): {"membership"},
        last_line_less("events.csv"): {"event_list"},
    },
    {last_line_less("gold.csv"): {"gold_labels"}},
    {
        edited("demo-words.csv", "positive,strong\n", ""): {
            "dictionaries",
            "section_tone",
            "non_gaap",
            "robustness_tone",
        }
    },
    {last_line_less("breaches.csv"): {"breaches"}},
    {last_line_less("lawsuits.csv"): {"matched_lawsuits"}},
    {last_line_less("fundamentals.csv"): {"discretionary_accruals", "accruals_recovery"}},
    {setting("[[6021, 6021], [3841, 3841]]", "[[7372, 7372]]"): {"cyber_scores"}},
    {setting("trees = 50", "trees = 20"): {"matched_lawsuits", "lawsuit_ladder"}},
    {setting("budget_usd = 10", "budget_usd = 20"): set()},
]
REMOVALS = [
    'filing_index = "index.csv"\n',
    'factors = ["factors"]\n',
    'links = ["links.csv"]\n',
    'membership = ["membership.csv"]\n',
    'breaches = ["breaches.csv", "kev.csv"]\n',
    'events = "events.csv"\n',
    'files = ["gold.csv"]\n',
    'demo_words = "demo-words.csv"\n',
    'files = ["lawsuits.csv"]\n',
    'files = ["fundamentals.csv"]\n',
    'prices = ["prices.parquet"]\n',
]


def run(home, config):
    """Every table. The report depends on all of them."""
    project = open_project(home, config)
    nodes = [node for node in all_nodes(project.settings) if node.writes]
    return set(update(project, years=YEARS, nodes=out_of_date(project, nodes, YEARS)))


def digests(home, config):
    each = (f"SELECT '{name}', sum(hash(t)) FROM {name} AS t" for name in registry())
    with open_project(home, config).warehouse.transaction() as transaction:
        return set(transaction.execute(" UNION ALL ".join(each)))


def undeclared_settings(home, config):
    """Run everything, and give the settings that an asset's body reads and its `uses` does not."""
    project, read, found = open_project(home, config), set(), {}
    sections = {type(value): name for name, value in project.settings if isinstance(value, Section)}

    def note(section, keys):
        if (name := sections.get(type(section))) and name != "compute":
            shaping = set(type(section).model_fields) - set(CHANGE_NO_ROW.get(name, "").split())
            read.update(f"{name}.{key}" for key in shaping.intersection(keys))

    def watched(method, keys):
        def call(section, *arguments, **options):
            result = method(section, *arguments, **options)
            note(section, keys(section, arguments, result))
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Section, "__getattribute__", watched(object.__getattribute__, lambda _, names, __: names))
        patch.setattr(Section, "__iter__", watched(Section.__iter__, lambda section, *_: vars(section)))
        patch.setattr(Section, "model_dump", watched(Section.model_dump, lambda _, __, dumped: dumped))
        for node in (node for node in all_nodes(project.settings) if node.writes):
            read.clear()
            fingerprint(node.uses(project.settings))
            declared = set(read)
            update(project, years=YEARS, nodes=[node])
            if rest := read - declared:
                found[node.name] = rest
    return found


def test_each_kind_of_input_is_changed_and_then_removed(tmp_path):
    with small_study(tmp_path) as study:
        folder, config, home = study.folder, study.config, tmp_path / "home"
        for name, text in MORE_INPUTS.items():
            (folder / name).write_text(text)
        shutil.copytree(folder / "edgar", folder / "filings", dirs_exist_ok=True)
        setting('tickers = ["XAMED"]\n')(folder)
        setting("[inputs]\n", '[event_study]\nevents = "events.csv"\n\n[inputs]\nfiling_index = "index.csv"\n')(folder)
        assert undeclared_settings(home, config) == {}

        for changes in ROUNDS:
            before, readers = digests(home, config), set().union(*changes.values())
            for change in changes:
                change(folder)
            ran = run(home, config)
            changed = {name for name, _ in digests(home, config) - before}
            downstream = {node.name for node in all_nodes() if node.writes and changed.intersection(node.reads)}
            assert ran == readers | downstream
        assert set(study.vendors.billed.values()) == {1}
        run(tmp_path / "changed", config)
        assert differences(home, tmp_path / "changed") == []

        for line in REMOVALS:
            setting(line)(folder)
        for each in (home, tmp_path / "removed"):
            run(each, config)
        assert differences(home, tmp_path / "removed") == []
