"""A project: a home folder, and the settings that it is run with.

The home remembers its settings file, so the UI, the sensors and later commands need only the home.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_SETTINGS
from tapeline.settings.root import Settings
from tapeline.settings.toml_file import read_toml, validate
from tapeline.warehouse.store import Warehouse

Overrides = dict[str, dict[str, Any]]
"""Settings given on the command line, by section and key."""


@dataclass(frozen=True)
class Project:
    home: Path
    settings: Settings
    config: Path | None = None
    overrides: Overrides = field(default_factory=dict)

    @property
    def warehouse(self) -> Warehouse:
        return Warehouse(self.home)

    @property
    def report(self) -> Path:
        return self.home / "report" / "index.html"

    def remember(self) -> None:
        """Make these the home's settings."""
        config = self.config
        if config is None and not self.overrides:
            return
        if config and config.is_relative_to(self.home):
            config = config.relative_to(self.home)  # so that the home can be moved
        record = {
            "home": self.home,
            "config": config,
            "overrides": self.overrides,
            "simulated": self.settings.simulated,
        }
        with replacing(self.home / "project.json") as scratch:
            scratch.write_text(json.dumps(record, indent=2, default=os.fspath), encoding="utf-8")


def open_project(home: Path, config: Path | None = None, overrides: Overrides | None = None) -> Project:
    """The project in `home`. With no `config`, its settings are those of its last run, else ./tapeline.toml."""
    Warehouse(home.expanduser().resolve()).refuse_newer()
    return read_project(home, config, overrides)


def read_project(home: Path, config: Path | None = None, overrides: Overrides | None = None) -> Project:
    """The same without opening the warehouse, for a caller that writes nothing and must not wait."""
    home = home.expanduser().resolve()
    record = _remembered(home)
    overrides = overrides or {}
    if config is None and record:
        was_at = Path(record.get("home", home))
        config = record["config"] and _followed(home / record["config"], was_at, home)
        if config and not config.exists():
            raise TapelineError(f"{config}, the settings of {home}, is gone; say where with `tapeline run --config`")
        edgar = record["overrides"].get("edgar", {})
        if "companies" in edgar and "companies" not in overrides.get("edgar", {}):
            edgar["companies"] = [_followed(Path(file), was_at, home) for file in edgar["companies"]]
        overrides = _merged(record["overrides"], overrides)
    if config is None and DEFAULT_SETTINGS.exists():
        config = DEFAULT_SETTINGS
    values = _merged(read_toml(config) if config else {}, overrides)
    settings = validate(Settings, values, config or Path("options"))
    refuse_mixing(home, simulated=settings.simulated)
    return Project(home, settings, config.resolve() if config else None, overrides)


def refuse_mixing(home: Path, *, simulated: bool) -> None:
    """A home keeps records that are never rewritten, so it holds simulated data or real data, never both."""
    record = _remembered(home)
    if record and record["simulated"] != simulated:
        raise TapelineError(f"{home} holds {'real' if simulated else 'simulated'} data; give another --home")


def is_simulated(home: Path) -> bool:
    """Whether the home holds simulated data. It needs no settings file, which a moved home may have left behind."""
    return bool(_remembered(home.expanduser()).get("simulated"))


def _remembered(home: Path) -> dict[str, Any]:
    path = home / "project.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _followed(file: Path, was_at: Path, home: Path) -> Path:
    """Where a file is, now that the home has been moved or copied: it may have come along, or stayed behind."""
    if was_at == home or file.is_relative_to(home):
        return file
    along = (home / os.path.relpath(file, was_at)).resolve()
    if along.is_file() and file.is_file() and along.read_bytes() != file.read_bytes():
        raise TapelineError(f"{home} was moved, and both {file} and {along} could be meant; run it with --config")
    return along if along.is_file() else file


def _merged(values: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    return values | {section: values.get(section, {}) | keys for section, keys in overrides.items()}
