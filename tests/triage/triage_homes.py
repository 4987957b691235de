"""Projects whose warehouse holds a simulated market, for running triage's assets alone."""

from types import SimpleNamespace

from projects import make_project
from tapeline.graph.execute import run_node
from tapeline.graph.nodes import all_nodes
from tapeline.resources.compute import ComputeResource
from tapeline.triage.inputs import Inputs
from tapeline.warehouse.schema import registry


def changed(inputs, **tables):
    return Inputs({**inputs.tables, **tables}, inputs.sql_models)


def load(project, inputs):
    with project.warehouse.transaction() as transaction:
        for name, rows in inputs.tables.items():
            transaction.replace(registry()[name], rows)


def project_with(folder, inputs, triage="", files=None):
    project = make_project(folder, f"simulated = true\n[triage]\ndraws = 200\n{triage}", files)
    project.remember()
    load(project, inputs)
    return project


def run_triage(project, *only):
    """Run triage's assets until a blocking check fails. Returns that check's name and offenders, or None."""
    for node in all_nodes():
        if node.name in only or (not only and node.group.startswith("triage")):
            outcome = run_node(node, project, None, SimpleNamespace(compute=ComputeResource(workers=1)))
            for check, offenders in outcome.offenders.items():
                if offenders and check.blocking:
                    return check.name, offenders
    return None
