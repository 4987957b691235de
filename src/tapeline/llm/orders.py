"""How one run is to use the LLMs. None of it changes what a label is."""

from dataclasses import dataclass, field
from typing import Literal

from tapeline.llm.dispatch import Scope

DIRECT_TAG = "tapeline/direct"
COLLECTED_TAG = "tapeline/collected"
RUBRIC_TAG = "tapeline/rubric"


@dataclass(frozen=True)
class Orders:
    direct: Literal["no", "if_few", "yes"] = "no"
    retry: bool = False
    """Ask again, and pay again, where the reply was a refusal, cut short or invalid."""
    is_unattended: bool = False
    """Nobody started this run, so it gives up on a request that keeps failing."""
    scope: Scope = field(default_factory=Scope)
