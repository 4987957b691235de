"""Where a project's home is, when no command says."""

from pathlib import Path

HOME_VARIABLE = "TAPELINE_HOME"
DEFAULT_HOME = Path("tapeline-home")
DEFAULT_SETTINGS = Path("tapeline.toml")


def is_home(folder: Path) -> bool:
    return folder.is_dir() and (folder / "store" / "locks").is_dir()
