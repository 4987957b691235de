"""[gold]: gold sets and validation."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt

from tapeline.settings.toml_file import FilePaths, Section, one_or_many


class Gold(Section):
    """Gold sets and validation. `tapeline gold` draws a set and takes it through coding."""

    files: FilePaths = ()
    """Ready-made gold labels, a set per file: rubric, unit_id, dimension, label, and optionally source (person, filer,
    model), inclusion_probability and split (development, test)."""
    llm_probes: Annotated[tuple[Literal["masked", "repeat"], ...], BeforeValidator(one_or_many)] = Field(
        default=(), examples=[["masked", "repeat"]]
    )
    """Paid probes: have the LLMs label a sample again with names, tickers and dates masked, or just as it was."""
    probe_units: NonNegativeInt = 1000
    """The most units of a rubric that a probe labels again. 0 turns every probe off."""
