import polars as pl

from tapeline.report.blocks import Chart, Col, DataTable, Page, Text
from tapeline.report.cells import interval, shown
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
