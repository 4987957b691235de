import base64
import shutil

import dagster as dg
import pytest

from tapeline.graph.instance import open_instance

FIGURES = {
    "leakage_ladder": "leakage_ladder",
    "ranking_capacity": "ranking_capacity",
    "car_paths": "path-event_type",
    "robustness_summary": "robustness-event_type",
    "calibration": "reliability_event_type",
    "cyber_scores": "cyber-groups",
    "lawsuit_ladder": "lawsuit_ladder",
    "accruals_recovery": "accruals_recovery",
}


@pytest.mark.slow
def test_the_main_charts_are_on_their_assets(demo_home, tmp_path):
    shutil.copytree(demo_home / "dagster", tmp_path / "dagster")
    with open_instance(tmp_path) as instance:
        for asset, figure in FIGURES.items():
            event = instance.get_latest_materialization_event(dg.AssetKey(asset))
            image = base64.b64encode((demo_home / "report" / "figures" / f"{figure}.svg").read_bytes()).decode()
            shown = [value.value for value in event.asset_materialization.metadata.values()]
            assert f"![Chart](data:image/svg+xml;base64,{image})" in shown, asset
