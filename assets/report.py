"""The HTML report."""

from tapeline.discovery import declared
from tapeline.graph.node import Step, asset
from tapeline.report.blocks import Page

PAGES = sorted(declared("tapeline.report.pages", Page), key=lambda page: page.order)


@asset(
    reads=sorted({table for page in PAGES for table in page.reads}),
    uses=lambda settings: settings.model_dump(mode="json"),
    makes="report/index.html",
)
def report(step: Step) -> None:
    """Static pages in the home's report folder. Every figure on them is read from the warehouse."""
    from tapeline.report.site import write_report

    pages = [(page, list(page.blocks(step.warehouse, step.settings))) for page in PAGES]
    write_report(step.home / "report", pages, simulated=step.settings.simulated)
    step.metadata["path"] = str(step.home / "report" / "index.html")
