import polars as pl
import pytest

from projects import make_project, query, submission, update
from tapeline.words import peers

SETTINGS = '[inputs]\nfilings = "filings"\n'
OIL = "We drill wells and sell crude oil from our fields. " * 6
GAS = "We drill wells and sell natural gas from our fields. " * 6
BANK = "We take deposits and sell mortgage loans at our branches. " * 6


def test_the_nearest_peer_shares_the_rarest_words(monkeypatch):
    issuers = pl.DataFrame({"cik": [4, 3, 2, 1], "text": ["Zebras.", BANK, GAS, OIL]})
    found = peers.nearest_peers(issuers, 2)
    assert found.drop("similarity").rows()[:4] == [(1, 1, 2), (1, 2, 3), (2, 1, 1), (2, 2, 3)]
    assert 4 not in [*found["cik"], *found["peer_cik"]]
    monkeypatch.setattr(peers, "ROWS_AT_ONCE", 1)
    assert peers.nearest_peers(issuers, 2).equals(found)


def test_likeness_by_hand():
    found = peers.likeness(pl.Series(["Oil, the oil and gas", "oil", "12"]), pl.Series(["oil coal", "OIL.", "oil"]))
    assert found["cosine"].fill_nan(None).to_list() == pytest.approx([2 / 10**0.5, 1, None])
    assert found["jaccard"].to_list() == pytest.approx([1 / 3, 1, 0])


def annual(cik, year, text, form="10-K"):
    accession = f"{cik:010d}-{year % 100}-00000{len(form)}"
    body = f"<p><b>Item 1. Business</b></p><p>{text}</p><p><b>Item 2. Properties</b></p>"
    times = {"filed": f"{year + 1}030{cik}", "accepted": f"{year + 1}030{cik}120000", "period": f"{year}1231"}
    return {f"filings/{accession}.txt": submission(accession, cik=cik, form=form, body=body, year_end="1231", **times)}


def test_peers_stay_within_a_year_and_only_changed_years_are_done_again(tmp_path, monkeypatch):
    files = annual(1, 2022, OIL) | annual(2, 2022, BANK) | annual(1, 2023, GAS) | annual(3, 2023, OIL)
    project = make_project(tmp_path, SETTINGS, files | annual(1, 2022, BANK, "10-K/A"))
    update(project, "text_peers", "section_changes")
    nearest = "SELECT fiscal_year, peer_cik, day(known_on) FROM text_peers WHERE cik = 1 AND rank = 1 ORDER BY 1"
    assert query(project.home, nearest).rows() == [(2022, 2, 2), (2023, 3, 3)]
    changes = "SELECT accession[10], jaccard FROM section_changes WHERE item = '1' ORDER BY 1"
    assert query(project.home, changes).rows() == [("1", 0.5)]

    sizes, find = [], peers.nearest_peers
    monkeypatch.setattr(peers, "nearest_peers", lambda texts, n: sizes.append(len(texts)) or find(texts, n))
    later = annual(3, 2022, OIL) | annual(1, 2022, GAS)
    update(make_project(tmp_path, SETTINGS, later), "text_peers", "section_changes")
    assert sizes == [3] and query(project.home, nearest).rows() == [(2022, 3, 3), (2023, 3, 3)]
    assert query(project.home, changes).rows() == [("1", 1), ("3", 1)]
