"""What decides whether labels are out of date. Every run asks, so it loads no model that it can do without."""

from typing import Any

from tapeline.errors import TapelineError, did_you_mean
from tapeline.instruments.rubric import Rubric, load_rubrics
from tapeline.llm.models import has_key
from tapeline.settings.labelling import Labelling


def instruments_state(labelling: Labelling) -> Any:
    """All in the settings and the environment that shapes the labels, for an asset's `uses`."""
    rubrics = load_rubrics(labelling.rubrics)
    for name in labelling.llm_rubrics or ():
        if name not in rubrics:
            raise TapelineError(f"[labelling] llm_rubrics: no rubric '{name}'; {did_you_mean(name, rubrics)}")
    # Neither the budget nor an address is here: they cannot change a label that has been given.
    groups = [labelling.annotators, labelling.judges, [labelling.other_vendor] if labelling.other_vendor else []]
    llms = [[(llm.name, llm.max_output_tokens, has_key(llm)) for llm in group] for group in groups]
    return rubrics, llms, labelling.llm_rubrics, _students(labelling, rubrics) if labelling.students else []


def _students(labelling: Labelling, rubrics: dict[str, Rubric]) -> list[str]:
    from tapeline.instruments.labelling import instrument_name
    from tapeline.instruments.students import students_in_use

    students = students_in_use(labelling)
    for name, student in students.items():
        if name not in rubrics:
            raise TapelineError(f"{student.folder}: it learnt '{name}', which [labelling] rubrics does not list")
    return [instrument_name(labelling, rubrics[name]) for name in students]
