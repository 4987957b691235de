"""The tables under the paths of a setting."""

from collections.abc import Iterable
from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.fingerprint import files_under

SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".parquet", ".xlsx", ".xls", ".json"}


def table_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, in the order given, with folders searched in name order."""
    files: list[Path] = []
    for path in paths:
        found = [file for file in files_under(path) if file == path or _is_table(file)]
        if not found:
            raise TapelineError(f"{path}: the folder holds no CSV, Parquet, Excel or JSON file")
        files += found
    return list(dict.fromkeys(files))


def _is_table(file: Path) -> bool:
    # "~$" starts the lock file that Excel keeps beside an open workbook.
    is_note = file.stem.lower() in ("readme", "license", "licence", "notes")
    return file.suffix.lower() in SUFFIXES and not file.name.startswith("~$") and not is_note
