"""A study whose prices were downloaded."""

import pytest
from market.test_downloads import server  # noqa: F401
from packet.packets import files_with

from projects import make_project, update
from tapeline.packet.export import export
from tapeline.packet.verify import verify


@pytest.mark.slow
def test_downloaded_prices_are_withheld_and_can_be_supplied(server, tmp_path):  # noqa: F811
    settings = (
        f'[inputs]\nfiling_index = "index.csv"\n'
        f'[market]\nsource = "tiingo"\ntiingo_url = "{server.url}"\nfactors_url = "{server.url}"\n'
    )
    index = "accession,cik,form,ticker,filing_date\n0000000001-24-000001,1,8-K,AAA,2024-01-03\n"
    update(project := make_project(tmp_path / "study", settings, {"index.csv": index}))
    manifest = export(project, packet := tmp_path / "packet")
    assert manifest.withheld == ["prices", "factors"] and manifest.rows["prices"] == 6
    assert not list(packet.rglob("prices.*")) and not files_with(packet, str(tmp_path), server.url)
    server.requests.clear()
    done = verify(packet, [project.home / "market"])
    assert done.faults == [] and {"events", "car_exclusions"} <= {*done.recomputed} and not server.requests
