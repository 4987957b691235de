"""Nodes as Dagster assets, with their lineage, schemas, partitions and checks."""

import base64
import time
from collections.abc import Iterator
from typing import Any

import dagster as dg

from tapeline.errors import TapelineError
from tapeline.fiscal_years import FIRST_YEAR, YEARS_AHEAD
from tapeline.graph.checks import Check, checks_of
from tapeline.graph.execute import Outcome, Rows, run_node
from tapeline.graph.node import Node
from tapeline.progress import say
from tapeline.project import Project
from tapeline.report.charts import charts_of
from tapeline.warehouse.schema import Table

# Dagster lists a window once it has ended, so the present year takes an offset of one.
FISCAL_YEARS = dg.TimeWindowPartitionsDefinition(
    cron_schedule="0 0 1 1 *", fmt="%Y", start=str(FIRST_YEAR), end_offset=1 + YEARS_AHEAD
)


def to_dagster(node: Node, freshness: dg.FreshnessPolicy | None) -> dg.AssetsDefinition:
    shared: dict[str, Any] = {
        "deps": node.reads,
        "group_name": node.group,
        "kinds": set(node.kinds),
        "freshness_policy": freshness,
    }
    specs = [table_spec(table, node.description, **shared) for table in node.writes]

    @dg.multi_asset(
        name=node.name,
        specs=specs or [dg.AssetSpec(node.name, description=node.description, **shared)],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=check.asset, description=check.description, blocking=check.blocking)
            for check in checks_of(node)
        ],
        partitions_def=FISCAL_YEARS if node.by_year else None,
        backfill_policy=dg.BackfillPolicy.single_run() if node.by_year else None,
        required_resource_keys={"warehouse", "compute", *node.resources},
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Any]:
        started, project = time.monotonic(), context.resources.warehouse.project
        years = [int(key) for key in context.partition_keys] if node.by_year else None
        try:
            outcome = run_node(node, project, years, context.resources)
        except TapelineError as error:
            raise dg.Failure(str(error), allow_retries=False) from error
        for name in node.assets:
            metadata = _charts(name, project) | _metadata(name, outcome)
            if years and (summary := outcome.summaries.get(name)):
                # Dagster stores a copy for every year, most of which are empty. The asset's page shows the last one's.
                preview = {"preview": metadata.pop("preview")}
                for year in {years[-1], *set(years).intersection(summary.rows_by_year)}:
                    context.add_asset_metadata(preview, name, str(year))
            yield dg.MaterializeResult(asset_key=name, metadata=metadata)
        for check, offenders in outcome.offenders.items():
            yield _check_result(check, offenders)
        for gap in outcome.step.gaps:
            context.log.warning(gap)
        if outcome.recomputed:
            counts = ", ".join(f"{name} {summary.rows:,}" for name, summary in outcome.summaries.items())
            say(f"{time.monotonic() - started:6.1f} s  {counts or node.name}")

    return materialize


def table_spec(table: Table, method: str = "", **options: Any) -> dg.AssetSpec:
    columns = [
        dg.TableColumn(c.name, c.type, c.description, dg.TableColumnConstraints(nullable=c.nullable))
        for c in table.columns
    ]
    metadata = {"dagster/column_schema": dg.TableSchema(columns), "key": ", ".join(table.key)}
    return dg.AssetSpec(
        table.name, description=f"{table.description}\n\n{method}".strip(), metadata=metadata, **options
    )


def _metadata(name: str, outcome: Outcome) -> dict[str, Any]:
    metadata = {"recomputed": outcome.recomputed, **outcome.step.metadata}
    if outcome.step.gaps:
        metadata["incomplete"] = "; ".join(outcome.step.gaps)
    if summary := outcome.summaries.get(name):
        metadata |= {"dagster/row_count": summary.rows, "preview": _table(summary.preview)}
        if set(summary.rows_by_year) - {0}:
            metadata["rows_by_fiscal_year"] = {str(year): n for year, n in sorted(summary.rows_by_year.items())}
    return metadata


def _charts(asset: str, project: Project) -> dict[str, dg.MetadataValue]:
    return {
        title: dg.MetadataValue.md(f"![Chart](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})")
        for title, svg in charts_of(asset, project.warehouse, project.settings)
    }


def _check_result(check: Check, offenders: Rows) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=check.asset,
        check_name=check.name,
        passed=not offenders,
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        description=f"{check.description} First of those that fail: {offenders[0]}" if offenders else None,
        metadata={"offenders": _table(offenders)} if offenders else None,
    )


def _table(rows: Rows) -> dg.MetadataValue:
    """Table metadata and not Markdown, so that a filing's text is shown and never rendered."""
    if not rows:
        return dg.MetadataValue.text("no rows")
    schema = dg.TableSchema([dg.TableColumn(name) for name in rows[0]])
    return dg.MetadataValue.table([dg.TableRecord(dict(row)) for row in rows], schema)
