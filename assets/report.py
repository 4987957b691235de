"""The HTML report."""

from tapeline.discovery import declared
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.report.blocks import Page
from tapeline.report.issuers import READS, write_issuers
from tapeline.settings.root import Settings

PAGES = sorted(declared("tapeline.report.pages", Page), key=lambda page: page.order)


def _shown_settings(settings: Settings) -> list[object]:
    """Every setting, and the contents of the files that a page quotes or gives the hash of."""
    inputs = settings.inputs
    hashed = [settings.dictionaries, inputs.filing_index, inputs.prices, inputs.membership]
    return [settings.model_dump(mode="json"), load_rubrics(settings.labelling.rubrics), hashed]


@asset(
    reads=sorted({table for page in PAGES for table in page.reads}.union(READS)),
    uses=_shown_settings,
    makes="report/index.html",
)
def report(step: Step) -> None:
    """Static pages in the home's report folder. Every figure on them is read from the warehouse."""
    from tapeline.report.site import write_report

    pages = [(page, list(page.blocks(step.warehouse, step.settings))) for page in PAGES]
    folder = step.home / "report"
    step.metadata["issuers_rewritten"] = write_issuers(folder, step.warehouse, step.settings)
    write_report(folder, pages, simulated=step.settings.simulated, warehouse=step.warehouse)
    step.metadata["path"] = str(folder / "index.html")
