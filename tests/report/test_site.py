from dataclasses import replace

import polars as pl
from selectolax.lexbor import LexborHTMLParser

from tapeline.report.blocks import Chart, Col, DataTable, Heading, Page, Text, Verbatim
from tapeline.report.cells import interval, shown
from tapeline.report.charts import figures_on_assets
from tapeline.report.site import write_report

HOSTILE = "=<script>alert(1)</script> & $50%_\\input{x}"
TABLE = DataTable(
    "t",
    "A table",
    pl.DataFrame({"name": [HOSTILE], "x": [-0.123456], "url": ["javascript:alert(1)"]}),
    [Col("Name", "name", link="url"), Col("X", "x", ".1%")],
    headline=True,
)
CHART = Chart("c", "A chart", lambda figure: figure.subplots().barh([HOSTILE], [1]))


def page(name, *blocks):
    return Page(name, name, 0, [], lambda *_: blocks), blocks


def test_text_stays_text_in_html_svg_csv_and_latex(tmp_path):
    write_report(tmp_path, [page("a", Text(HOSTILE), TABLE, CHART)], simulated=False)
    html = (tmp_path / "a.html").read_text()
    assert html.count("&lt;script&gt;") == 3 and "<script" not in html and "javascript:" not in html
    assert f"'{HOSTILE},-0.123456" in (tmp_path / "tables" / "t.csv").read_text()
    assert r"\& \$50\%\_\textbackslash{}input\{x\} & $-$12.3\% \\" in (tmp_path / "tables" / "t.tex").read_text()
    assert "imulated" not in html


def test_simulated_data_is_marked_on_every_page_table_and_chart(tmp_path):
    write_report(tmp_path, [page("a", TABLE, CHART)], simulated=True)
    for name in ("index.html", "a.html", "tables/t.csv", "tables/t.tex"):
        assert "simulated" in (tmp_path / name).read_text()
    assert ">Simulated data</text>" in (tmp_path / "a.html").read_text()


def test_the_overview_shows_headlines_and_old_pages_go(tmp_path):
    write_report(tmp_path, [page("a", TABLE, Text("small print"))], simulated=False)
    overview = (tmp_path / "index.html").read_text()
    assert "A table" in overview and "small print" not in overview
    write_report(tmp_path, [page("a"), page("b", Text("b"))], simulated=False)
    assert sorted(path.name for path in tmp_path.glob("*.html")) == ["b.html", "index.html"]
    assert not list(tmp_path.glob("tables/*"))


def test_numbers():
    assert [shown(-0.0001, ".2f"), shown(1234, ","), shown(None, ".2f")] == ["0.00", "1,234", "–"]
    assert interval(-0.5, -1.0, 0.25) == "−0.50 [−1.00, 0.25]"


def test_a_total_is_in_the_page_and_the_latex_but_not_the_data(tmp_path):
    rows = pl.DataFrame({"why": ["kept", "a reason that is long enough to need more than one line"], "n": [1200, 34]})
    table = DataTable("t", "T", rows, [Col("Why", "why", is_text=True), Col("N", "n", ",", total=True)])
    write_report(tmp_path, [page("a", table)], simulated=False)
    latex = (tmp_path / "tables" / "t.tex").read_text()
    assert "<td>1,234</td>" in (tmp_path / "a.html").read_text() and r"Total & 1,234 \\" in latex
    assert r"{p{0.60\linewidth}r}" in latex and pl.read_csv(tmp_path / "tables" / "t.csv").equals(rows)


def test_a_prompt_is_shown_character_for_character_and_anchors_are_unique(tmp_path):
    prompt = f"\n  {HOSTILE}\n\n\tend "
    write_report(tmp_path, [page("a", Heading("T"), TABLE, Heading("T"), Verbatim("P", prompt))], simulated=False)
    tree = LexborHTMLParser((tmp_path / "a.html").read_text())
    assert tree.css_first("pre").text() == prompt
    assert [node.id for node in tree.css("main [id]")] == ["t--2", "t", "t--3"]


def test_a_chart_is_drawn_once_for_page_file_and_asset_and_unchanged_files_are_left(tmp_path):
    drawn = []
    chart = Chart("c", "A chart", lambda figure: drawn.append(figure.subplots().bar([0], [1])), asset="cars")
    pages = [page("a", replace(chart, headline=True), TABLE)]
    write_report(tmp_path, pages, simulated=True)
    [(asset, title, image)] = figures_on_assets(tmp_path)
    assert (len(drawn), asset, title) == (1, "cars", "A chart (simulated data)")
    assert b"fill: #0072b2" in image and "fill: var(--c0)" in (tmp_path / "index.html").read_text()
    before = {path: path.stat().st_ino for path in tmp_path.rglob("*.*")}
    write_report(tmp_path, pages, simulated=True)
    assert before == {path: path.stat().st_ino for path in tmp_path.rglob("*.*")}
