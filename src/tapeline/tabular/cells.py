"""A column of cells on its way to a type, and the errors that point at one of them."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError


def shown(value: object) -> str:
    """A value as a message quotes it: short, and on one line."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def keyword(text: pl.Expr) -> pl.Expr:
    """A word that stands for a choice, as it is compared: "Known", "KNOWN" and "known." are one."""
    return text.str.normalize("NFKC").str.to_lowercase().str.strip_chars().str.strip_chars_end(".")


def identifier(text: pl.Expr) -> pl.Expr:
    """A code as it is compared. Where it is all digits, spreadsheets drop its zeros and pandas adds a decimal."""
    return text.str.replace(r"^0*(\d+)(?:[.,]00?)?$", "$1")


@dataclass(frozen=True)
class Column:
    path: Path
    heading: str
    values: pl.Series
    rows: pl.Series

    def refuse(self, faulty: pl.Series, cause: str) -> None:
        """Raise for the first cell where `faulty` is true."""
        if faulty.any():
            at = faulty.arg_true()[0]
            raise TapelineError(
                f"{self.path}: row {self.rows[at]}, column {shown(self.heading)}: {shown(self.values[at])} {cause}"
            )

    def refuse_unread(self, parsed: pl.Series, cause: str) -> pl.Series:
        """Return `parsed`, once sure that no cell was lost in making it."""
        self.refuse(parsed.is_null() & self.values.is_not_null(), cause)
        return parsed
