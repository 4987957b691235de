"""What the disclosure needs of the audit folder."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.labels import RUBRIC, RUBRIC_VERSION

LLM_PROMPTS = Table(
    "llm_prompts",
    "Every prompt that was sent to an LLM, as the audit folder kept it.",
    key=("rubric", "rubric_version", "prompt"),
    columns=(
        RUBRIC,
        RUBRIC_VERSION,
        Column("prompt", "VARCHAR", "The hash of its fixed part, as logged; unknown for calls that the log has lost."),
        Column("text", "VARCHAR", "The instructions, then the reply's schema; null if missing or altered.", True),
        Column("requests", "INTEGER", "The requests that carried it."),
        Column("first_sent_at", "TIMESTAMPTZ", "When the first left."),
        Column("last_sent_at", "TIMESTAMPTZ", "When the last did."),
        Column("rebuilt", "INTEGER", "A sample of the requests, put together again from the texts in the warehouse."),
        Column("matched", "INTEGER", "Those of them that have the hash that was logged."),
        Column("message", "VARCHAR", "An annotator's message that matched, with its text left out.", nullable=True),
        Column("judge_message", "VARCHAR", "The same of a judge's.", nullable=True),
    ),
)
