"""The commented settings file, written from the models so that it cannot fall behind them."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from tapeline.settings.root import Settings
from tapeline.settings.toml_file import Section

HEADER = "# Tapeline's settings. A commented key shows its default, or an example where it has none."


def settings_template() -> str:
    return "\n".join([HEADER, "", *_lines(Settings(), "")])


def _lines(section: Section, prefix: str) -> Iterator[str]:
    for name, value in section:
        if not isinstance(value, Section):
            field = type(section).model_fields[name]
            shown = field.examples[0] if field.examples and not value else value
            yield from _comment(field.description)
            yield f"# {name} = {_toml(to_jsonable_python(shown))}".rstrip()
            yield ""
    for name, value in section:
        if isinstance(value, Section):
            yield f"[{prefix}{name}]"
            yield from _comment(value.__doc__)
            yield ""
            yield from _lines(value, f"{prefix}{name}.")


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(" ".join((text or "").split()), 116, initial_indent="## ", subsequent_indent="## ")


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(part)}" for key, part in value.items() if part is not None) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return "" if value is None else json.dumps(value)
