"""The status of a dimension's labels, from its present references and from every earlier look at a test split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tapeline.instruments.rubric import Rubric
from tapeline.warehouse.store import Warehouse

REVISED = "The rubric or its annotators were revised after seeing returns."


@dataclass(frozen=True)
class Look:
    version: str
    standing: int
    units: int
    pass_marks: str
    outcome: str
    reason: str
    summary: str


_LOOK = ", ".join(Look.__dataclass_fields__)
_OF_DIMENSION = "rubric = $rubric AND dimension = $dimension"


def statuses(warehouse: Warehouse, rubric: Rubric) -> list[dict[str, Any]]:
    """The rubric's rows of label_status."""
    rows = []
    with warehouse.transaction() as transaction:
        [(version, first_to_meet_returns)] = transaction.execute(
            """SELECT (SELECT version FROM instrument_versions WHERE rubric = $rubric),
                (SELECT arg_min(version, frozen_at) FROM freezes WHERE rubric = $rubric AND cause = 'returns')""",
            rubric=rubric.name,
        )
        is_revised = version is not None and first_to_meet_returns not in (None, version)
        for dimension in rubric.dimensions:
            key = {"rubric": rubric.name, "dimension": dimension.name}
            past = transaction.execute(
                f"SELECT {_LOOK} FROM test_looks WHERE {_OF_DIMENSION} ORDER BY looked_at", **key
            )
            present = transaction.execute(
                f"""SELECT {_LOOK} FROM reference_verdicts WHERE {_OF_DIMENSION} AND split = 'test'
                    ORDER BY is_headline DESC, reference""",
                **key,
            )
            unscored = transaction.execute(
                f"""SELECT gold_set, is_complete FROM gold_sets WHERE {_OF_DIMENSION} AND split = 'test' AND is_drawn
                    AND gold_set NOT IN (
                        SELECT reference FROM reference_verdicts WHERE {_OF_DIMENSION} AND split = 'test')
                    ORDER BY ALL""",
                **key,
            )
            status, note = decide(version, [Look(*row) for row in past], [Look(*row) for row in present])
            waiting = [
                f"The test split of {name} is {'sealed' if done else 'not fully coded'}." for name, done in unscored
            ]
            note = " ".join([note, *waiting, *[REVISED] * is_revised])
            rows.append(key | {"status": status, "is_revised": is_revised, "note": note})
    return rows


def decide(version: str | None, past: Sequence[Look], present: Sequence[Look]) -> tuple[str, str]:
    """The status and its note. `past` is every look, oldest first; `present` the references now, headline first."""
    looks = [*past, *present]
    misses = [(place, look) for place, look in enumerate(looks) if look.outcome == "missed"]
    for place, miss in reversed(misses):
        later = looks[min(place, len(past)) :]
        if not any(_lifts(look, miss, version) for look in later):
            said = f"{miss.reason} ({miss.summary})"
            if miss in present:
                return "failed", f"Blocked from the studies: {said}."
            return "failed", (
                f"Blocked from the studies by an earlier result: {said}. The block stands until the labels pass "
                "against a reference as good."
            )
    if not present:
        return "not_validated", f"Not validated: there {'is no gold test split' if version else 'are no labels'}."
    headline = present[0]
    if headline.outcome != "passed":
        return "not_validated", f"Not validated: {headline.reason} ({headline.summary})."
    note = f"Validated: {headline.summary}; {headline.reason}."
    if earlier := [look for look in past if look.outcome == "missed"]:
        note += f" Other looks that missed the pass mark: {len(earlier)}."
    if any(look.pass_marks != headline.pass_marks for look in earlier):
        note += " The pass mark was changed after a miss."
    return "validated", note


def _lifts(look: Look, miss: Look, version: str | None) -> bool:
    """A pass lifts a block, unless it came of falling back on a weaker reference or of trimming the same one."""
    if look.outcome != "passed" or look.standing < miss.standing:
        return False
    if look.version != miss.version:
        return miss.version != version  # going back to the version that missed brings its block back
    return look.standing > miss.standing or look.units >= miss.units
