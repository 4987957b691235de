"""Many small CSV files parsed as one. A folder of prices holds thousands, and each query has a fixed cost."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from tapeline.errors import TapelineError
from tapeline.tabular.read import Field, plain_types, typed, wanted
from tapeline.tabular.sheet import ROW, delimited_sheet

BATCH_BYTES = 2**24
LONGEST_HEADER = 2**12


def batches(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """The files in their order, cut into runs that have the same first line."""
    batch: list[Path] = []
    size, heading = 0, b""
    for path in paths:
        own, first_line = BATCH_BYTES, b""
        with suppress(OSError), path.open("rb") as file:  # it is named when it is read alone
            own, first_line = path.stat().st_size, file.readline(LONGEST_HEADER)
        if batch and (first_line != heading or size + own > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(path)
        size, heading = size + own, first_line
    if batch:
        yield batch


def read_together(batch: Sequence[Path], fields: Sequence[Field]) -> tuple[tuple[str, ...], list[pl.DataFrame]] | None:
    """The header of a batch, and what `read_table` gives for each file. None if they must be read one by one.

    That is so unless every number and date is written plainly, as one file is no evidence of another's decimal mark or
    order of dates. A fault gives None too, so that it is found again in its own file.
    """
    if len(batch) < 2:
        return None
    try:
        files = [path.read_bytes() for path in batch]
        start = files[0].index(b"\n") + 1
        if any(b'"' in data or not data.isascii() for data in files):  # so that a line is a row, in one encoding
            return None
        files = [data if data.endswith(b"\n") else data + b"\n" for data in files]
        joined = b"".join([files[0][:start], *(memoryview(data)[start:] for data in files)])
        sheet = delimited_sheet(batch[0], joined, wanted(fields))
        cells, plain = sheet.cells.collect(), plain_types(sheet.header, fields)
        counts = [np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) - 1 for data in files]
        if cells.height != sum(counts) or not plain or any(cells[str(i)].dtype != dtype for i, dtype in plain.items()):
            return None
        table = typed(sheet, fields)
    except OSError, ValueError, TapelineError:
        return None
    if any(table[field.name].has_nulls() for field in fields if field.required):  # it may be a file's row of totals
        return None
    before, rows = np.cumsum([0, *counts]), table[ROW].to_numpy()
    edges = np.searchsorted(rows, before + 2)  # a file's first row is its row 2
    table = table.with_columns(pl.Series(ROW, rows - np.repeat(before[:-1], np.diff(edges))))
    return sheet.header, [table.slice(first, last - first) for first, last in pairwise(edges.tolist())]
