"""Where a project's home is, when no command says."""

from pathlib import Path

HOME_VARIABLE = "TAPELINE_HOME"
DEFAULT_HOME = Path("tapeline-home")
DEMO_HOME = Path("tapeline-demo")
DEFAULT_SETTINGS = Path("tapeline.toml")


def home_to_show() -> Path:
    """The default for commands that only look: the demo's home while the user has no project of their own."""
    has_project = DEFAULT_HOME.exists() or DEFAULT_SETTINGS.exists()
    return DEMO_HOME if DEMO_HOME.exists() and not has_project else DEFAULT_HOME


def is_home(folder: Path) -> bool:
    return folder.is_dir() and (folder / "store" / "locks").is_dir()
