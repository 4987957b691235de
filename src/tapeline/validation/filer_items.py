"""The reference for `event_type`: the class that follows from the item numbers which the filer chose."""

import polars as pl

from tapeline.filings.forms import RENUMBERED_8K

CLASS_OF_ITEM = {"2.02": "earnings", "5.02": "executive_change", "1.01": "agreement", "2.01": "agreement"}


def filer_class(items: pl.Expr, filing_date: pl.Expr) -> pl.Expr:
    """The class of an 8-K from its comma-joined item codes.

    Null for a filing that has no item of the present numbering, is older than that numbering, or falls in two classes
    besides `other`. Where the date is unknown the codes decide: only the present ones have the form 2.02.
    """
    codes = items.cast(pl.String).str.extract_all(r"\b[1-9]\.\d\d\b")
    classes = codes.list.eval(pl.element().replace_strict(CLASS_OF_ITEM, default=None)).list.drop_nulls().list.unique()
    is_usable = (codes.list.len() > 0) & (filing_date >= RENUMBERED_8K).fill_null(True) & (classes.list.len() < 2)
    return pl.when(is_usable).then(classes.list.first().fill_null("other"))
