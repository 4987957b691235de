import re
import shutil
import subprocess
from dataclasses import replace

import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

from tapeline.report.blocks import Chart, Col, DataTable, Heading, Page, Text, Verbatim
from tapeline.report.cells import interval, shown
from tapeline.report.latex import latex_table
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
    assert pl.read_csv(tmp_path / "tables" / "t.csv").equals(rows)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_a_wide_and_long_table_compiles_and_stays_on_the_page(tmp_path, packages):
    rows = pl.DataFrame({"why": ["* [a] 5% & <b> − and so on " * 9] * 60, "n": range(60)})
    columns = [Col("Why", "why", is_text=True), *[Col("A heading of some [length]", "n", ",", total=True)] * 14]
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage[margin=1in]{{geometry}}\usepackage{{{packages}}}\begin{{document}}"
        + latex_table(DataTable("t", HOSTILE, rows, columns, HOSTILE))
        + r"\end{document}"
    )
    done = subprocess.run(["pdflatex", "-interaction=batchmode", "a.tex"], cwd=tmp_path, check=False)
    log = (tmp_path / "a.log").read_text(errors="replace")
    assert done.returncode == 0 and "Float too large" not in log
    assert ("Overfull" in log) == ("graphicx" not in packages)


def test_a_long_table_goes_on_in_further_floats_with_every_row_and_one_total():
    latex = latex_table(
        DataTable("t", "T", pl.DataFrame({"n": range(100)}), [Col("A", "n"), Col("B", "n", total=True)])
    )
    assert latex.count(r"\begin{table}") == 3 and latex.count("continued") == 2 and latex.count("Total & 4950") == 1
    assert re.findall(r"^(\d+) & ", latex, re.MULTILINE) == [str(n) for n in range(100)]


def test_a_prompt_is_shown_character_for_character_and_anchors_are_unique(tmp_path):
    prompt = f"\n  {HOSTILE}\n\n\tend "
    write_report(tmp_path, [page("a", Heading("T"), TABLE, Heading("T"), Verbatim("P", prompt))], simulated=False)
    tree = LexborHTMLParser((tmp_path / "a.html").read_text())
    assert tree.css_first("pre").text() == prompt
    assert [node.id for node in tree.css("main [id]")] == ["t--2", "t", "t--3"]


def test_a_chart_is_drawn_once_for_page_and_file_and_unchanged_files_are_left(tmp_path):
    drawn = []
    chart = Chart("c", "A chart", lambda figure: drawn.append(figure.subplots().bar([0], [1])))
    pages = [page("a", replace(chart, headline=True), TABLE)]
    write_report(tmp_path, pages, simulated=True)
    image = (tmp_path / "figures" / "c.svg").read_bytes()
    assert len(drawn) == 1
    assert b"fill: #0072b2" in image and "fill: var(--c0)" in (tmp_path / "index.html").read_text()
    before = {path: path.stat().st_ino for path in tmp_path.rglob("*.*")}
    write_report(tmp_path, pages, simulated=True)
    assert before == {path: path.stat().st_ino for path in tmp_path.rglob("*.*")}
