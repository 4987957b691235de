"""The command line's choices as settings. They hold for one command, so that no later run trains unasked."""

import re
from pathlib import Path
from typing import Any

from tapeline.instruments.rubric import load_rubric, load_rubrics
from tapeline.settings.root import Settings
from tapeline.settings.students import Students
from tapeline.settings.toml_file import validate


def with_rubric(settings: Settings, rubric: str | None) -> Settings:
    """`rubric` is the name of one of the settings' rubrics or of a built-in one, or the path of a file."""
    if rubric is None:
        return settings
    labelling = settings.labelling
    if rubric not in load_rubrics(labelling.rubrics):
        given, rubric = rubric, load_rubric(rubric).name
        others = [other for other in labelling.rubrics if load_rubric(other).name != rubric]
        labelling = labelling.model_copy(update={"rubrics": (*others, given)})
    is_other = rubric != settings.students.rubric
    students = settings.students.model_copy(update={"rubric": rubric} | ({"labels": None} if is_other else {}))
    return settings.model_copy(update={"labelling": labelling, "students": students})


def with_options(
    settings: Settings, rubric: str | None, names: list[str], encoder: str | None, labels: Path | None
) -> Settings:
    settings = with_rubric(settings, rubric)
    values: dict[str, Any] = dict(settings.students)
    if encoder:
        path = Path(encoder).expanduser()
        # The prefix keeps it from taking the place of a row in the settings.
        name = "tuned_" + re.sub(r"[^a-z0-9]+", "_", path.resolve().name.lower())[:50]
        row = {"name": name} | ({"folder": path} if path.is_dir() else {"encoder": encoder})
        values["ablations"] = [*(kept for kept in values["ablations"] if kept.name != name), row]
        names = [*names, name]
    values |= {"train": names or values["train"] or ["linear"], "labels": labels or values["labels"]}
    return settings.model_copy(update={"students": validate(Students, values, Path("options"))})
