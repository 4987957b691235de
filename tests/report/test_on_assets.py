import base64
import shutil

import dagster as dg
import pytest

from tapeline.graph.instance import open_instance
from tapeline.graph.nodes import all_nodes


@pytest.mark.slow
def test_the_main_charts_are_on_their_assets(demo_home, tmp_path):
    shutil.copytree(demo_home / "dagster", tmp_path / "dagster")
    with open_instance(tmp_path) as instance:
        assert {key.to_user_string() for key in instance.all_asset_keys()} <= {
            name for node in all_nodes() for name in node.assets
        }
        for asset, figure in (("leakage_ladder", "leakage_ladder"), ("car_paths", "path-event_type")):
            [record] = instance.fetch_observations(dg.AssetKey(asset), limit=1).records
            image = base64.b64encode((demo_home / "report" / "figures" / f"{figure}.svg").read_bytes()).decode()
            shown = [value.md_str for value in record.asset_observation.metadata.values()]
            assert f"![Chart](data:image/svg+xml;base64,{image})" in shown
