"""How a run uses the LLMs. Which LLMs, and the budget, are settings."""

from collections.abc import Mapping, Sequence

import dagster as dg
from pydantic import Field

from tapeline.llm.dispatch import Scope
from tapeline.llm.orders import COLLECTED_TAG, DIRECT_TAG, RUBRIC_TAG, Orders
from tapeline.project import Project


class AnnotatorsResource(dg.ConfigurableResource):
    """The LLM annotators and judges. They are asked in batches, unless told otherwise here or by a run's tags."""

    direct: bool = Field(default=False, description="Make direct calls, at twice the price of a batch.")
    retry: bool = Field(default=False, description="Ask again where a reply was a refusal, cut short or invalid.")

    def orders(self, tags: Mapping[str, str], years: Sequence[int]) -> Orders:
        return Orders(
            direct="yes" if self.direct else "if_few" if tags.get(DIRECT_TAG) == "true" else "no",
            retry=self.retry,
            is_unattended=COLLECTED_TAG in tags,
            scope=Scope(years=(min(years), max(years)), rubric=tags.get(RUBRIC_TAG)),
        )


def resource(project: Project) -> AnnotatorsResource:
    return AnnotatorsResource()
