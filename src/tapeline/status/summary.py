"""A status, and its two forms: lines for a person and JSON for a program."""

import json
import shlex
import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tapeline.home import DEFAULT_HOME

WIDTH = 110
SHOWN_NAMES = 6


@dataclass(frozen=True)
class Spending:
    spent_usd: float = 0
    reserved_usd: float = 0
    """The most that the requests under way can still cost."""
    budget_usd: float | None = None
    requests: int = 0

    @property
    def left_usd(self) -> float:
        return max((self.budget_usd or 0) - self.spent_usd - self.reserved_usd, 0)


@dataclass
class Status:
    """Each entry of `pending`, `failed` and `warnings` has a `kind`, a `message` and the facts behind it."""

    home: Path
    has_warehouse: bool = False
    is_running: bool = False
    is_simulated: bool = False
    as_of: str | None = None
    """Set when a run had the live tables: when the copy that was read was made, or `never` if there is none."""
    pending: list[dict[str, Any]] = field(default_factory=list)
    failed: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)
    spending: Spending = Spending()
    commands: dict[str, str] = field(default_factory=dict)
    """What to do next, in order, and why."""

    def wait(self, kind: str, message: str, **facts: Any) -> None:
        self.pending.append({"kind": kind, "message": message, **facts})

    def fail(self, kind: str, message: str, **facts: Any) -> None:
        self.failed.append({"kind": kind, "message": message, **facts})

    def warn(self, kind: str, message: str, **facts: Any) -> None:
        self.warnings.append({"kind": kind, "message": message, **facts})

    def suggest(self, command: str, why: str, *arguments: str, in_home: bool = True) -> None:
        """The first reason given for a command stands. A run is not suggested while one is under way."""
        if command == "run" and self.is_running:
            return
        home = ["--home", str(self.home)] if in_home and self.home != DEFAULT_HOME else []
        self.commands.setdefault(shlex.join(["tapeline", *command.split(), *arguments, *home]), why)

    @property
    def state(self) -> str:
        """What a run can mend counts as failed or pending. Rejected inputs and unusable replies stay listed."""
        if self.is_running:
            return "running"
        if any(entry["kind"] in ("asset", "killed", "settings") for entry in self.failed):
            return "failed"
        if not self.has_warehouse:
            return "empty"
        return "pending" if self.pending else "up to date"

    def as_json(self) -> str:
        next_steps = [{"command": command, "why": why} for command, why in self.commands.items()]
        found = {"home": str(self.home), "state": self.state, "simulated": self.is_simulated, "as_of": self.as_of}
        found_lists = {"pending": self.pending, "failed": self.failed, "warnings": self.warnings}
        return json.dumps(found | found_lists | {"spending": asdict(self.spending), "next": next_steps}, indent=2)

    def as_text(self) -> str:
        lines = [_plain(f"{self.home}: {self.state}{' (simulated data)' * self.is_simulated}")]
        if self.as_of == "never":
            lines.append("A run is using the tables, so no counts are given. Ask again in a moment.")
        elif self.as_of:
            lines.append(f"A run is using the tables, so the counts are those of {self.as_of}.")
        for title, entries in {"Pending": self.pending, "Failed": self.failed, "Warnings": self.warnings}.items():
            lines += ["", title, *(_item(entry["message"]) for entry in entries)] if entries else []
        if self.has_warehouse:
            lines += ["", "Spent", _item(self._spent())]
        if self.commands:
            lines += ["", "Next"]
            lines += [f"  # {_plain(why)}\n  {_plain(command)}" for command, why in self.commands.items()]
        return "\n".join(lines)

    def _spent(self) -> str:
        money = self.spending
        if money.budget_usd is None:
            budget = ". No budget is set, so no paid call is made."
        else:
            budget = f", of a budget of ${money.budget_usd:,.2f}; ${money.left_usd:,.2f} is left."
        held = f", and up to ${money.reserved_usd:,.2f} held for those under way" if money.reserved_usd else ""
        return f"${money.spent_usd:,.2f} on {money.requests:,} LLM requests{held}{budget}"


def some(names: list[str]) -> str:
    more = len(names) - SHOWN_NAMES
    return ", ".join(names[:SHOWN_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _item(message: str) -> str:
    options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(_plain(message), WIDTH, initial_indent="  - ", subsequent_indent="    ", **options)


def _plain(text: str) -> str:
    """File names and vendors' errors are quoted here, and a terminal would obey their control characters."""
    return "".join(character if character.isprintable() else " " for character in text)
