"""The report's files on disk, and the form of those that hold data for the browser."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tapeline.atomic import replacing

if TYPE_CHECKING:
    import polars as pl


def write_if_changed(path: Path, content: str | bytes) -> None:
    """An unchanged file keeps its time, so a copy of the report that is synced elsewhere sends only what is new."""
    data = content.encode() if isinstance(content, str) else content
    if not (path.exists() and path.stat().st_size == len(data) and path.read_bytes() == data):
        with replacing(path) as scratch:
            scratch.write_bytes(data)


def remove_others(folder: Path, pattern: str, kept: Collection[str]) -> None:
    for path in folder.glob(pattern):
        if path.relative_to(folder).as_posix() not in kept and path.is_file():
            path.unlink()


def data_script(name: str, as_json: str) -> str:
    """A page opened from disk may load a script but may not fetch JSON, so data is handed to a function."""
    escaped = as_json.replace("<", r"\u003c")
    return f'receive("{name}", {escaped});\n'


def json_lines(rows: pl.DataFrame) -> pl.Series:
    """Each row as a JSON array, which is half the size of an object."""
    import polars as pl

    values = (pl.struct(v=name).struct.json_encode().str.slice(len('{"v":')).str.head(-1) for name in rows.columns)
    return rows.select(pl.format("[{}]", pl.concat_str(values, separator=","))).to_series()


def json_table(columns: str, lines: str) -> str:
    return f'{{"columns": {columns}, "rows": [\n{lines}]}}'


def json_object(rows: pl.DataFrame, **facts: Any) -> str:
    """Plain values, and under "table" a frame."""
    table = json_table(json.dumps(rows.columns), ",\n".join(json_lines(rows).to_list()))
    return f'{json.dumps(facts)[:-1]}, "table": {table}}}'
