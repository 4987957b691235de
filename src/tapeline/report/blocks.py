"""What a page of the report is made of. Every string is plain text, which the renderers escape."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

Row = dict[str, Any]

SIMULATED = "(simulated data)"


@dataclass(frozen=True)
class Block:
    _: KW_ONLY
    headline: bool = False
    """Show it on the overview too."""


@dataclass(frozen=True)
class Heading(Block):
    text: str
    level: Literal[2, 3] = 2
    """A heading of level 2 is listed in the page's contents."""


@dataclass(frozen=True)
class Text(Block):
    text: str


@dataclass(frozen=True)
class Notice(Block):
    """Something that a reader must not miss, such as labels that are not validated."""

    text: str


@dataclass(frozen=True)
class Bullets(Block):
    items: Sequence[str]


@dataclass(frozen=True)
class Terms(Block):
    """Names and what each means, such as a method's conventions, a card's facts or a glossary."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Verbatim(Block):
    """Text shown character for character, such as a prompt."""

    title: str
    text: str
    folded: bool = False
    """Show only the title until it is clicked. It is printed in full."""


@dataclass(frozen=True)
class Links(Block):
    """Other places in the report, each as its text and its address, such as ("Validation", "validation.html")."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Col:
    """How a table shows one column."""

    title: str
    value: str | Callable[[Row], str]
    """A column's name, or a function of the row for a cell that joins several columns."""
    format: str = ""
    """A format spec for the named column, such as ",", ".2f" or ".1%". A null shows as a dash."""
    is_text: bool = False
    """Align it left."""
    link: str | None = None
    """The column that holds the cell's https address."""
    filing: str | None = None
    """The column that holds an accession, whose page the cell opens."""
    issuer: str | None = None
    """The column that holds a CIK, whose page the cell opens."""
    listing: Callable[[Row], Listing | None] | None = None
    """For a count, the filings that it counts."""
    total: bool = False
    """Give the named column's sum under the last row."""


@dataclass(frozen=True)
class Listing:
    """The filings behind a cell: one row for each thing that the cell counts."""

    title: str
    query: str
    """Selects accession and what `columns` name. It runs when the site is written."""
    values: Mapping[str, Any] = field(default_factory=dict)
    columns: Sequence[Col] = ()
    """Named columns only. The browser shows the mean of each that has decimals."""
    notes: str = ""


@dataclass(frozen=True)
class DataTable(Block):
    """Written as HTML, as LaTeX and, with every column of `rows` at full precision, as CSV."""

    name: str
    """The stem of its files in report/tables/."""
    title: str
    rows: pl.DataFrame
    columns: Sequence[Col]
    notes: str = ""
    """What lets the table stand alone: the sample, the units and the errors."""


@dataclass(frozen=True)
class Chart(Block):
    name: str
    title: str
    draw: Callable[[Figure], object]
    """Draws on a styled, empty figure. Colours "C0", "C1", ... and `charts.INK` read well on light and dark."""
    notes: str = ""
    height: float = 3.4
    """In inches, at a width of 7.2."""


Source = Callable[[Warehouse, Settings], Iterable[Block]]


@dataclass(frozen=True)
class Page:
    """A module in report/pages/ declares one. A page that yields no blocks is left out."""

    name: str
    title: str
    order: int
    """Its place: below 30 among the data and measurement pages, below 90 among the studies, else in the record."""
    reads: Sequence[str]
    """The tables that it shows, which become the report's lineage."""
    blocks: Source
    question: str = ""
    """What the page answers. It stands under the title and in the overview."""
    on_assets: Mapping[str, Source] = field(default_factory=dict)
    """For an asset, blocks whose charts it shows in the Dagster UI. They are made before later assets have run."""

    @property
    def part(self) -> str:
        return "Data and measurement" if self.order < 30 else "Studies" if self.order < 90 else "The record"


def limits(*items: str | int | None) -> list[Block]:
    """The section that ends a study's page. Write one that depends on the data as `count and "..."`."""
    return [Heading("Limits"), Bullets([item for item in items if item and isinstance(item, str)])]


def marked[AnyBlock: Block](block: AnyBlock) -> AnyBlock:
    """A table or chart that says, wherever it is copied to, that its data are simulated."""
    import polars as pl

    if isinstance(block, DataTable):
        return replace(block, title=f"{block.title} {SIMULATED}", rows=block.rows.with_columns(simulated=pl.lit(True)))
    return replace(block, title=f"{block.title} {SIMULATED}") if isinstance(block, Chart) else block
