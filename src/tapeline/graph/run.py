"""Bringing a project up to date from the command line or from Python."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tapeline.errors import disk_fault
from tapeline.fiscal_years import all_years
from tapeline.graph.node import Node
from tapeline.graph.nodes import all_nodes, upstream_of
from tapeline.graph.stamps import left_behind, out_of_date
from tapeline.project import Project

if TYPE_CHECKING:
    import dagster as dg


@dataclass(frozen=True)
class Run:
    recomputed: list[str]
    """The assets whose bodies ran."""
    failures: list[str]
    gaps: list[str]
    """Work that was left for the next run."""
    warnings: list[str]


def year_tags(years: Sequence[int]) -> dict[str, str]:
    """The run tags that select a span of fiscal years."""
    return {"dagster/asset_partition_range_start": str(years[0]), "dagster/asset_partition_range_end": str(years[-1])}


def materialize(project: Project, years: Sequence[int] | None = None, targets: Collection[str] = ()) -> Run:
    """Run what is out of date, in all the graph or upstream of `targets`, and publish the warehouse."""
    years = years or all_years()
    nodes = upstream_of(targets, project.settings) if targets else all_nodes(project.settings)
    stale = out_of_date(project, nodes, years)
    project.remember()
    run = _execute(project, stale, years) if stale else Run([], [], [], [])
    if not run.failures and list(years) != list(all_years()) and (behind := left_behind(project, nodes, years)):
        run.warnings.append(behind)
    project.warehouse.publish()
    return run


def _execute(project: Project, nodes: Sequence[Node], years: Sequence[int]) -> Run:
    import dagster as dg

    from tapeline.graph.factory import EVERYTHING, YEARS_CHECK, build_definitions
    from tapeline.graph.instance import open_instance

    job = build_definitions(project).resolve_job_def(EVERYTHING)
    with open_instance(project.home, project.settings) as instance:
        unlogged = _note_disk_faults(instance)
        result = job.execute_in_process(
            {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance,
            asset_selection=[dg.AssetKey(name) for node in nodes for name in node.assets],
            tags=year_tags(years) if any(node.by_year for node in nodes) else None,
            raise_on_error=False,
        )
    made = {
        event.materialization.asset_key.to_user_string(): event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }
    # `materialize` names outdated years itself, as it must when nothing has run.
    broken = [c for c in result.get_asset_check_evaluations() if not c.passed and c.check_name != YEARS_CHECK]
    said = {
        severity: [f"{c.asset_key.to_user_string()}: {c.description}" for c in broken if c.severity == severity]
        for severity in dg.AssetCheckSeverity
    }
    failures = [*said[dg.AssetCheckSeverity.ERROR], *_step_failures(result)]
    if fault := disk_fault(" ".join([*failures, *unlogged])):  # every step after it would say the same
        failures = [fault]
    return Run(
        recomputed=[name for name, metadata in made.items() if metadata["recomputed"].value],
        failures=failures or ([] if result.success else [f"run {result.run_id} failed; `tapeline ui` shows its log"]),
        gaps=list(dict.fromkeys(str(m["incomplete"].value) for m in made.values() if "incomplete" in m)),
        warnings=said[dg.AssetCheckSeverity.WARN],
    )


def _note_disk_faults(instance: dg.DagsterInstance) -> list[str]:
    """Collect the errors of events that find no room. Dagster would print each, and abandon the step midway."""
    errors, handle = [], instance.handle_new_event

    def handle_or_note(*arguments: Any, **options: Any) -> None:
        try:
            handle(*arguments, **options)
        except Exception as error:
            if not disk_fault(str(error)):
                raise
            errors.append(str(error))

    instance.handle_new_event = handle_or_note  # type: ignore[method-assign]
    return errors


def _step_failures(result: dg.ExecuteInProcessResult) -> Iterator[str]:
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            yield str(failure.user_failure_data.description)
        elif failure.error and failure.error.cls_name != "DagsterAssetCheckFailedError":
            yield f"{event.step_key} failed: {(failure.error.cause or failure.error).to_string()}"
