"""What a paper must disclose: the prompts as they were sent, and an appendix written from the records."""

from tapeline.disclosure.sources import READS
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.warehouse.tables.disclosure import LLM_PROMPTS

APPENDIX = "disclosure.md"


# The labels and the probes are read only so that this runs after their calls.
@asset(
    LLM_PROMPTS,
    reads=["llm_calls", "label_units", "consensus", "probe_labels"],
    peeks=["sections", "paragraphs", "filing_catalog"],
    uses=lambda settings: load_rubrics(settings.labelling.rubrics),
)
def llm_prompts(step: Step) -> None:
    """Reads each prompt from the audit folder, and rebuilds a sample of its requests to check the log's hashes."""
    from tapeline.disclosure.prompts import sent_prompts

    rows = sent_prompts(step.warehouse, load_rubrics(step.settings.labelling.rubrics))
    step.warehouse.replace(LLM_PROMPTS, LLM_PROMPTS.frame(rows))


@asset(
    reads=READS,
    uses=lambda s: (s.model_dump(mode="json"), s.dictionaries, load_rubrics(s.labelling.rubrics)),
    makes=APPENDIX,
)
def disclosure(step: Step) -> None:
    """The AI-use disclosure, the measurement cards and the prompts as Markdown, for a paper's appendix."""
    from tapeline.atomic import replacing
    from tapeline.disclosure.markdown import appendix

    with replacing(step.home / APPENDIX) as scratch:
        scratch.write_text(appendix(step.warehouse, step.settings), encoding="utf-8")
    step.metadata["path"] = str(step.home / APPENDIX)
