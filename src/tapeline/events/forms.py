"""Which form a rubric's classes are compared on.

An 8-K is news and a 10-K mostly is not, and a label is often commoner in one of them. Pooled, a difference between the
forms would pass for one between the classes.
"""

from collections.abc import Mapping

from tapeline.instruments.rubric import Rubric
from tapeline.warehouse.store import Warehouse

CLASSED = "SELECT DISTINCT study, form_family FROM event_classes JOIN events ON accession = event_id"


def compared_forms(warehouse: Warehouse, rubrics: Mapping[str, Rubric]) -> dict[str, str]:
    """For each rubric that has classed filings of several forms, the one of those that its sections name first."""
    classed = set(warehouse.read(CLASSED).rows())
    forms = {name: [s.form for s in rubric.sections if (name, s.form) in classed] for name, rubric in rubrics.items()}
    return {name: own[0] for name, own in forms.items() if len(set(own)) > 1}
