"""Write the reference pages from the code: `make docs`. A test fails when they are out of date."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from tapeline.cli import build_app
from tapeline.discovery import modules
from tapeline.settings.template import settings_template
from tapeline.warehouse.schema import Table

NOTE = "`make docs` writes this page from the code."


def settings_page() -> Iterator[str]:
    yield f"# Settings\n\n`tapeline init` writes this file. An unknown key is an error. {NOTE}\n"
    yield f"```toml\n{settings_template().strip()}\n```"


def commands_page() -> Iterator[str]:
    yield f"# Commands\n\n{NOTE}\n"
    yield (
        "Results go to stdout and progress to stderr. The exit status is 1 after an error, 2 for a wrong option, and 3 "
        "for a run that left work for the next one."
    )
    yield from _commands(typer.main.get_command(build_app()), "tapeline")


def _commands(group: Any, prefix: str) -> Iterator[str]:
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}")
            continue
        arguments = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
        yield f"\n## {' '.join([prefix, name, *arguments])}\n\n{command.help}"
        if explained := [p for p in command.params if p.param_type_name == "option" or p.help]:
            yield "\n| Option | Meaning |\n|---|---|"
            for p in explained:
                spelled = ", ".join(p.opts) if p.param_type_name == "option" else p.name.upper()
                yield f"| `{spelled}` | {_cell(p.help or '')} |"


def tables_page() -> Iterator[str]:
    yield f"# Tables\n\nKey columns are in bold, and `?` marks a column that may be null. {NOTE}"
    seen = set()
    for module in modules("tapeline.warehouse.tables"):
        yield f"\n## {module.__name__.rpartition('.')[2].replace('_', ' ').capitalize()}\n\n{module.__doc__}"
        for table in (value for value in vars(module).values() if isinstance(value, Table)):
            if table.name not in seen:
                seen.add(table.name)
                yield f"\n### {table.name}\n\n{table.description}{' Append-only.' * table.is_history}\n"
                yield "| Column | Type | Meaning |\n|---|---|---|"
                for c in table.columns:
                    name = f"**{c.name}**" if c.name in table.key else c.name
                    yield f"| {name} | {c.type}{'?' * c.nullable} | {_cell(c.description)} |"


def _cell(text: str) -> str:
    return re.sub(r"([|<])", r"\\\1", " ".join(text.split()))


def pages() -> dict[Path, str]:
    written = {"settings.md": settings_page(), "commands.md": commands_page(), "tables.md": tables_page()}
    return {Path(__file__).parent / "reference" / name: "\n".join(lines) + "\n" for name, lines in written.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
