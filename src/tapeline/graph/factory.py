"""Building Dagster's definitions for a project."""

import dagster as dg

from tapeline.discovery import modules
from tapeline.graph.dagster_assets import table_spec, to_dagster
from tapeline.graph.nodes import all_nodes
from tapeline.graph.stamps import left_behind
from tapeline.project import Project
from tapeline.warehouse.schema import registry

EVERYTHING = "everything"
YEARS_CHECK = "every_year_is_current"


def build_definitions(project: Project) -> dg.Definitions:
    nodes = all_nodes(project.settings)
    made = {name for node in nodes for name in node.assets}
    # Tables that commands fill, and that assets only read.
    given = sorted({name for node in nodes for name in node.reads} - made)
    sensors = modules("tapeline.sensors")
    due = {name: policy for m in sensors if hasattr(m, "freshness") for name, policy in m.freshness(project).items()}

    @dg.asset_check(asset="report", name=YEARS_CHECK)
    def every_year_is_current() -> dg.AssetCheckResult:
        """No fiscal year in the studies dates from other settings or inputs, as after a backfill of some years."""
        warning = left_behind(project, nodes)
        return dg.AssetCheckResult(passed=not warning, severity=dg.AssetCheckSeverity.WARN, description=warning)

    core = dg.Definitions(
        assets=[
            *(to_dagster(node, due.get(node.name)) for node in nodes),
            *(table_spec(registry()[name], group_name="records") for name in given),
        ],
        asset_checks=[every_year_is_current],
        jobs=[dg.define_asset_job(EVERYTHING, description="Bring every table and the report up to date.")],
        resources={
            module.__name__.rpartition(".")[2]: module.resource(project) for module in modules("tapeline.resources")
        },
        # A process per step would cost seconds each. Steps spread their own work over the cores.
        executor=dg.in_process_executor,
    )
    automation = [module.definitions(project) for module in sensors if hasattr(module, "definitions")]
    return dg.Definitions.merge(core, *automation) if automation else core
