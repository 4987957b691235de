"""SQL models and tests: one SELECT per file, in which `{{ ref('name') }}` names a table and gives the lineage."""

import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

BUILT_IN = Path(__file__).parent.parent / "dbt_like_sql"

_REF = re.compile(r"""\{\{\s*ref\(\s*['"](\w+)['"]\s*\)\s*\}\}""")
_OPTION = re.compile(r"^(group|severity):\s*(\w+)$")


@dataclass(frozen=True)
class SqlFile:
    name: str
    description: str
    """The comment that opens the file."""
    options: dict[str, str]
    """Lines of that comment such as `-- group: filings` or `-- severity: warn`."""
    refs: tuple[str, ...]
    select: str


def read_sql_file(path: Path) -> SqlFile:
    text = path.read_text(encoding="utf-8-sig")
    comment = [line.removeprefix("--").strip() for line in takewhile(lambda s: s.startswith("--"), text.splitlines())]
    return SqlFile(
        name=path.stem,
        description=" ".join(line for line in comment if not _OPTION.match(line)),
        options={found[1]: found[2] for line in comment if (found := _OPTION.match(line))},
        refs=tuple(dict.fromkeys(_REF.findall(text))),
        select=_REF.sub(r"\1", text).strip().removesuffix(";"),
    )


def sql_files(*folders: str) -> list[SqlFile]:
    return [read_sql_file(path) for folder in folders for path in sorted((BUILT_IN / folder).glob("*.sql"))]
