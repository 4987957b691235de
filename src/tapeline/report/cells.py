"""Numbers as tables show them."""

from typing import Any

from tapeline.report.blocks import Col, DataTable, Row

MISSING = "–"


def shown(value: Any, spec: str = "") -> str:
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = format(value, f"z{spec}" if isinstance(value, float) and spec.startswith((".", ",")) else spec)
    return text.replace("-", "−") if isinstance(value, int | float) else text


def interval(value: float | None, low: float | None, high: float | None, spec: str = ".2f") -> str:
    """An estimate and its interval: 0.91 [0.88, 0.94]."""
    if value is None or low is None or high is None:
        return shown(value, spec)
    return f"{shown(value, spec)} [{shown(low, spec)}, {shown(high, spec)}]"


def cell(column: Col, row: Row) -> str:
    return column.value(row) if callable(column.value) else shown(row[column.value], column.format)


def totals(table: DataTable) -> list[str]:
    """The cells of the line under the last row, or none if no column asks for its sum."""
    sums = [shown(table.rows[str(c.value)].sum(), c.format) if c.total else "" for c in table.columns]
    return ["Total", *sums[1:]] if any(sums) and table.rows.height > 1 else []
