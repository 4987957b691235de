"""From the companies that a user names to their CIKs, and from those to the filings that belong to the sample."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.spells import read_links
from tapeline.market.symbols import TICKER_HEADINGS, normal_ticker
from tapeline.settings.edgar import Edgar
from tapeline.settings.root import Settings
from tapeline.tabular.read import Field, positions, read_table
from tapeline.tabular.text import read_text
from tapeline.warehouse.tables.edgar import EDGAR_UNIVERSE

FIELDS = (
    Field("cik", "integer", ("central index key", "cik number"), required=False),
    Field("ticker", "text", (*TICKER_HEADINGS, "tickers"), required=False),
)
HEADINGS = (FIELDS[0], Field("ticker", "text", ("symbol", "tickers")))  # without "tic", which is also a ticker


def in_sample(rows: str) -> str:
    """SQL that is true for a listed filing, in the table `rows`, that the settings ask for. Bind `sample_values`."""
    return f"""(
        {rows}.form_family IN $forms AND ($amendments OR {rows}.form NOT LIKE '%/A') AND ($all_filers OR EXISTS (
            FROM edgar_universe AS named WHERE named.cik = {rows}.cik
                AND coalesce({rows}.filing_date >= named.start_date, true)
                AND coalesce({rows}.filing_date <= named.end_date, true))))"""


def sample_values(edgar: Edgar) -> dict[str, Any]:
    return {"forms": list(edgar.forms), "amendments": edgar.amendments, "all_filers": edgar.all_filers}


def read_companies(path: Path) -> tuple[list[int], list[str]]:
    """The CIKs in a file, and the tickers of its rows that give no CIK."""
    if path.suffix.lower() == ".txt" and (words := _listed(path)) is not None:
        numbers = {word: re.fullmatch(r"(?:CIK)?(\d+)(?:\.0)?", word) for word in words}
        ciks, tickers = [int(n[1]) for n in numbers.values() if n], [word for word, n in numbers.items() if not n]
    else:
        rows = read_table(path, FIELDS)
        ciks, tickers = rows["cik"].drop_nulls().to_list(), rows.filter(pl.col("cik").is_null())["ticker"].to_list()
    if not ciks and not tickers:
        raise TapelineError(f"{path}: it names no company; give it a column headed 'cik' or 'ticker'")
    if wrong := [cik for cik in ciks if not 0 < cik < 10**10]:
        raise TapelineError(f"{path}: {wrong[0]} is not a CIK")
    return ciks, tickers


def _listed(path: Path) -> list[str] | None:
    """The words of a text file, without its comments and headings. None if it is a table of several columns."""
    words: list[str] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = re.findall(r"""[^\s,;|"']+""", line.partition("#")[0])
        if len(header := re.split(r"[\t,;|]", line.strip())) > 1 and positions(header, HEADINGS):
            return None
        cells = [cell for cell in cells if cell.upper().rstrip(":") not in ("CIK", "TICKER", "TICKERS", "SYMBOL")]
        # A word of a title or of a company's name may well be another company's ticker.
        if len(cells) > 1 and any(re.match("[A-Z][a-z]", cell) for cell in cells):
            raise TapelineError(f"{path}: line {number} holds more than CIKs and tickers; put # before other text")
        words += map(str.upper, cells)
    return words


def resolve(settings: Settings, listed: pl.DataFrame, membership: pl.DataFrame) -> pl.DataFrame:
    """The rows of `edgar_universe`. `listed` holds every cik and ticker that EDGAR has been seen to list, so a company
    stays in the sample after it is delisted or its ticker moves to a successor.
    """
    edgar = settings.edgar
    files = [read_companies(path) for path in edgar.companies]
    ciks = [*edgar.ciks, *(cik for found, _ in files for cik in found)]
    tickers = [*edgar.tickers, *(ticker for _, found in files for ticker in found)]
    named = EDGAR_UNIVERSE.frame((ticker, None, None, None) for ticker in tickers).drop("cik")
    if edgar.members:
        if membership.is_empty():
            raise TapelineError("[edgar] members needs a file of index members in [inputs] membership")
        named = pl.concat([named, membership.select(named_as="ticker", start_date="start_date", end_date="end_date")])
    named = named.with_columns(normal_ticker(pl.col("named_as")))

    # The user's dated links come first: a former member's ticker may belong to another company today.
    links = read_links(settings.inputs.links, settings.inputs.date_order)
    linked = named.join(links, left_on="named_as", right_on="symbol", suffix="_of_link").filter(
        (pl.col("start_date_of_link") <= pl.col("end_date")).fill_null(True),
        (pl.col("end_date_of_link") >= pl.col("start_date")).fill_null(True),
    )
    rest = named.join(linked, on=named.columns, how="anti", nulls_equal=True)
    rest = rest.join(listed.select("cik", named_as=normal_ticker(pl.col("ticker"))), on="named_as", how="left")
    retired = {ticker: _retired(ticker) for ticker in rest.filter(pl.col("cik").is_null())["named_as"]}
    rest = rest.with_columns(
        pl.coalesce("cik", pl.col("named_as").replace_strict(retired, default=None, return_dtype=pl.Int64))
    )
    by_cik = EDGAR_UNIVERSE.frame((str(cik), cik, None, None) for cik in ciks)
    return pl.concat([part.select(EDGAR_UNIVERSE.names) for part in (by_cik, linked, rest)]).unique()


def refuse_unknown_tickers(edgar: Edgar, universe: pl.DataFrame) -> None:
    """A ticker that was typed and is not found is most likely a slip. Those from files are counted by a check."""
    typed = pl.DataFrame({"typed": edgar.tickers}, {"typed": pl.String}).select(named_as=normal_ticker(pl.col("typed")))
    if unknown := sorted(universe.filter(pl.col("cik").is_null()).join(typed, on="named_as")["named_as"].unique()):
        raise TapelineError(
            f"EDGAR lists no ticker {', '.join(unknown)}; name a company that is no longer listed with --ciks"
        )


def _retired(ticker: str) -> int | None:
    """edgartools ships the old tickers of some renamed companies."""
    from edgar.reference.tickers import find_retired_ticker_cik

    return find_retired_ticker_cik(ticker)
