"""The tables under the paths of a setting."""

from collections.abc import Iterable
from pathlib import Path

from tapeline.errors import TapelineError

SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".parquet", ".xlsx", ".xls", ".json"}


def table_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, in the order given, with folders searched in name order."""
    files: list[Path] = []
    for path in paths:
        found = sorted(f for f in path.rglob("*") if _is_table(f, path)) if path.is_dir() else [path]
        if not found:
            raise TapelineError(f"{path}: the folder holds no CSV, Parquet, Excel or JSON file")
        files += found
    return list(dict.fromkeys(files))


def _is_table(file: Path, folder: Path) -> bool:
    # "~$" starts the lock file that Excel keeps beside an open workbook.
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts)
    is_note = file.stem.lower() in ("readme", "license", "licence", "notes")
    return file.suffix.lower() in SUFFIXES and file.is_file() and not is_hidden and not is_note
