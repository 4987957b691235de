"""Labels: the texts that each rubric reads, what each annotator said, and what was decided."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR

RUBRIC = Column("rubric", "VARCHAR", "The rubric's name.")
RUBRIC_VERSION = Column("rubric_version", "VARCHAR", "A hash of all that the rubric tells an annotator.")
UNIT_ID = Column("unit_id", "VARCHAR", "The accession if the rubric labels filings, else the paragraph_id.")
DIMENSION = Column("dimension", "VARCHAR", "The rubric's dimension.")
LABEL = Column("label", "VARCHAR", "One of the dimension's labels.")
TEXT_HASH = Column("text_hash", "VARCHAR", "The first 32 digits of the SHA-256 of the text that annotators read.")
CONFIDENCE = Column(
    "confidence", "DOUBLE", "From 0 to 1: a local model's probability, or what the LLMs said of themselves.", True
)
_ANNOTATOR = Column("annotator", "VARCHAR", "provider/model for an LLM; linear-... or student-... for a local model.")
_ROLE = Column("role", "VARCHAR", "local, annotator or judge.")
_QUESTION = (
    RUBRIC,
    RUBRIC_VERSION,
    _ANNOTATOR,
    _ROLE,
    Column("variant", "VARCHAR", "Empty for the labels proper; else the probe that asked, such as masked or repeat."),
    TEXT_HASH,
    Column("context", "VARCHAR", "What else shaped the answer: a local model's fold, or the labels shown to a judge."),
)

LABEL_UNITS = Table(
    "label_units",
    "The texts that each rubric labels: filings or paragraphs.",
    key=("rubric", "unit_id"),
    columns=(
        RUBRIC,
        UNIT_ID,
        ACCESSION,
        Column("item", "VARCHAR", "A paragraph's section; null for a filing.", nullable=True),
        Column("cik", "BIGINT", "The issuer's Central Index Key.", nullable=True),
        FISCAL_YEAR,
        TEXT_HASH,
        Column("words", "INTEGER", "How many words the text has."),
        Column("made_from", "VARCHAR", "A hash of the document, the extractor and the rubric's scope."),
    ),
)

ANNOTATIONS = Table(
    "annotations",
    "Every label that any model has given any text, under every version of a rubric.",
    key=("rubric_version", "annotator", "role", "variant", "text_hash", "context", "dimension"),
    columns=(*_QUESTION, DIMENSION, LABEL, CONFIDENCE),
    is_history=True,
)

LLM_CALLS = Table(
    "llm_calls",
    "Every request to an LLM and how it ended: the audit log, without the raw replies.",
    key=("call_id",),
    columns=(
        Column("call_id", "VARCHAR", "The dispatch that sent the request, and its place there."),
        Column("recorded_at", "TIMESTAMPTZ", "When the reply was logged."),
        *_QUESTION,
        Column("batch_id", "VARCHAR", "The vendor's name for the batch; null for a direct call.", nullable=True),
        Column("model", "VARCHAR", "The model that the reply names.", nullable=True),
        Column("prompt_hash", "VARCHAR", "A hash of the instructions, the schema and the message."),
        Column("outcome", "VARCHAR", "ok; refused, cut or invalid (paid for); error or expired (not paid); lost."),
        Column("detail", "VARCHAR", "The model's explanation, or what went wrong.", nullable=True),
        Column("input_tokens", "INTEGER", "All of the prompt, cached or not."),
        Column("cache_read_tokens", "INTEGER", "The part of it that was read from the vendor's cache."),
        Column("cache_write_tokens", "INTEGER", "The part that was written to that cache."),
        Column("output_tokens", "INTEGER", "The reply, with any thinking."),
        Column("max_output_tokens", "INTEGER", "The limit on the reply."),
        Column("cost_usd", "DOUBLE", "At list prices; the most it can have cost where the usage is unknown."),
        Column("log_end", "BIGINT", "The byte of the audit log at which its line ends."),
    ),
    is_history=True,
)

ANNOTATOR_LABELS = Table(
    "annotator_labels",
    "Each annotator's own current label of each unit. Judges see only the units in dispute.",
    key=("rubric", "unit_id", "dimension", "annotator", "role"),
    columns=(RUBRIC, UNIT_ID, DIMENSION, _ANNOTATOR, _ROLE, LABEL, CONFIDENCE, FISCAL_YEAR),
)

CONSENSUS = Table(
    "consensus",
    "What the models decided for every unit and dimension, or why they did not.",
    key=("rubric", "unit_id", "dimension"),
    columns=(
        RUBRIC,
        RUBRIC_VERSION,
        UNIT_ID,
        DIMENSION,
        Column("label", "VARCHAR", "Null when nothing was decided.", nullable=True),
        FISCAL_YEAR,
        CONFIDENCE,
        Column("source", "VARCHAR", "The models that gave the label.", nullable=True),
        Column("agreement", "VARCHAR", "single, consensus or judged; without a label, disputed, failed or waiting."),
    ),
)

LABELS = Table(
    "labels",
    "The current label of each unit on each dimension. These are not validated unless label_status says so, and they "
    "include labels that failed their pass mark; study_labels has those that studies may use, each with its status.",
    key=("rubric", "unit_id", "dimension"),
    columns=(
        RUBRIC,
        RUBRIC_VERSION,
        UNIT_ID,
        DIMENSION,
        LABEL,
        ACCESSION,
        FISCAL_YEAR,
        CONFIDENCE,
        Column("source", "VARCHAR", "Who gave the label: the models' names, or correction."),
        Column("agreement", "VARCHAR", "single (one model, so no consensus), consensus, judged or corrected."),
    ),
)
