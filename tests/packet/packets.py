"""Reading and forging packets in tests."""

import json

import pandas as pd
import polars as pl

from tapeline.packet.manifest import digests, read_manifest
from tapeline.packet.renditions import write_renditions


def rewrite_hashes(packet):
    manifest = read_manifest(packet)
    manifest.files = digests(packet)
    manifest.write(packet)


def change_table(packet, name, where, **values):
    """Change cells in every format, as a careful forger would."""
    path = packet / "tables" / f"{name}.parquet"
    changed = {column: pl.when(where).then(pl.lit(value)).otherwise(column) for column, value in values.items()}
    pl.read_parquet(path).with_columns(**changed).write_parquet(path)


def cover_tracks(packet):
    list(write_renditions(packet, packet, simulated=read_manifest(packet).simulated))
    rewrite_hashes(packet)


def all_text(packet):
    """What each file says, with Parquet decompressed."""
    found = {}
    for path in filter(lambda path: path.is_file(), packet.rglob("*")):
        is_table = path.suffix == ".parquet"
        text = repr(pl.read_parquet(path).rows()) if is_table else path.read_bytes().decode(errors="replace")
        found[path.relative_to(packet).as_posix()] = text
    return found


def files_with(packet, *words):
    return {(word, name) for name, text in all_text(packet).items() for word in words if word in text}


def stata(packet, name):
    return pd.read_stata(packet / "stata" / f"{name}.dta")


def run_notebook(packet):
    """What it printed."""
    import nbclient
    import nbformat

    notebook = nbformat.reads((packet / "evaluation.ipynb").read_text(), as_version=4)
    nbformat.validate(notebook)
    options = {"extra_arguments": ["--HistoryManager.enabled=False"], "startup_timeout": 300}
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(packet)}}, **options).execute()
    return "".join(out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", []))


def change_log(packet, change):
    path = packet / "audit" / "calls.jsonl"
    lines = change([json.loads(line) for line in path.read_text().splitlines()])
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
