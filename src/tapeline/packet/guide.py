"""What a packet says to its reader: the README and the evaluation notebook. Neither quotes a user's or filer's text."""

import json
import re
from collections import Counter
from pathlib import Path

import jinja2

from tapeline.packet.compare import TOLERANCE
from tapeline.packet.contents import LICENSED, parquet_file, shipped_tables
from tapeline.packet.manifest import Manifest
from tapeline.packet.settings import kind_at

TEMPLATES = Path(__file__).parent / "templates"


def write_guide(manifest: Manifest, latex_left_out: list[str], packet: Path) -> None:
    source = (TEMPLATES / "README.md").read_text(encoding="utf-8")
    readme = jinja2.Template(source, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined).render(
        manifest=manifest,
        has=lambda name: (packet / name).exists(),
        tables=[table for table in shipped_tables() if (packet / parquet_file(table.name)).exists()],
        input_counts=Counter(map(kind_at, manifest.inputs)),
        licensed=LICENSED,
        latex_left_out=latex_left_out,
        tolerance=TOLERANCE,
    )
    (packet / "README.md").write_text(f"{readme}\n", encoding="utf-8")
    (packet / "evaluation.ipynb").write_text(json.dumps(_notebook(), indent=1), encoding="utf-8")


def _notebook() -> dict[str, object]:
    """The template's fenced Python becomes code cells, and what lies between becomes text."""
    pieces = re.split(r"```python\n(.*?)```", (TEMPLATES / "evaluation.md").read_text(encoding="utf-8"), flags=re.S)
    code: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
    cells: list[dict[str, object]] = [
        (code if place % 2 else {"cell_type": "markdown"})
        | {"id": f"cell-{place}", "metadata": {}, "source": piece.strip()}
        for place, piece in enumerate(pieces)
        if piece.strip()
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}
