"""[disclosure]: what only the authors can say."""

from pydantic import Field

from tapeline.settings.toml_file import Section


class Disclosure(Section):
    """What the records cannot show. The disclosure quotes each as the authors' own statement, or says it is unset."""

    stands_for: dict[str, str] = Field(default_factory=dict, examples=[{"cyber": "How well a firm is defended."}])
    """For each rubric or word list, by name, the thing in the world that it is meant to measure."""
    other_ai_use: str | None = Field(default=None, examples=["An LLM suggested edits to the prose."])
    """Any use of AI outside Tapeline, such as in writing, code or the rubric's wording."""
    preregistration: str | None = Field(default=None, examples=["Filed with our department on 2027-01-04."])
    """Where and when the design was registered."""
